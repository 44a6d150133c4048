"""Drafts a rule file from prose, or from a rule file whose atoms hold lists."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from neithernor.drafting.clauses import Clause, clause_of, main_verb, plain
from neithernor.drafting.prose import read_prose
from neithernor.drafting.rewording import Generate, reworded
from neithernor.drafting.sources import Sources, fault_of
from neithernor.drafting.splitting import Splitter, joined, negated
from neithernor.drafting.words import Words, is_too_long, words_of
from neithernor.drafting.writing import CHECK, atom_lines, comment, entry, names_for
from neithernor.errors import RowError, RunError
from neithernor.logic.formula import And, Atom, Formula, Not, Or, atoms_of
from neithernor.parsing.operators import is_comparison_like
from neithernor.parsing.rule_files import (
    NOTHING,
    RULE_PARTS,
    SUFFIXES,
    TOP_KEYS,
    load,
    named,
    names_a_file,
    read_text,
    section,
)
from neithernor.parsing.rules import formula_of, read_rules

MAX_CRITERIA_CHARACTERS = 50_000
_ADVICE = f"A draft. Read it before use, above all the lines marked {CHECK}."
_CAUTIOUS = [
    '# These are eligibility criteria, so only a text that clearly fails them gets "no".',
    "decide: cautious",
]
_OF_A_STUDY = re.compile(r"(?i)(?:the|this) (?:study|paper|trial|patients|participants)\b")


def draft(criteria: str | Path, generate: Generate | None = None) -> str:
    """A YAML rule file from criteria in prose, a file of them, or a rule file."""
    is_file = isinstance(criteria, Path) or ("\n" not in criteria and names_a_file(criteria))
    try:
        if not is_file:
            return _from_prose(str(criteria), generate)
        if (path := Path(criteria)).suffix.lower() in SUFFIXES:
            return _from_rule_file(path, generate)
        return _from_prose(read_text(path), generate)
    except RowError as error:
        raise RunError(f"{criteria if is_file else 'the criteria'}: {error}") from None


def _from_prose(text: str, generate: Generate | None) -> str:
    if len(text) > MAX_CRITERIA_CHARACTERS:
        raise RowError(f"it is over {MAX_CRITERIA_CHARACTERS:,} characters. Give only the criteria")
    if "\0" in text:
        raise RowError("it is not plain text. Save it as a .txt file in UTF-8")
    reading = read_prose(text)
    better = reworded(atoms_of([*reading.include, *reading.exclude]), reading.sources, generate)
    required = [part for one in reading.include for part in _parts(one.substitute(better), And)]
    include = [formula for formula in required if not isinstance(formula, Not)]
    barred = [negated(formula) for formula in required if isinstance(formula, Not)]
    barred += [formula.substitute(better) for formula in reading.exclude]
    exclude = [part for formula in barred for part in _parts(formula, Or)]
    if not (used := set(atoms_of([*include, *exclude]))):
        raise RowError("it states no criterion. Write each as a sentence or a list item")
    wordings = [wording for wording in reading.sources.of_atom if wording in used]
    for wording in wordings:
        reading.sources.mark(wording, fault_of(wording))
    names = names_for(wordings)
    renamed = {wording: Atom(name) for wording, name in names.items()}
    atoms = {name: wording for wording, name in names.items()}

    lines = comment(_ADVICE)
    if reading.action:
        lines += comment(f'A row gets "yes" where the text says: {reading.action}.')
    lines += _CAUTIOUS * reading.is_eligibility
    lines += ["", *atom_lines(atoms, atoms, reading.sources)]
    for key, formulas in (("include", include), ("exclude", exclude)):
        if listed := list(dict.fromkeys(str(formula.substitute(renamed)) for formula in formulas)):
            lines += ["", *entry({key: listed})]
    return _checked(lines)


def _parts(formula: Formula, kind: type[And | Or]) -> tuple[Formula, ...]:
    flat = joined("and" if kind is And else "or", [formula])
    return flat.operands if isinstance(flat, kind) else (flat,)


def _from_rule_file(path: Path, generate: Generate | None) -> str:
    """The same rules. An atom that held a list becomes a sub-rule of its name."""
    rules = read_rules(path)
    data = section(load(path), TOP_KEYS)
    specs = named(data, "atoms")
    taken = {*specs, *named(data, "rules"), *named(data, "subrules")}
    sources = Sources()
    read = {
        name: formula
        for name, wording in rules.atoms.items()
        if name not in rules.judges or rules.judges[name].model
        if (formula := _split(wording, sources)) is not None
    }
    better = reworded(atoms_of(read.values()), sources, generate)
    read = {name: formula.substitute(better) for name, formula in read.items()}
    for text in atoms_of(read.values()):
        sources.mark(text, fault_of(text))
    split = {name: formula for name, formula in read.items() if formula != Atom(rules.atoms[name])}
    kept = {name: text for name, text in rules.atoms.items() if name not in split}
    names = {text: name for name, text in kept.items() if name in specs}
    # Once any atom has a name, a lone word would be taken for one.
    unnamed = [text for name, text in kept.items() if name not in specs and " " not in text]
    wordings = [text for text in (*atoms_of(split.values()), *unnamed) if text not in names]
    names |= names_for(list(dict.fromkeys(wordings)), taken)
    renamed = {text: Atom(name) for text, name in names.items()}

    subrules = named(data, "subrules")
    replaced: dict[str, Formula] = {text: renamed[text] for text in unnamed}
    for name, formula in split.items():
        judge = rules.judges.get(name)
        for text in formula.atoms:
            specs.setdefault(names[text], {"text": text, "model": judge.model} if judge else text)
        replaced[rules.atoms[name]] = replaced[name] = formula.substitute(renamed)
        if specs.pop(name, None) is not None and name not in rules.formulas:
            subrules[name] = str(replaced.pop(name))
    specs |= {names[text]: text for text in unnamed}

    by_name = {name: rules.atoms[name] for name in kept} | {n: text for text, n in names.items()}
    lines = comment(_ADVICE)
    own_comments = re.findall(r"(?m)^[ \t]*#+ ?(.*)", read_text(path))
    lines += [line for text in own_comments if text != _ADVICE for line in comment(text)]
    is_eligibility = rules.decide is None and any(map(_OF_A_STUDY.match, rules.atoms.values()))
    lines += _CAUTIOUS * is_eligibility
    lines += ["", *atom_lines(specs, by_name, sources)] if specs else []
    rest = {
        "subrules": {name: _rewritten(rule, replaced) for name, rule in subrules.items()},
        "rules": {name: _rewritten(rule, replaced) for name, rule in named(data, "rules").items()},
        **{part: _rewritten(data[part], replaced) for part in RULE_PARTS if part in data},
        "decide": rules.decide,
    }
    for key, value in rest.items():
        lines += ["", *entry({key: value})] if value else []
    return _checked(lines)


def _split(wording: str, sources: Sources) -> Formula | None:
    """None for an atom with no sign of a list. One that is not split keeps its exact wording."""
    if is_comparison_like(wording) or is_too_long(wording):
        return None
    words = words_of(wording)
    if not {",", "and", "or", "nor", "but"}.intersection(word.lower() for word in words):
        return None
    splitter = Splitter(lambda clause: sources.atom(plain(clause)), sources.doubt)

    def read(part: Words) -> Formula:
        formula = splitter.statement(part, read)
        if formula is not None:
            return formula
        if main_verb(part) == 0:
            return splitter.clause(Clause(("the", "text"), part, supplied=True))
        return splitter.clause(clause_of(part) or Clause((), part))

    with sources.reading(wording):
        formula = read(words)
        return formula if len(formula.atoms) > 1 else sources.atom(wording)


def _rewritten(spec: Any, replaced: Mapping[str, Formula]) -> Any:
    if isinstance(spec, Mapping):
        return {key: _rewritten(value, replaced) for key, value in spec.items()}
    if isinstance(spec, list):
        return [_rewritten(value, replaced) for value in spec]
    if spec in NOTHING:
        return spec
    formula = formula_of(spec)
    by_case = {name.casefold(): part for name, part in replaced.items()}
    found = {atom: by_case[atom.casefold()] for atom in formula.atoms if atom.casefold() in by_case}
    return str(formula.substitute(found)) if found else spec


def _checked(lines: list[str]) -> str:
    """A draft is read back as a user's file would be."""
    text = "\n".join(lines) + "\n"
    read_rules(yaml.load(text, yaml.BaseLoader))
    return text
