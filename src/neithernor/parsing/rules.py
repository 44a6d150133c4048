"""Rules for screening: inline, or in a YAML or TOML file with named atoms."""

import difflib
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from neithernor.errors import RowError, RunError
from neithernor.limits import MAX_OPTIONS, MAX_ROW_CHARACTERS
from neithernor.logic.formula import Atom, Formula, all_of, atoms_of, neither
from neithernor.parsing.operators import parse_formula

RuleSource = str | Path | Formula | Mapping[str, Any]
_SUFFIXES = (".yaml", ".yml", ".toml")
_NOTHING = (None, "", "~", "null", "Null", "NULL", "none", "None")
_PARTS = ("rule", "include", "exclude")


@dataclass(frozen=True)
class Rules:
    formulas: dict[str, Formula]
    """By name, over the atoms' names. A lone rule has the name ""."""
    atoms: dict[str, str]
    """Each atom's wording by its name. An atom with no name goes by its wording."""

    def worded(self, name: str) -> Formula:
        wordings = {atom: Atom(text) for atom, text in self.atoms.items()}
        return self.formulas[name].substitute(wordings)

    def __str__(self) -> str:
        shown = {
            name: Atom(text if name == text else f"{name}: {text}")
            for name, text in self.atoms.items()
        }
        return "\n\n".join(
            f"{name}:\n" * bool(name) + formula.substitute(shown).tree()
            for name, formula in self.formulas.items()
        )


def read_rules(source: RuleSource) -> Rules:
    where = "the rule"
    try:
        if isinstance(source, str | Path) and _names_a_file(source):
            where = str(source)
            source = _load(Path(source))
        return _rules(source if isinstance(source, Mapping) else {"rule": source})
    except RowError as error:
        raise RunError(f"{where}: {error}") from None


def _names_a_file(source: str | Path) -> bool:
    if isinstance(source, Path) or Path(source).suffix.lower() in _SUFFIXES:
        return True
    return bool(re.fullmatch(r"\S*[./\\][A-Za-z]\w{0,20}", source[:1000]))


class _Loader(yaml.BaseLoader):
    """Every scalar stays text, so an atom may be named `no`; a repeated key is refused."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            keys = [key.value for key, _ in node.value]
            repeated = next(key for key in mapping if keys.count(key) > 1)
            raise RowError(f"{repeated!r} is defined twice. Keep one, or rename the other")
        return mapping


def _load(path: Path) -> Mapping[str, Any]:
    if path.suffix.lower() not in _SUFFIXES:
        raise RowError(f"a rule file's name ends with one of {', '.join(_SUFFIXES)}")
    try:
        if path.stat().st_size > MAX_ROW_CHARACTERS:
            raise RowError(f"it is larger than the limit of {MAX_ROW_CHARACTERS:,} bytes")
        text = path.read_text("utf-8-sig")
        data = tomllib.loads(text) if path.suffix.lower() == ".toml" else yaml.load(text, _Loader)
    except OSError as error:
        raise RowError(f"cannot read it: {error.strerror}") from None
    except UnicodeDecodeError:
        raise RowError("it is not UTF-8. Save it in that encoding") from None
    except RecursionError:
        raise RowError("its lists are nested too deeply. Flatten them") from None
    except (yaml.YAMLError, tomllib.TOMLDecodeError) as error:
        raise RowError(f"{error}\nMend that line; indent with spaces, and quote text") from None
    return data if isinstance(data, Mapping) else {"rule": data}


def _rules(data: Mapping[str, Any]) -> Rules:
    data = _section(data, ("atoms", "rules", *_PARTS))
    named = {
        name: _text(text, f"the atom {name!r}") for name, text in _names(data, "atoms").items()
    }
    formulas = {name: _formula(spec) for name, spec in _names(data, "rules").items()}
    if lone := {part: data[part] for part in _PARTS if part in data}:
        formulas = {"": _formula(lone)} | formulas
    if not 0 < len(formulas) <= MAX_OPTIONS:
        raise RowError(f"give 1 to {MAX_OPTIONS} rules, under `rule`, `include` or `rules`")

    spelled = {name.casefold(): name for name in named}
    renamed = {
        atom: Atom(_declared(atom, spelled))
        for atom in atoms_of(formulas.values())
        if named and atom not in named
    }
    formulas = {name: formula.substitute(renamed) for name, formula in formulas.items()}
    atoms = {name: named.get(name, name) for name in atoms_of(formulas.values())}
    if len(set(atoms.values())) < len(atoms):
        raise RowError("two atoms have the same wording. Use one name for both")
    return Rules(formulas, atoms)


def _declared(atom: str, spelled: Mapping[str, str]) -> str:
    """Beside named atoms, a lone word or a lower-case operator is a slip, not a statement."""
    words = atom.casefold().split()
    if name := spelled.get(atom.casefold()):
        return name
    if len(words) == 1:
        close = difflib.get_close_matches(words[0], spelled, 1)
        remedy = f"Did you mean {spelled[close[0]]!r}?" if close else "Add it under `atoms`"
        raise RowError(f"there is no atom named {atom!r}. {remedy}")
    if all(word.strip("()") in (*spelled, "and", "or", "not", "neither", "nor") for word in words):
        raise RowError(f"{atom!r} would be one atom. Write its operators in capitals")
    return atom


def _formula(spec: Any) -> Formula:
    parts = _section(spec, _PARTS) if isinstance(spec, Mapping) else {"rule": spec}
    required = [_parsed(parts["rule"])] if parts.get("rule") not in _NOTHING else []
    required += _listed(parts.get("include"))
    if excluded := _listed(parts.get("exclude")):
        required.append(neither(*excluded))
    if not required:
        raise RowError("a rule is empty. Give it a formula, or `include` or `exclude` lists")
    return all_of(*required)


def _listed(value: Any) -> list[Formula]:
    if isinstance(value, list | tuple):
        return [_parsed(one) for one in value]
    return [] if value in _NOTHING else [_parsed(value)]


def _parsed(value: Any) -> Formula:
    return value if isinstance(value, Formula) else parse_formula(_text(value, "a rule"))


def _text(value: Any, what: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise RowError(f"{what} must be text. In YAML, quote text that holds a colon")
    return value.strip()


def _section(data: Mapping[str, Any], known: tuple[str, ...]) -> dict[str, Any]:
    section = {str(key).strip().lower(): value for key, value in data.items()}
    if unknown := section.keys() - set(known):
        raise RowError(f"unknown key {min(unknown)!r}. Use {', '.join(known)}")
    return section


def _names(data: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    names = data.get(key) or {}
    if not isinstance(names, Mapping) or not all(names):
        raise RowError(f"under `{key}`, give each one a name, as in `name: text`")
    return names
