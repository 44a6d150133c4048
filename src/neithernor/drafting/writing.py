"""Writes a draft as a YAML rule file, with each atom under the passage that it came from."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count

import yaml

from neithernor.comparisons.plain_words import as_comparison
from neithernor.drafting import phrases, vocabulary
from neithernor.drafting.passages import YES, Draft, Passage, negated, parts_of
from neithernor.drafting.summary import cases, summary
from neithernor.errors import RunError, collected_warnings
from neithernor.logic.formula import And, Atom, Formula, Not, Or, atoms_of
from neithernor.parsing.rule_files import NOTHING, TOP_KEYS
from neithernor.parsing.rules import read_rules

CHECK = "CHECK"
ADVICE = f"A draft. Read it before use, above all the lines marked {CHECK}."
# A result's own columns, and those that tables to screen often have.
_COLUMNS = """decision outcome probability decided_by missing error quotes id title abstract text
    body year date label included language author authors keywords status type url doi subject"""
_RESERVED = {*_COLUMNS.split(), *TOP_KEYS, *map(str, NOTHING), "otherwise", "else"}
_Texts = dict[str, str]
_FILLERS = vocabulary.FUNCTION_WORDS | {"s", "study", "writer", "involves", "contains"}


def rule_file(draft: Draft, question: str) -> str:
    used = set(atoms_of(draft.outcomes.values()))
    wordings = [atom for passage in draft.passages for atom in passage.atoms if atom in used]
    names = names_for(list(dict.fromkeys(wordings)), taken=[*draft.outcomes, draft.otherwise])
    renamed = {wording: Atom(name) for wording, name in names.items()}
    outcomes = {name: rule.substitute(renamed) for name, rule in draft.outcomes.items()}

    aim = f"The question: {question}" if question else f'"yes" means: {draft.meaning}.'
    lines = [comment(ADVICE), comment(aim)] if YES in outcomes else [comment(ADVICE)]
    # What a person leaves out of their own account is unknown, and not false.
    asks_for_oneself = re.search(r"\b(?:I|[Mm]y|me)\b", question)
    if asks_for_oneself or any(wording.startswith("the writer") for wording in names):
        lines.append("if_unstated: unknown")
    specs, values = _atoms_and_values(names, draft.passages)
    lines += [*entry("values", values), "", *atom_lines(specs, names, draft.passages), ""]

    impossible = [f'no case gets "{name}"' for name, case in cases(draft).items() if case is None]
    lines += [comment(f"{CHECK}: {doubt}.") for doubt in (*draft.doubts, *impossible)]
    ordered = {name: str(rule) for name, rule in outcomes.items()} | {draft.otherwise: "otherwise"}
    lines += _include_and_exclude(outcomes[YES]) if YES in outcomes else entry("outcomes", ordered)
    return checked([*lines, "", *map(comment, summary(draft))])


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
    return [*entry("include", include), *entry("exclude", exclude)]


def checked(lines: list[str]) -> str:
    """The file's text, once it has been read back as a user's file would be."""
    text = "\n".join(lines) + "\n"
    read_rules(yaml.load(text, yaml.BaseLoader))
    return text


def names_for(wordings: Sequence[str], taken: Iterable[str] = ()) -> dict[str, str]:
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
        telling = "_".join([word for word in own if uses[word] == 1][:3] or own[-3:])[:40]
        stem = telling if telling[:1].isalpha() else f"is_{telling}".rstrip("_")
        numbered = (f"{stem}_{number}" for number in count(2))
        names[wording] = next(name for name in chain([stem], numbered) if name not in used)
        used.add(names[wording])
    return names


def comment(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return f"# {printable}".rstrip()


def entry(key: str, value: object) -> list[str]:
    if value in (None, [], {}):
        return []
    text = yaml.safe_dump({key: value}, allow_unicode=True, sort_keys=False, width=10**9)
    first, *lines = text.split("\n")[:-1]
    is_a_list = bool(lines) and lines[0].startswith("- ")
    return [first, *(f"  {line}" if is_a_list else line for line in lines)]


def atom_lines(specs: Mapping[str, object], names: _Texts, passages: list[Passage]) -> list[str]:
    """The section `atoms`. `specs` is by name, and `names` by wording. Every passage is shown."""
    from_passages = {names.get(wording) for passage in passages for wording in passage.atoms}
    written = {name for name in specs if name not in from_passages}
    lines = [line for name in specs if name in written for line in entry(name, specs[name])]
    for passage in passages:
        if lines and not lines[-1].startswith("#"):
            lines.append("")
        lines.append(comment(passage.text))
        lines += [comment(f"{CHECK}: {doubt}.") for doubt in passage.doubts]
        for name in map(names.get, passage.atoms):
            if name and name not in written:
                lines += entry(name, specs[name])
                written.add(name)
    return ["atoms:", *(f"  {line}" if line else "" for line in lines)]
