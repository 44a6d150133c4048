"""What tells one user's function from another, in the score cache and in a profile."""

import hashlib
import inspect
import sys
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path, PurePath
from typing import Any

_PLAIN = (str, bytes, int, float, PurePath, type(None))
_DEEPEST = 4
_ARGUMENTS: dict[int, str | None] = {}


class FunctionIdentity:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._version = function, getattr(function, "version", None)
        code = function.func if isinstance(function, partial) else function
        self._code: Any = code if hasattr(code, "__qualname__") else type(code)
        self.name: str = self._code.__qualname__

    @cached_property
    def revision(self) -> str:
        if self._version is not None:
            return f"{self._origin.stem}, version {self._version}"
        try:
            return f"source {_digest(inspect.getsource(self._code))}"
        except (OSError, TypeError):
            return f"source {_digest(self._origin.stem)}"

    @cached_property
    def arguments(self) -> str | None:
        """A digest of the plain data in a partial, a closure or an instance, if it holds any.

        It is taken at first sight, since calls may change a counter or a list of claims.
        """
        owner = self._function.__self__ if inspect.ismethod(self._function) else self._function
        if id(owner) in _ARGUMENTS:
            return _ARGUMENTS[id(owner)]
        state = _state(owner, _DEEPEST)
        digest = _digest(ascii(state)) if state else None
        with suppress(TypeError):  # an object that takes no weak reference
            weakref.finalize(owner, _ARGUMENTS.pop, id(owner))
            _ARGUMENTS[id(owner)] = digest
        return digest

    @cached_property
    def in_cache(self) -> tuple[str, ...]:
        identity = "function", str(self._origin), self.name, str(self._version)
        return (*identity, self.arguments) if self.arguments else identity

    @cached_property
    def _origin(self) -> Path:
        code = getattr(self._code, "__code__", None)
        module = sys.modules.get(self._code.__module__)
        file = getattr(module, "__file__", None) or getattr(code, "co_filename", "")
        # A notebook's cell has no lasting file.
        return Path(file).resolve() if Path(file).is_file() else Path(self._code.__module__ or "")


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
