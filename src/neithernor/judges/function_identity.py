"""Identifies a user's function, for the score cache and for profiles."""

import hashlib
import inspect
import sys
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from neithernor.records.setup import FunctionSetup

_PLAIN = (str, bytes, int, float, PurePath, type(None))
_DEEPEST = 4
_ARGUMENTS: dict[int, str | None] = {}


def identify(
    function: Callable[..., Any], sentences: int | None
) -> tuple[FunctionSetup, list[str]]:
    """The function's identity in a profile, and its identity in the score cache."""
    version, arguments = getattr(function, "version", None), _arguments(function)
    code = function.func if isinstance(function, partial) else function
    code = code if hasattr(code, "__qualname__") else type(code)
    name, origin = code.__qualname__, _origin(code)
    if version is not None:
        revision = f"{origin.stem}, version {version}"
    else:
        try:
            revision = f"source {_digest(inspect.getsource(code))}"
        except (OSError, TypeError):
            revision = f"source {_digest(origin.stem)}"
    setup = FunctionSetup(name=name, revision=revision, arguments=arguments, sentences=sentences)
    in_cache = ["function", str(origin), name, str(version)]
    return setup, [*in_cache, arguments] if arguments else in_cache


def _arguments(function: Callable[..., Any]) -> str | None:
    """A digest of the plain data in a partial, a closure or an instance, if it holds any.

    It is taken at first sight, since calls may change a counter or a list of claims.
    """
    owner = function.__self__ if inspect.ismethod(function) else function
    if id(owner) in _ARGUMENTS:
        return _ARGUMENTS[id(owner)]
    state = _state(owner, _DEEPEST)
    digest = _digest(ascii(state)) if state else None
    with suppress(TypeError):  # an object that takes no weak reference
        weakref.finalize(owner, _ARGUMENTS.pop, id(owner))
        _ARGUMENTS[id(owner)] = digest
    return digest


def _origin(code: Callable[..., Any]) -> Path:
    compiled = getattr(code, "__code__", None)
    module = sys.modules.get(code.__module__)
    file = getattr(module, "__file__", None) or getattr(compiled, "co_filename", "")
    # A notebook's cell has no lasting file.
    return Path(file).resolve() if Path(file).is_file() else Path(code.__module__ or "")


def _state(function: Any, depth: int) -> list[object]:
    if isinstance(function, partial):
        return [_plain([function.args, function.keywords], depth), *_state(function.func, depth)]
    values = getattr(function, "__dict__", {}).items()
    if inspect.isfunction(function):
        values = inspect.getclosurevars(function).nonlocals.items()
    plain = ((name, _plain(value, depth)) for name, value in values if name != "version")
    return [(name, value) for name, value in plain if value is not None]


def _plain(value: object, depth: int) -> object:
    """The value as nested plain data, or None if it is some other object."""
    if isinstance(value, _PLAIN):
        return str(value)
    if not depth:
        return None
    if isinstance(value, Mapping):
        return sorted(ascii(_plain(pair, depth - 1)) for pair in value.items())
    if isinstance(value, set | frozenset):
        return sorted(ascii(_plain(one, depth - 1)) for one in value)
    if isinstance(value, list | tuple):
        return [_plain(one, depth - 1) for one in value]
    if inspect.isfunction(value) or isinstance(value, partial):
        return [getattr(value, "__qualname__", ""), _state(value, depth - 1)]
    return None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
