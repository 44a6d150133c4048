"""Reads a YAML or TOML rule file into plain data, and checks the shape of its sections."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from neithernor.errors import RowError
from neithernor.limits import MAX_DEPTH, MAX_ROW_CHARACTERS
from neithernor.records.text import normal_wording

SUFFIXES = (".yaml", ".yml", ".toml")
NOTHING = (None, "", "~", "null", "Null", "NULL", "none", "None")
RULE_PARTS = ("rule", "include", "exclude")
_SECTIONS = ("atoms", "values", "rules", "subrules", "outcomes", "examples")
TOP_KEYS = (*_SECTIONS, *RULE_PARTS, "decide", "if_unstated")
MOVE_IT = "Move it above the first [table] in TOML, or to the start of its line in YAML"
# A hashtag or an order number, which YAML would drop as a comment.
_CUT_AT_HASH = re.compile(r" +(#[^\s#]+)")


def names_a_file(source: str | Path) -> bool:
    if isinstance(source, Path) or Path(source).suffix.lower() in SUFFIXES:
        return True
    return bool(re.fullmatch(r"[^\s<=>]*[./\\][A-Za-z]\w{0,20}", source[:1000]))


class _Loader(yaml.CBaseLoader):
    """Every scalar stays text, so an atom may be named `no`; a repeated key is refused.

    Unlike PyYAML's own parser, libyaml takes the question mark in `{ask: How old?, type: number}`.
    """

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            keys = [key.value for key, _ in node.value]
            raise _defined_twice(next(str(key) for key in mapping if keys.count(key) > 1))
        return mapping


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_ROW_CHARACTERS:
            raise RowError(f"it is larger than the limit of {MAX_ROW_CHARACTERS:,} bytes")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise RowError(f"cannot read it: {error.strerror}") from None
    except UnicodeDecodeError:
        raise RowError("it is not UTF-8. Save it in that encoding") from None


def load(path: Path) -> Mapping[str, Any]:
    if path.suffix.lower() not in SUFFIXES:
        raise RowError(f"a rule file's name ends with one of {', '.join(SUFFIXES)}")
    text, is_toml = read_text(path), path.suffix.lower() == ".toml"
    try:
        data = tomllib.loads(text) if is_toml else _yaml(text)
    except RecursionError:
        raise RowError("its lists are nested too deeply. Flatten them") from None
    except (yaml.YAMLError, tomllib.TOMLDecodeError) as error:
        raise RowError(f"{error}\nMend that line; indent with spaces, and quote text") from None
    if is_toml:
        for name, rule in named(section(data, TOP_KEYS), "rules").items():
            if name.lower() in TOP_KEYS and not isinstance(rule, Mapping):
                raise misplaced(name, "rules")
    return data if isinstance(data, Mapping) else {"rule": data}


def _yaml(text: str) -> Any:
    """Loads YAML, after refusing what libyaml would misread or nest too deeply to survive."""
    depth, lines = 0, text.splitlines()
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > MAX_DEPTH:
            raise RecursionError
        is_plain = isinstance(event, yaml.ScalarEvent) and event.value and not event.style
        end = event.end_mark
        if is_plain and end and (cut := _CUT_AT_HASH.match(lines[end.line], end.column)):
            raise RowError(
                f"on line {end.line + 1}, YAML takes {cut[1]!r} as a comment. Put the whole text "
                "in quotes or, if it is a comment, put a space after the #"
            )
    return yaml.load(text, _Loader)


def section(data: Mapping[str, Any], known: tuple[str, ...]) -> dict[str, Any]:
    """The mapping under its known keys, which may be written in any letter case."""
    found: dict[str, Any] = {}
    for written, value in data.items():
        key = normal_wording(str(written)).lower()
        if key in found:
            raise RowError(f"{key!r} is given twice, once as {written!r}. Join the two")
        if key not in known:
            remedy = MOVE_IT if key in TOP_KEYS else f"Use {', '.join(known)}"
            raise RowError(f"unknown key {key!r}. {remedy}")
        found[key] = value
    return found


def named(data: Mapping[str, Any], key: str) -> dict[str, Any]:
    """The entries of a section whose names the user chooses."""
    entries = data.get(key) or {}
    unnamed = RowError(f"under `{key}`, give each one a name, as in `name: text`")
    if not isinstance(entries, Mapping):
        raise unnamed
    found: dict[str, Any] = {}
    for written, value in entries.items():
        if not (name := normal_wording(str(written))):
            raise unnamed
        if name in found:
            raise _defined_twice(name)
        if name.lower() in TOP_KEYS and isinstance(value, list):
            raise misplaced(name, key)
        found[name] = value
    return found


def text_of(value: Any, what: str) -> str:
    if not isinstance(value, str) or not (text := normal_wording(value)):
        raise RowError(f"{what} must be text. In YAML, quote text that holds a colon or a comma")
    return text


def misplaced(key: str, under: str) -> RowError:
    return RowError(f"`{key}` stands under `{under}`, where it is only a name. {MOVE_IT}")


def _defined_twice(name: str) -> RowError:
    return RowError(f"{name!r} is defined twice. Keep one, or rename the other")
