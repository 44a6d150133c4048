"""Chooses how a question is read."""

from collections.abc import Sequence
from dataclasses import replace

from neithernor.errors import RowError
from neithernor.limits import MAX_ROW_CHARACTERS
from neithernor.logic.formula import Atom, Formula, atoms_of, check_atom_count, neither
from neithernor.parsing.choosable import AtomMaker, brief, unchoosable
from neithernor.parsing.labelled import looks_labelled, read_labelled
from neithernor.parsing.labels import without_own_labels
from neithernor.parsing.operator_options import as_pair, reason_to_doubt
from neithernor.parsing.operators import has_operator, parse_formula
from neithernor.parsing.pointing import pointing_options, read_pointing
from neithernor.parsing.reading import Reading, Syntax
from neithernor.records.question import Question

_OPERATOR_TYPES = ("and", "or", "neither", "mixed")


def read_question(question: Question, syntax: Syntax = "auto", *, single: bool = True) -> Reading:
    """Turns each option into a formula, and says what the model should see beside its atoms.

    `single` says that one option must be the only valid one. Under `auto`, operator options that
    cannot meet that are then read as plain answers rather than refused.
    """
    _check_size(question)
    constraints = _parse_each(question.constraints, "Constraint")
    if question.formulas is not None:
        reading = Reading("formulas", _parse_each(question.formulas, "Formula"), question.question)
    elif syntax == "operators":
        reading = Reading("operators", _parse_each(question.choices, "Option"), question.question)
    elif syntax == "plain":
        reading = _plain(question)
    elif syntax == "auto" and any(map(has_operator, question.choices)):
        reading = _read_keywords(question, atoms_of(constraints), single)
    else:
        reading = _read_exam(question)
    if constraints:
        known = set(reading.atoms)
        strangers = [atom for atom in atoms_of(constraints) if atom not in known]
        notes = [f"{brief(atom)} is in a constraint but in no option." for atom in strangers]
        reading = replace(reading, constraints=reading.constraints + constraints)
        reading = _noted(reading, *notes)
    check_atom_count(len(reading.atoms))
    return reading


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
    options = tuple(map(new_atom, question.choices))
    return Reading("plain", options, question.question, notes=tuple(new_atom.notes))


def _read_exam(question: Question) -> Reading:
    choices = without_own_labels(question.choices)
    reading = read_labelled(question.question, choices) or read_pointing(question.question, choices)
    if reading.form != "plain":
        return reading
    if sum(map(looks_labelled, choices)) > 1:
        note = "The options look like labels, but name no set of statements: each is one atom."
        return _noted(_plain(question), note)
    return replace(_plain(question), notes=reading.notes)


def _read_keywords(question: Question, constrained: Sequence[str], single: bool) -> Reading:
    """Some option has an upper-case keyword, which may or may not be an operator."""
    text, choices = question.question, question.choices
    try:
        options = _parse_each(choices, "Option")
    except RowError as error:
        pairs = tuple(pair for pair in map(as_pair, choices) if pair is not None)
        if _has_operator_type(question) and len(pairs) == len(choices):
            note = "An option does not parse, so each was cut at its one operator."
            return Reading("operators", pairs, text, notes=(note,))
        return _doubted(_read_exam(question), f"they do not parse. {str(error).rstrip('.')}")
    reading = Reading("operators", options, text)
    compound = {n for n, option in enumerate(options) if not isinstance(option, Atom)}
    given = {*question.scores, *question.atom_labels, *constrained}
    if given.intersection(atoms_of(options[n] for n in compound)) - set(choices):
        return reading
    if not _has_operator_type(question):
        if labelled := read_labelled(text, without_own_labels(choices)):
            return labelled
        pointers = pointing_options(text, choices)
        if all(n in pointers and choices[n].isupper() for n in compound):
            return _read_exam(question)
        if reason := reason_to_doubt(text, choices, options):
            return _doubted(_read_exam(question), reason)
    if single:
        return _repaired(reading, question)
    return replace(reading, options=tuple(_with_none_of_these(options, choices)))


def _has_operator_type(question: Question) -> bool:
    return (question.qa_type or "").lower() in _OPERATOR_TYPES


def _repaired(reading: Reading, question: Question) -> Reading:
    """Operator options as people write them: with a repeat, or with "None of the above"."""
    options, choices = list(reading.options), question.choices
    new_atom = AtomMaker(reading.atoms)
    seen: set[Formula] = set()
    notes = []
    for n, option in enumerate(options):
        if option in seen:
            options[n] = new_atom(choices[n])
            notes.append(f"Option {n + 1} repeats an earlier one, so it is an atom of its own.")
        seen.add(option)
    options = _with_none_of_these(options, choices)
    if len(unchoosable(options)) == len(options):
        return _doubted(_plain(question), "none of them could then be the only valid one")
    return replace(reading, options=tuple(options), notes=tuple(notes))


def _with_none_of_these(options: Sequence[Formula], choices: Sequence[str]) -> list[Formula]:
    last = choices[-1].strip(". ").lower()
    points = len(options) > 1 and last in ("none of the above", "none of these")
    return [*options[:-1], neither(*options[:-1]) if points else options[-1]]


def _doubted(reading: Reading, reason: str) -> Reading:
    if reading.form not in ("plain", "pointing"):
        return reading
    note = f"The options' capital words were not read as operators, as {reason}."
    return _noted(reading, f"{note} --syntax operators forces that reading.")


def _noted(reading: Reading, *notes: str) -> Reading:
    return replace(reading, notes=(*reading.notes, *notes))
