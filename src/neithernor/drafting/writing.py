"""Writes a draft as a YAML rule file, with each atom under the passage that it came from."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

import yaml

from neithernor.comparisons.plain_words import as_comparison
from neithernor.drafting import phrases, vocabulary
from neithernor.drafting.conditions import statement
from neithernor.drafting.passages import YES, Draft, Passage, negated, parts_of
from neithernor.errors import RunError, collected_warnings
from neithernor.logic.formula import And, Atom, Formula, Implies, Not, Operator, Or, atoms_of
from neithernor.parsing.operators import is_comparison_like
from neithernor.parsing.rule_files import NOTHING, TOP_KEYS, load, named, read_text, section
from neithernor.parsing.rules import read_rules

CHECK = "CHECK"
ADVICE = f"A draft. Read it before use, above all the lines marked {CHECK}."
# A result's own columns, and those that tables to screen often have.
_COLUMNS = """decision outcome probability decided_by missing error quotes id title abstract text
    body year date label included language author authors keywords status type url doi subject"""
_RESERVED = {*_COLUMNS.split(), *TOP_KEYS, *map(str, NOTHING), "otherwise", "else"}
_Texts = dict[str, str]
_FILLERS = vocabulary.FUNCTION_WORDS | {"s", "study", "writer", "involves", "contains"}
_HEADINGS: dict[type[Formula], str] = {And: "all of", Or: "any of", Implies: "any of"}


def rule_file(draft: Draft, question: str) -> str:
    used = set(atoms_of(draft.outcomes.values()))
    wordings = [atom for passage in draft.passages for atom in passage.atoms if atom in used]
    names = _names_for(list(dict.fromkeys(wordings)), taken=[*draft.outcomes, draft.otherwise])
    renamed = {wording: Atom(name) for wording, name in names.items()}
    outcomes = {name: rule.substitute(renamed) for name, rule in draft.outcomes.items()}

    aim = f"The question: {question}" if question else f'"yes" means: {draft.meaning}.'
    lines = [_comment(ADVICE), _comment(aim)] if YES in outcomes else [_comment(ADVICE)]
    # What a person leaves out of their own account is unknown, and not false.
    asks_for_oneself = re.search(r"\b(?:I|[Mm]y|me)\b", question)
    if asks_for_oneself or any(wording.startswith("the writer") for wording in names):
        lines.append("if_unstated: unknown")
    specs, values = _atoms_and_values(names, draft.passages)
    lines += [*_entry("values", values), "", *_atom_lines(specs, names, draft.passages), ""]

    impossible = [f'no case gets "{name}"' for name, case in draft.cases().items() if case is None]
    lines += [_comment(f"{CHECK}: {doubt}.") for doubt in (*draft.doubts, *impossible)]
    ordered = {name: str(rule) for name, rule in outcomes.items()} | {draft.otherwise: "otherwise"}
    lines += _include_and_exclude(outcomes[YES]) if YES in outcomes else _entry("outcomes", ordered)
    return _checked([*lines, "", *map(_comment, _summary(draft))])


def redrafted(path: Path) -> str:
    """Rewrites a rule file so that each named atom with a list is a sub-rule of that name."""
    rules, data = read_rules(path), section(load(path), TOP_KEYS)
    atoms, subrules = named(data, "atoms"), named(data, "subrules")
    names = {wording: name for name, wording in rules.atoms.items() if name in atoms}
    passages = []
    for name, spec in rules.specs.items():
        has_list = re.search(r"\b(?:and|or)\b", spec.statement)
        # A sub-rule cannot have a rule's name.
        can_be_split = name in atoms and name not in rules.formulas and not spec.is_pattern
        if not (has_list and can_be_split) or is_comparison_like(spec.statement):
            continue
        passage = Passage(spec.statement)
        passages.append(passage)
        formula = statement(spec.statement, passage)
        # The same words on another column are another atom.
        wordings = {part: replace(spec, statement=part).wording for part in formula.atoms}
        passage.atoms = list(wordings.values())
        if len(wordings) > 1:
            new = [wording for wording in passage.atoms if wording not in names]
            names |= _names_for(new, taken=[*atoms, *subrules, *rules.formulas, *rules.values])
            written = atoms.pop(name)  # Its parts keep what else it declares, such as a model.
            keys = written if isinstance(written, dict) else ()
            declared = {key.lower(): written[key] for key in keys}
            for part, wording in wordings.items():
                atoms.setdefault(names[wording], declared | {"text": part} if declared else part)
            renamed = {part: Atom(names[wording]) for part, wording in wordings.items()}
            subrules[name] = str(formula.substitute(renamed))

    own_comments = re.findall(r"(?m)^[ \t]*#+ ?(.*)", read_text(path))
    lines = [_comment(text) for text in dict.fromkeys([ADVICE, *own_comments])]
    if atoms:
        lines += ["", *_atom_lines(atoms, names, passages)]
    for key, value in ({"subrules": None} | data | {"atoms": None, "subrules": subrules}).items():
        if value not in (None, {}):
            lines += ["", *_entry(key, value)]
    return _checked(lines)


def _atoms_and_values(names: _Texts, passages: list[Passage]) -> tuple[_Texts, dict[str, _Texts]]:
    """An atom with a range, a span or a sum becomes a comparison of values read from the row."""
    atoms = {name: wording for wording, name in names.items()}
    values: dict[str, _Texts] = {}
    for wording, name in names.items():
        with collected_warnings() as doubts:
            try:
                questions, comparison = as_comparison(name, wording) or ({}, wording)
                if comparison not in atoms.values():
                    atoms[name] = comparison
                    values |= {key: {"ask": q.ask, "type": q.type} for key, q in questions.items()}
            except RunError as error:
                doubts.append(str(error))
        next(passage for passage in passages if wording in passage.atoms).doubts += doubts
    return atoms, values


def _include_and_exclude(rule: Formula) -> list[str]:
    parts = parts_of(rule, And)
    barred = [one for part in parts if isinstance(part, Not) for one in parts_of(negated(part), Or)]
    include = [str(one) for one in (*parts, *map(negated, barred)) if not isinstance(one, Not)]
    exclude = [str(one) for one in barred if not isinstance(one, Not)]
    return [*_entry("include", include), *_entry("exclude", exclude)]


def _checked(lines: list[str]) -> str:
    """The file's text, once it has been read back as a user's file would be."""
    text = "\n".join(lines) + "\n"
    read_rules(yaml.load(text, yaml.BaseLoader))
    return text


def _names_for(wordings: Sequence[str], taken: Iterable[str] = ()) -> dict[str, str]:
    """A short name for each wording, from the words that set it apart from the others."""
    words = {
        wording: [
            word for word in phrases.words_of(phrases.masked(wording)) if word not in _FILLERS
        ]
        for wording in wordings
    }
    uses = Counter(word for own in words.values() for word in set(own))
    used = {name.casefold() for name in (*taken, *_RESERVED)}
    names = {}
    for wording, own in words.items():
        distinct = "_".join([word for word in own if uses[word] == 1][:3] or own[-3:])[:40]
        stem = distinct if distinct[:1].isalpha() else f"is_{distinct}".rstrip("_")
        numbered = (f"{stem}_{number}" for number in count(2))
        names[wording] = next(name for name in chain([stem], numbered) if name not in used)
        used.add(names[wording])
    return names


def _comment(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return f"# {printable}".rstrip()


def _entry(key: str, value: object) -> list[str]:
    if value in (None, [], {}):
        return []
    text = yaml.safe_dump({key: value}, allow_unicode=True, sort_keys=False, width=10**9)
    first, *lines = text.split("\n")[:-1]
    is_a_list = bool(lines) and lines[0].startswith("- ")
    return [first, *(f"  {line}" if is_a_list else line for line in lines)]


def _atom_lines(specs: Mapping[str, object], names: _Texts, passages: list[Passage]) -> list[str]:
    """The section `atoms`. `specs` is by name, and `names` by wording. Every passage is shown."""
    from_passages = {names.get(wording) for passage in passages for wording in passage.atoms}
    written = {name for name in specs if name not in from_passages}
    lines = [line for name in specs if name in written for line in _entry(name, specs[name])]
    for passage in passages:
        if lines and not lines[-1].startswith("#"):
            lines.append("")
        lines.append(_comment(passage.text))
        lines += [_comment(f"{CHECK}: {doubt}.") for doubt in passage.doubts]
        for name in map(names.get, passage.atoms):
            if name and name not in written:
                lines += _entry(name, specs[name])
                written.add(name)
    return ["atoms:", *(f"  {line}" if line else "" for line in lines)]


def _summary(draft: Draft) -> list[str]:
    """The rule in plain words, with a case for each answer."""
    lines: list[str] = []
    for name, rule in draft.outcomes.items():
        first, *rest = _in_words(rule)
        lines += [f'{"Else the" if lines else "The"} answer is "{name}" if {first}', *rest]
    lines.append(f'Otherwise it is "{draft.otherwise}".')
    for name, case in draft.cases().items():
        if case:
            lines += ["", f'A case that gets "{name}":']
            lines += [f"  {'true: ' if holds else 'false:'} {atom}" for atom, holds in case.items()]
    return lines


def _in_words(formula: Formula) -> list[str]:
    """One line for an atom. For an operator, a heading over an indented list."""
    if not isinstance(formula, Operator):
        return list(formula.atoms)
    parts, heading = formula.inputs, _HEADINGS.get(type(formula), formula.heading.lower())
    if isinstance(formula, Not):
        if isinstance(inner := parts[0], Atom):
            return [f"it is false that {inner.text}"]
        parts = inner.operands if isinstance(inner, And | Or) else parts
        heading = "not all of" if isinstance(inner, And) else "none of"
    lines = [f"{heading} these hold:"]
    for part in parts:
        first, *rest = _in_words(part)
        lines += [f"  - {first}", *(f"  {line}" for line in rest)]
    return lines
