"""A number with its unit. It is a range where it is not known exactly, as "a month" is in days."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from fractions import Fraction
from functools import lru_cache

from dateutil.relativedelta import relativedelta

DAY = 86_400
UNITS: dict[str, tuple[str, str, int | Fraction]] = {
    "seconds": ("seconds?|secs?", "time", 1),
    "minutes": ("minutes?|mins?", "time", 60),
    "hours": ("hours?|hrs?|h", "time", 3_600),
    "days": ("days?|nights?", "time", DAY),
    "weeks": ("weeks?|wks?", "time", 7 * DAY),
    "fortnights": ("fortnights?", "time", 14 * DAY),
    "months": ("months?|mos?", "calendar", 1),
    "years": (r"years?|yrs?|y[./]?o|y", "calendar", 12),
    "decades": ("decades?", "calendar", 120),
    "g": ("grams?|g", "mass", 1),
    "kg": ("kilograms?|kilos?|kgs?", "mass", 1_000),
    "lb": ("lbs?", "mass", Fraction("453.59237")),
    "mm": ("millimet(?:re|er)s?|mm", "length", 1),
    "cm": ("centimet(?:re|er)s?|cm", "length", 10),
    "m": ("met(?:re|er)s?|m", "length", 1_000),
    "km": ("kilomet(?:re|er)s?|km", "length", 1_000_000),
    "inches": ("inch(?:es)?", "length", Fraction("25.4")),
    "feet": ("feet|foot|ft", "length", Fraction("304.8")),
    "miles": ("miles?", "length", 1_609_344),
}
"""By name: its spellings, what it measures, and its size."""
_DOLLARS = ("USD", "CAD", "AUD")
_MEAN_MONTH = Fraction(1_461 * DAY, 48)
_MONTH_STARTS = [datetime(2000 + month // 12, month % 12 + 1, 1) for month in range(48)]


class Incomparable(Exception):
    """A comparison cannot be decided. The message is the cause, in words."""


def unit_named(word: str) -> str | None:
    spelled = (name for name, unit in UNITS.items() if re.fullmatch(unit[0], word.lower()))
    return next(spelled, None)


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


def measure_of(unit: str | None) -> str | None:
    return UNITS[unit][1] if unit else None


@dataclass(frozen=True)
class Amount:
    low: Fraction
    high: Fraction
    unit: str | None = None
    plain_unit: str | None = None
    """The unit of a plain number beside it: the 18 of `age >= 18` is in years."""
    since: datetime | None = None
    """Where a span between two dates starts, which tells how long its months are."""
    is_percent: bool = False
    currency: str = ""
    """A code such as `EUR`, or `$` for any dollar. A plain number has none, and meets any."""

    @classmethod
    def of(cls, number: Fraction | int, unit: str | None = None) -> "Amount":
        return cls(Fraction(number), Fraction(number), unit)

    @property
    def is_span(self) -> bool:
        return measure_of(self.unit) in ("time", "calendar")

    def scaled(self, factor: Fraction | int) -> "Amount":
        low, high = sorted((self.low * factor, self.high * factor))
        return replace(self, low=low, high=high)

    def counted_in(self, unit: str | None) -> "Amount":
        """Sets the unit of plain numbers, this one included, as a name or a question gives it."""
        return replace(self, unit=self.unit or unit, plain_unit=unit) if unit else self

    def to(self, unit: str | None, since: datetime | None = None) -> "Amount":
        if self.unit is None or unit is None or self.unit == unit:
            return replace(self, unit=unit)
        (_, ours, our_size), (_, theirs, their_size) = UNITS[self.unit], UNITS[unit]
        low, high = self.low * our_size, self.high * our_size
        if (ours, theirs) == ("calendar", "time"):
            low, high = _days_in(low, since)[0] * DAY, _days_in(high, since)[1] * DAY
        elif (ours, theirs) == ("time", "calendar"):
            low, high = low / _MEAN_MONTH, high / _MEAN_MONTH
        elif ours != theirs:
            raise Incomparable(f"{self.unit} cannot be compared with {unit}")
        return replace(self, low=low / their_size, high=high / their_size, unit=unit)

    def __add__(self, other: "Amount") -> "Amount":
        ours, theirs = self._with_unit_from(other), other._with_unit_from(self)
        unit = theirs.unit if measure_of(ours.unit) == "calendar" else ours.unit
        since = self.since or other.since
        ours, theirs = ours.to(unit, since), theirs.to(unit, since)
        plain_unit = self.plain_unit or other.plain_unit
        low, high = ours.low + theirs.low, ours.high + theirs.high
        return Amount(low, high, unit, plain_unit, since, currency=self._shared_currency(other))

    def __mul__(self, other: "Amount") -> "Amount":
        """`nights * rate` is a plain number, and `2 * 30 days` a span."""
        ours, theirs = (one.to(one.plain_unit or one.unit) for one in (self, other))
        if ours.unit and theirs.unit and not (ours.plain_unit and theirs.plain_unit):
            raise Incomparable(f"{ours.unit} cannot be multiplied by {theirs.unit}")
        ends = [a * b for a in (ours.low, ours.high) for b in (theirs.low, theirs.high)]
        measured = ours if ours.unit else theirs
        currency = self.currency or other.currency
        return Amount(min(ends), max(ends), measured.unit, measured.plain_unit, currency=currency)

    def inverse(self) -> "Amount":
        if self.unit and not self.plain_unit:
            raise Incomparable(f"a number cannot be divided by {self.unit}")
        plain = self.to(self.plain_unit)
        if plain.low <= 0 <= plain.high:
            raise Incomparable("it divides by zero")
        return Amount(1 / plain.high, 1 / plain.low)

    def orders(self, other: "Amount") -> set[int]:
        """Every possible result of comparing it with the other: -1 below, 0 equal, 1 above."""
        self._shared_currency(other)
        if self.unit == other.unit:
            low, high = self.low - other.high, self.high - other.low
        else:
            # Months that are taken away must be as long as those that follow the start.
            since = self.since or other.since
            ours, theirs = (
                one.to("days", since) if since and one.unit else one for one in (self, other)
            )
            difference = ours + theirs.scaled(-1)
            low, high = difference.low, difference.high
        return orders_between(low < 0, low <= 0 <= high, high > 0)

    def _shared_currency(self, other: "Amount") -> str:
        vaguer, clearer = sorted((self.currency, other.currency))
        if vaguer in ("", clearer) or (vaguer == "$" and clearer in _DOLLARS):
            return clearer
        raise Incomparable(f"{self.currency} cannot be compared with {other.currency}")

    def _with_unit_from(self, other: "Amount") -> "Amount":
        """A plain number takes its unit from the amount that it meets."""
        if self.unit or not other.unit:
            return self
        if other.plain_unit or self.low == self.high == 0:
            return replace(self, unit=other.plain_unit or other.unit)
        raise Incomparable(
            f"a plain number meets one in {other.unit}. Give the unit in the rule, as in "
            "`30 days`, and in the column's name or the value's question"
        )


def orders_between(below: bool, equal: bool, above: bool) -> set[int]:
    return {order for order, may_be in ((-1, below), (0, equal), (1, above)) if may_be}


@lru_cache(maxsize=1_000)
def _days_in(months: Fraction, since: datetime | None) -> tuple[Fraction, Fraction]:
    """The fewest and the most days that so many months can have."""
    leap_cycles, rest = divmod(months, 48)
    whole, part = divmod(rest, 1)
    starts = [since] if since and since.year < 9_990 else _MONTH_STARTS
    lengths = [(start + relativedelta(months=whole) - start).days for start in starts]
    days = 1_461 * leap_cycles
    return days + min(lengths) + 28 * part, days + max(lengths) + 31 * part
