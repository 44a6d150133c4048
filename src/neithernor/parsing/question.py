"""Chooses how a question is read."""

import re
from collections.abc import Sequence
from dataclasses import replace

from neithernor.errors import RowError
from neithernor.limits import MAX_ROW_CHARACTERS
from neithernor.logic.formula import Atom, Formula, atoms_of, check_atom_count
from neithernor.parsing.choosable import unchoosable
from neithernor.parsing.labelled import looks_labelled, read_labelled
from neithernor.parsing.labels import without_copy, without_own_labels
from neithernor.parsing.operator_options import (
    as_pair,
    reason_to_doubt,
    with_english_read,
    with_none_of_these,
    with_one_spelling,
    with_only_read,
)
from neithernor.parsing.operators import has_operator, parse_formula
from neithernor.parsing.pointing import pointers_by_place, read_pointing
from neithernor.parsing.reading import AtomMaker, Reading, Syntax, brief
from neithernor.records.question import Question

_OPERATOR_TYPES = ("and", "or", "neither", "mixed")
_NO_STATEMENTS = "The options look like labels, but name no set of statements: each is one atom."
_BARE_LABEL = re.compile(r"(?:statement )?\(?(?:[1-9a-e]|i{1,3}|iv|v)\)?\.?", re.I)
_SPEAKS_OF_A_LIST = re.compile(
    r"\b(?:statements|assertions|claims|conclusions|above)\b|\n.{0,999}\n|•"
    r"|\b(?:is|are) (?:not )?(?:(?:in)?correct|true|false)\b",
    re.I,
)


def read_question(question: Question, syntax: Syntax = "auto", *, single: bool = True) -> Reading:
    """Turns each option into a formula, and says what the model should see beside its atoms.

    `single` says that one option must be the only valid one. Under `auto`, operator options that
    cannot meet that are then read as plain answers rather than refused.
    """
    _check_size(question)
    constraints = _parse_each(question.constraints, "Constraint")
    given = {*question.scores, *question.atom_labels, *atoms_of(constraints)}
    question = _without_labels_and_copy(question, given)
    if question.formulas is not None:
        reading = Reading("formulas", _parse_each(question.formulas, "Formula"), question.question)
    elif syntax == "operators":
        options = with_one_spelling(_parse_each(question.choices, "Option"), given)
        reading = Reading("operators", options, question.question)
    elif syntax == "plain":
        reading = _plain(question)
    elif syntax == "auto" and any(map(has_operator, question.choices)):
        reading = _read_keywords(question, given, single)
    else:
        reading = _read_exam(question)
    if constraints:
        known = set(reading.atoms)
        strangers = [atom for atom in atoms_of(constraints) if atom not in known]
        notes = [f"{brief(atom)} is in a constraint but in no option." for atom in strangers]
        reading = replace(reading, constraints=reading.constraints + constraints).noted(*notes)
    check_atom_count(len(reading.atoms))
    return reading


def _without_labels_and_copy(question: Question, given: set[str]) -> Question:
    """Strips the options' own labels, and any copy of the options in the question's text."""
    bare = without_own_labels(question.choices)
    text = without_copy(question.question, bare)
    # Scores and labels may name an atom with its option's label, as `(A) owls`.
    if any(
        len(name) > len(choice.strip()) - len(rest) > 0 and choice.startswith(name)
        for choice, rest in zip(question.choices, bare, strict=True)
        for name in given
    ):
        bare = [choice.strip() for choice in question.choices]
    return question.model_copy(update={"question": text, "choices": tuple(bare)})


def _check_size(question: Question) -> None:
    texts = (question.question, question.paragraph or "", *question.choices, *question.constraints)
    size = sum(map(len, (*texts, *(question.formulas or ()))))
    if size > MAX_ROW_CHARACTERS:
        raise RowError(
            f"The question has {size:,} characters, and the limit is {MAX_ROW_CHARACTERS:,}. "
            "Shorten or split it."
        )


def _parse_each(texts: Sequence[str], kind: str) -> tuple[Formula, ...]:
    formulas = []
    for number, text in enumerate(texts, 1):
        try:
            formulas.append(parse_formula(text))
        except RowError as error:
            raise RowError(f"{kind} {number}: {error}") from error
    return tuple(formulas)


def _plain(question: Question) -> Reading:
    new_atom = AtomMaker()
    return new_atom.reading("plain", list(map(new_atom, question.choices)), question.question)


def _read_exam(question: Question) -> Reading:
    text, choices = question.question, question.choices
    if labelled := read_labelled(text, choices):
        return labelled
    reading = read_pointing(text, choices)
    is_unresolved = reading.form == "plain" and sum(map(looks_labelled, choices)) > 1
    if is_unresolved or _are_stray_labels(question, reading.atoms):
        return _plain(question).noted(_NO_STATEMENTS)
    if reading.form != "pointing" and reading.stem != text and _is_scored_as_asked(question):
        note = "The negation stays in the stem, so given scores and labels answer it as asked."
        return read_pointing(text, choices, as_asked=True).noted(note)
    return reading


def _are_stray_labels(question: Question, atoms: Sequence[str]) -> bool:
    """Whether the atoms are labels, such as `1` and `2`, of statements that were not found."""
    labels = [atom for atom in atoms if _BARE_LABEL.fullmatch(atom) and atom not in question.scores]
    is_combined = any(
        re.search(r" (?:and|&|nor) |\bonly\b", text, re.I) for text in question.choices
    )
    return len(labels) > 1 and is_combined and bool(_SPEAKS_OF_A_LIST.search(question.question))


def _is_scored_as_asked(question: Question) -> bool:
    """Whether given scores or labels answer the negated stem: `mole` is true for "NOT a bird?"."""
    labels = question.atom_labels
    keyed = [labels.get(question.choices[n]) for n in question.key or ()]
    if question.scores or True in keyed:
        return True
    return False not in keyed and 0 < 2 * sum(labels.values()) <= len(labels)


def _read_keywords(question: Question, given: set[str], single: bool) -> Reading:
    """Reads options with an upper-case keyword, which may or may not be an operator."""
    text, choices = question.question, question.choices
    written = [_parse_or_none(choice) for choice in choices]
    parsed, notes = with_english_read(text, choices, written, given)
    options = tuple(option for option in parsed if option is not None)
    if len(options) < len(choices):
        return _read_unparsed(question)
    options = with_one_spelling(options, given)
    compound = {n for n, option in enumerate(written) if not isinstance(option, Atom)}
    # Scores, labels or constraints that name an option's parts show that it is a formula.
    is_settled = bool(given.intersection(atoms_of(options[n] for n in compound)) - set(choices))
    if not is_settled and not _has_operator_type(question):
        if labelled := read_labelled(text, choices):
            return labelled
        pointers, _ = pointers_by_place(text, choices)
        if all(n in pointers and choices[n].isupper() for n in compound):
            return _read_exam(question)
        spelled = [choices[n] if parsed[n] == written[n] else str(o) for n, o in enumerate(options)]
        if reason := reason_to_doubt(text, spelled, options):
            return _noted_as_not_operators(_read_exam(question), reason)
        if _are_stray_labels(question, atoms_of(options)):
            return _plain(question).noted(_NO_STATEMENTS)
    options = tuple(with_only_read(options, given, in_lists=not _has_operator_type(question)))
    reading = Reading("operators", options, text, notes=tuple(notes))
    if is_settled:
        return reading
    if single:
        return _repaired(reading, question)
    return replace(reading, options=with_none_of_these(options, choices))


def _parse_or_none(text: str) -> Formula | None:
    try:
        return parse_formula(text)
    except RowError:
        return None


def _read_unparsed(question: Question) -> Reading:
    pairs = tuple(pair for pair in map(as_pair, question.choices) if pair is not None)
    if _has_operator_type(question) and len(pairs) == len(question.choices):
        note = "An option does not parse, so each was cut at its one operator."
        return Reading("operators", pairs, question.question, notes=(note,))
    reading = _read_exam(question)
    try:
        _parse_each(question.choices, "Option")
    except RowError as error:
        reading = _noted_as_not_operators(reading, f"they do not parse. {str(error).rstrip('.')}")
    return reading


def _has_operator_type(question: Question) -> bool:
    return (question.qa_type or "").lower() in _OPERATOR_TYPES


def _repaired(reading: Reading, question: Question) -> Reading:
    """Rereads a repeated option, or "None of the above", among operator options."""
    options, choices = list(reading.options), question.choices
    new_atom = AtomMaker(reading.atoms)
    seen: set[Formula] = set()
    for n, option in enumerate(options):
        if option in seen:
            options[n] = new_atom(choices[n])
            note = f"Option {n + 1} repeats an earlier one, so it is an atom of its own."
            reading = reading.noted(note)
        seen.add(option)
    repaired = with_none_of_these(options, choices)
    if len(unchoosable(repaired)) == len(repaired):
        reason = "none of them could then be the only valid one"
        return _noted_as_not_operators(_plain(question), reason)
    return replace(reading, options=repaired, own_words=new_atom.own_words)


def _noted_as_not_operators(reading: Reading, reason: str) -> Reading:
    if reading.form not in ("plain", "pointing"):
        return reading
    note = f"The options' capital words were not read as operators, as {reason}."
    return reading.noted(f"{note} --syntax operators forces that reading.")
