"""A value that was read from a text: its quotes, parsed as a number, a date or text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from neithernor.comparisons.conventions import Readings, settled
from neithernor.quantities.amounts import Amount, Incomparable, measure_of, unit_named
from neithernor.quantities.dates import Moment
from neithernor.quantities.mentions import FAR, amount_in, dates_in, moments_in, numbers_in
from neithernor.quantities.numbers import amounts_of
from neithernor.records.values import ValueQuestion

_EACH = r" (?:each|apiece|per)\b"


@dataclass(frozen=True)
class Value:
    cell: float | str | None
    """For the output's column. Text where the question takes several. None for a lone number that
    is only bounded, as in "over 65"."""
    quotes: tuple[str, ...]
    """The text's own words."""
    occurrences: tuple[Readings, ...] = ()
    """Each quote of a number or a date, parsed."""


def parse_value(
    question: ValueQuestion, quotes: Sequence[str], text: str, name: str = ""
) -> Value | None:
    """None if there is no quote, or one cannot be parsed. The value's `name` may give its unit."""
    if not quotes:
        return None
    if question.type == "text":
        return Value("; ".join(quotes), tuple(quotes))
    if question.type == "date":
        return _dates(quotes, text)
    try:
        return _numbers(question, quotes, text, unit_of(question, name))
    except Incomparable:  # such as an age in kilograms
        return None


def unit_of(question: ValueQuestion, name: str) -> str | None:
    """The unit of a value's plain numbers: "How many days …?", "… in kg?", "How old …?"."""
    asked = re.findall(r"(?i)(?:how many|number of|\bin) (?:\w+ing |business )?(\w+)", question.ask)
    is_age = re.search(r"(?i)\bhow old\b|\bage\b", question.ask)
    return unit_in(" ".join(asked)) or unit_in(name) or ("years" if is_age else None)


def unit_in(name: str) -> str | None:
    """The unit that a name gives its numbers, as `days_open`, `weight (kg)` and `age` do."""
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", name)).lower()
    # "Hours per week" are hours, and "sales in 30 days" are no days.
    words = re.sub(r"\b(?:per|\d+) \w+", "", words)
    for word in words.split():
        unit = unit_named(word) if len(word) > 1 else None
        if unit and (word == unit or measure_of(unit) in ("mass", "length")):
            return unit
    return "years" if "age" in words.split() else None


def _dates(quotes: Sequence[str], text: str) -> Value | None:
    """The text's other dates may show whether it puts the day or the month first."""
    options = [moments_in(words) for words in quotes]
    if not all(options):
        return None
    shown = {
        first for one in dates_in(text) if len(ways := moments_in(one.words)) == 1 for first in ways
    }
    first = shown.pop() if len(shown) == 1 else None
    doubt = "the text does not show whether the day or the month comes first"
    occurrences = tuple(settled(ways, first, doubt) for ways in options)
    cells = (
        " or ".join(one.iso for one in found.options if isinstance(one, Moment))
        for found in occurrences
    )
    return Value("; ".join(cells), tuple(quotes), occurrences)


def _numbers(
    question: ValueQuestion, quotes: Sequence[str], text: str, unit: str | None
) -> Value | None:
    """A text is taken to have a decimal point, unless its other numbers show only a comma."""
    shown = {
        sign for one in numbers_in(text) if len(ways := amounts_of(one.words)) == 1 for sign in ways
    }
    amounts = []
    for words in quotes:
        if not (amount := amount_in(words, "," if shown == {","} else ".")):
            return None
        if question.several and re.search(re.escape(words) + _EACH, text):
            amount = replace(amount, high=FAR)  # It may count any number of times.
        # With no unit to go by, 25 kg is 25. But 7 months are not 7 of what 7 years are.
        is_span = measure_of(amount.unit) in ("time", "calendar")
        amounts.append(amount.counted_in(unit or (None if is_span else amount.unit)))
    numbers = [_shown(amount) for amount in amounts]
    cells = (words if n is None else f"{n:.15g}" for words, n in zip(quotes, numbers, strict=True))
    cell = "; ".join(cells) if question.several or len(quotes) > 1 else numbers[0]
    return Value(cell, tuple(quotes), tuple(Readings((amount,)) for amount in amounts))


def _shown(amount: Amount) -> float | None:
    """In the question's unit, and a span with none in days."""
    if amount.low != amount.high or abs(amount.low) > FAR:
        return None
    converted = amount.to(amount.plain_unit or (amount.unit and "days"))
    return float((converted.low + converted.high) / 2)
