"""Resolves `model` and `judge` to a list of sources. No other module imports a user's code."""

import importlib
import importlib.util
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from neithernor.backends.base import MemorySpec
from neithernor.errors import RunError
from neithernor.judges.settings import JudgeSettings
from neithernor.judges.wording import own_wording

_CODE = re.compile(r"(?P<module>.+\.py|[\w.]+):(?P<name>[^\W\d][\w.]*)")


@dataclass(frozen=True)
class Named:
    """A model by its name. A server's may have none, if the server has only one."""

    name: str | None
    on_server: bool = False


JudgeSource = Named | MemorySpec | Callable[..., Any]


def sources_of(settings: JudgeSettings) -> list[JudgeSource]:
    """The judges that the settings name, models first. Empty if they name none."""
    on_server = bool(settings.base_url)
    models = _listed(settings.model) or [None] * on_server
    found = [
        Named(str(model) if model else None, on_server)
        if model is None or isinstance(model, str | Path)
        else _given(model, settings.tokenizer)
        for model in models
    ]
    for judge in _listed(settings.judge):
        named = _imported(judge) if isinstance(judge, str) and _names_code(judge) else judge
        found += [_given(one, settings.tokenizer) for one in _listed(named) or [named]]
    return found


def portable(settings: JudgeSettings) -> JudgeSettings:
    """A copy with absolute paths, for a process that runs in another folder."""

    def absolute(name: Any) -> Any:
        place, colon, function = str(name).rpartition(":")
        if _names_code(str(name)) and not place.endswith(".py"):
            file = Path(place.replace(".", "/") + ".py")
            place = str(file) if file.is_file() else place
        if place.endswith(".py"):
            return f"{Path(place).resolve()}{colon}{function}"
        return str(Path(name).resolve()) if isinstance(name, str) and Path(name).is_dir() else name

    def each(names: Any) -> Any:
        return tuple(map(absolute, names)) if isinstance(names, tuple) else absolute(names)

    cache = settings.cache
    return replace(
        settings,
        model=settings.model if settings.base_url else each(settings.model),
        judge=each(settings.judge),
        escalate=settings.escalate if settings.escalate_url else absolute(settings.escalate),
        wording=own_wording(settings.wording) or None,
        cache=Path(cache).expanduser().absolute() if isinstance(cache, str | Path) else cache,
    )


def _names_code(judge: str) -> bool:
    return bool(_CODE.fullmatch(judge)) or judge.endswith(".py")


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) and not _is_pair(value) else [value]


def _is_pair(value: Any) -> bool:
    is_two = isinstance(value, list | tuple) and len(value) == 2
    return is_two and hasattr(value[1], "get_vocab")


def _given(value: Any, tokenizer: Any) -> JudgeSource:
    if isinstance(value, str | Path):
        return Named(str(value))
    if _is_pair(value):
        return MemorySpec(*value)
    if hasattr(value, "task") and hasattr(value, "tokenizer"):  # a transformers pipeline
        return MemorySpec(value.model, value.tokenizer)
    if hasattr(value, "config") and hasattr(value, "parameters"):
        if tokenizer is None:
            raise RunError("a model in memory needs its tokenizer: Reasoner(model, tokenizer=...)")
        return MemorySpec(value, tokenizer)
    if not callable(value):
        raise RunError(f"a judge is a function or a model, and {value!r:.60} is neither")
    return cast(Callable[..., Any], value)


def _imported(reference: str) -> Any:
    if not (found := _CODE.fullmatch(reference)):
        raise RunError(f"--judge {reference}: name the function too, as in {reference}:judge")
    place, name = found.groups()
    try:
        with redirect_stdout(sys.stderr):
            module = _module(place)
    except (Exception, SystemExit) as error:
        raise RunError(
            f"--judge {reference}: cannot import {place}: {type(error).__name__}: {error}"
        ) from error
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        raise RunError(f"--judge {reference}: {place} defines no {name}") from None


def _module(place: str) -> ModuleType:
    if place.endswith(".py"):
        status = Path(place).stat()
        return _executed(Path(place).resolve(), status.st_mtime_ns, status.st_size)
    _look_in(Path.cwd())
    return importlib.import_module(place)


@lru_cache(maxsize=32)
def _executed(path: Path, *_stamp: int) -> ModuleType:
    """Runs a user's file, once for each state of it, since it may load a model of its own."""
    _look_in(path.parent)
    name = f"neithernor_judge_{abs(hash(path))}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _look_in(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
