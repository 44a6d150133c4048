"""The types of value: how each is found in a text, matched with a model's reply, and parsed."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from packaging.version import Version

from neithernor.quantities.amounts import Amount, Incomparable, unit_in
from neithernor.quantities.dates import Moment
from neithernor.quantities.mentions import (
    FAR,
    Mention,
    amount_in,
    dates_in,
    gives_date,
    gives_number,
    moments_in,
    numbers_in,
)
from neithernor.quantities.numbers import amounts_of
from neithernor.records.claim import ValueQuestion, ValueType

Reading = Amount | Moment | Version | bool | str
_EACH = r" (?:each|apiece|per)\b"


class Readings(NamedTuple):
    """What a cell or a quote may mean: one thing, or two if it is ambiguous."""

    options: tuple[Reading, ...]
    doubt: str = ""
    """The ambiguity, in words. Cells of one row with the same doubt are resolved the same way."""

    @classmethod
    def of(cls, options: Mapping[str, Reading], convention: str | None, doubt: str) -> "Readings":
        """The option under that convention, if there is one. Otherwise all of them."""
        if convention and convention in options:
            return cls((options[convention],))
        return cls(tuple(dict.fromkeys(options.values())), doubt)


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
    """Parses a value's quotes. None if there are none, or one cannot be parsed."""
    if not quotes:
        return None
    if question.type == "text":
        return Value("; ".join(quotes), tuple(quotes))
    try:
        return PARSED_TYPES[question.type].parse(question, quotes, text, name)
    except Incomparable:  # such as an age in kilograms
        return None


def unit_of(question: ValueQuestion, name: str) -> str | None:
    """The unit of a value's plain numbers: "How many days …?", "… in kg?", "How old …?"."""
    asked = re.findall(r"(?i)(?:how many|number of|\bin) (?:\w+ing |business )?(\w+)", question.ask)
    is_age = re.search(r"(?i)\bhow old\b|\bage\b", question.ask)
    return unit_in(" ".join(asked)) or unit_in(name) or ("years" if is_age else None)


def _dates(question: ValueQuestion, quotes: Sequence[str], text: str, name: str) -> Value | None:
    """Parses dates. The text's other dates may show whether the day or the month comes first."""
    options = [moments_in(words) for words in quotes]
    if not all(options):
        return None
    first = _shown_convention([moments_in(one.words) for one in dates_in(text)])
    doubt = "the text does not show whether the day or the month comes first"
    occurrences = tuple(Readings.of(ways, first, doubt) for ways in options)
    cells = (
        " or ".join(one.iso for one in found.options if isinstance(one, Moment))
        for found in occurrences
    )
    return Value("; ".join(cells), tuple(quotes), occurrences)


def _numbers(question: ValueQuestion, quotes: Sequence[str], text: str, name: str) -> Value | None:
    """Parses numbers, with a decimal point unless the text's others show only a comma."""
    decimal_sign = _shown_convention([amounts_of(one.words) for one in numbers_in(text)]) or "."
    unit, amounts = unit_of(question, name), []
    for words in quotes:
        if not (amount := amount_in(words, decimal_sign)):
            return None
        if question.several and re.search(re.escape(words) + _EACH, text):
            amount = replace(amount, high=FAR)  # It may count any number of times.
        # With no unit to go by, 25 kg is 25. But 7 months are not 7 of what 7 years are.
        amounts.append(amount.counted_in(unit or (None if amount.is_span else amount.unit)))
    numbers = [_cell_number(amount) for amount in amounts]
    cells = (words if n is None else f"{n:.15g}" for words, n in zip(quotes, numbers, strict=True))
    cell = "; ".join(cells) if question.several or len(quotes) > 1 else numbers[0]
    return Value(cell, tuple(quotes), tuple(Readings((amount,)) for amount in amounts))


def _shown_convention(mentions: Sequence[Mapping[str, Reading]]) -> str | None:
    """The convention of the mentions that can be read only one way, if they agree."""
    shown = {next(iter(ways)) for ways in mentions if len(ways) == 1}
    return shown.pop() if len(shown) == 1 else None


def _cell_number(amount: Amount) -> float | None:
    """The amount in the question's unit, and a span with none in days. None for a range."""
    if amount.low != amount.high or abs(amount.low) > FAR:
        return None
    converted = amount.to(amount.plain_unit or (amount.unit and "days"))
    return float((converted.low + converted.high) / 2)


class ParsedType(NamedTuple):
    """A type of value other than text."""

    mentions: Callable[[str], list[Mention]]
    """Finds its occurrences in a text."""
    fits: Callable[[str, str], bool]
    """Takes a reply and a mention, and tells whether they give the same value."""
    meaning: Callable[[str], Hashable]
    """Equal for two mentions of the same value."""
    parse: Callable[[ValueQuestion, Sequence[str], str, str], Value | None]
    """Takes the question, the quotes, the whole text and the value's name."""


PARSED_TYPES: dict[ValueType, ParsedType] = {
    "number": ParsedType(numbers_in, gives_number, amount_in, _numbers),
    "date": ParsedType(
        dates_in, gives_date, lambda words: frozenset(moments_in(words).values()), _dates
    ),
}
