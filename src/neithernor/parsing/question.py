"""Chooses how a question is read."""

from dataclasses import replace

from neithernor.errors import RowError
from neithernor.logic.formula import Atom, Formula
from neithernor.parsing.operators import has_operator, parse_formula
from neithernor.parsing.reading import Reading, Syntax
from neithernor.records.question import Question


def read_question(question: Question, syntax: Syntax = "auto") -> Reading:
    """Turns each option into a formula, and says what the model should see beside its atoms."""
    stem, choices = question.question, question.choices
    if question.formulas is not None:
        reading = Reading("formulas", _parse_each(question.formulas, "formula"), stem)
    elif syntax == "operators" or (syntax == "auto" and any(map(has_operator, choices))):
        reading = Reading("operators", _parse_each(choices, "option"), stem)
    else:
        reading = Reading("plain", tuple(Atom(choice.strip()) for choice in choices), stem)
    return replace(reading, constraints=_parse_each(question.constraints, "constraint"))


def _parse_each(texts: tuple[str, ...], kind: str) -> tuple[Formula, ...]:
    formulas = []
    for number, text in enumerate(texts, 1):
        try:
            formulas.append(parse_formula(text))
        except RowError as error:
            raise RowError(f"{kind} {number}: {error}") from error
    return tuple(formulas)
