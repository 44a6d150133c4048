"""Prompts that a user wrote, read from a small file and checked before any model runs."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from string import Template

import yaml

from neithernor.errors import RunError
from neithernor.judges.wording import ENTAILMENT, default_templates

_KINDS = ("answer", "statement", "text")
_PARTS = default_templates(chats=False) | ENTAILMENT


def own_wording(source: str | Path | Mapping[str, str] | None) -> dict[str, str]:
    """A whole prompt for a kind of claim, or a replacement for one of the default templates."""
    if source is None:
        return {}
    where = "the wording" if isinstance(source, Mapping) else str(source)
    given = source if isinstance(source, Mapping) else _load(Path(source))
    if not given or not isinstance(given, Mapping):
        raise RunError(f"{where}: give a prompt under `text`, `answer` or `statement`")
    for name, text in given.items():
        if fault := _fault(str(name).lower(), text):
            raise RunError(f"{where}: {fault}")
    return {
        str(name).lower(): text.rstrip("\n") if "." not in name else text
        for name, text in given.items()
    }


def _load(path: Path) -> object:
    try:
        text = path.read_text("utf-8-sig")
        return tomllib.loads(text) if path.suffix.lower() == ".toml" else yaml.safe_load(text)
    except OSError as error:
        raise RunError(f"cannot read the wording {path}: {error.strerror}") from None
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise RunError(f"{path}: {error}\nSave it as UTF-8, and quote each prompt") from None


def _fault(name: str, text: object) -> str | None:
    if name not in (*_KINDS, *_PARTS):
        return f"unknown key {name!r}. Use {', '.join(_KINDS)}, or one of {', '.join(_PARTS)}"
    if not isinstance(text, str) or not Template(text).is_valid():
        return f"`{name}` must be text, in which a dollar sign of its own is written $$"
    needed = {"atom"} if name in _KINDS else set(Template(_PARTS[name]).get_identifiers())
    allowed = {"atom", "question", "passage"} if name in _KINDS else needed
    used = set(Template(text).get_identifiers())
    if missing := needed - used:
        return f"`{name}` must hold ${min(missing)}"
    if unknown := used - allowed:
        return f"`{name}` cannot hold ${min(unknown)}. Use ${', $'.join(sorted(allowed))}"
    return None
