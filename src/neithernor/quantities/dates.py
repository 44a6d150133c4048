"""Reads dates and times, and orders, shifts and subtracts them."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone, tzinfo
from fractions import Fraction
from functools import lru_cache

from dateutil import parser
from dateutil.relativedelta import relativedelta

from neithernor.quantities.amounts import DAY, Amount, Incomparable, measure_of, orders_between
from neithernor.quantities.numbers import LONGEST

YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 3, 1, 1, 1)
_LENGTHS = relativedelta(years=1), relativedelta(months=1), relativedelta(days=1)
TICK = timedelta(microseconds=1)
# CST, IST, BST and the like each name several zones, so they are read as no zone.
_ZONE_HOURS = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "EST": -5, "EDT": -4, "WET": 0}
_ZONE_HOURS |= {"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11}
_FARTHEST_ZONE = timedelta(hours=14)


@dataclass(frozen=True)
class Moment:
    """Some time from `first` to `last`: a year, a month, a day or one instant."""

    first: datetime
    last: datetime
    is_period: bool = False
    """Whether every time within it equals it, as for a date that a rule names."""

    @property
    def iso(self) -> str:
        days = (self.last - self.first).days
        if self.first == self.last:
            return self.first.isoformat()
        year, month, day = self.first.date().isoformat().split("-")
        if days > 31:
            return year
        return f"{year}-{month}" if days else f"{year}-{month}-{day}"

    def orders(self, other: "Moment") -> set[int]:
        """Every possible result of comparing it with the other: -1 before, 0 same, 1 after."""
        if self.is_period and not other.is_period:
            return {-order for order in other.orders(self)}
        if not other.is_period:
            return self.since(other).orders(Amount.of(0))
        first, last = self._comparable_ends(other)
        start, end = other._comparable_ends(self)
        return orders_between(first < start, first <= end and start <= last, last > end)

    def since(self, other: "Moment") -> Amount:
        """The days since the other. Times of day count only if both have one."""
        (first, last), (start, end) = self._comparable_ends(other), other._comparable_ends(self)
        if self.first == self.last and other.first == other.last:
            low, high = (Fraction(gap // TICK, DAY * 10**6) for gap in (first - end, last - start))
        else:
            low = Fraction((first.date() - end.date()).days)
            high = Fraction((last.date() - start.date()).days)
        return Amount(low, high, "days", "days", since=start)

    def shifted(self, span: Amount) -> "Moment":
        if measure_of(span.unit) == "calendar" and span.low == span.high:
            months = span.to("months").low
            if months.denominator == 1:
                step = relativedelta(months=int(months))
                return replace(self, first=self.first + step, last=self.last + step)
        days = span.to("days", self.first)
        first, last = (
            self.first + timedelta(float(days.low)),
            self.last + timedelta(float(days.high)),
        )
        return replace(self, first=first, last=last)

    def _comparable_ends(self, other: "Moment") -> tuple[datetime, datetime]:
        """Its `first` and `last`, without their zone if only one of the two moments has one."""
        if bool(self.first.tzinfo) == bool(other.first.tzinfo):
            return self.first, self.last
        first, last = self.first.replace(tzinfo=None), self.last.replace(tzinfo=None)
        has_lost_zone = not self.first.tzinfo and first == last and not self.is_period
        if has_lost_zone and abs(first - other.first.replace(tzinfo=None)) <= _FARTHEST_ZONE:
            raise Incomparable("a time with no clear zone meets one with a zone. Add it, as +01:00")
        return first, last


@lru_cache(maxsize=10_000)
def moments_of(text: str, zone: tzinfo | None = None) -> dict[str, Moment]:
    """What the text means with the `day` first and with the `month` first, as far as it allows.

    Empty without a year of four digits. `zone` is for a time that names none.
    """
    if len(text) > LONGEST or not YEAR.search(text):
        return {}
    # JavaScript writes "GMT+0500 (its name)", of which dateutil would turn the sign round.
    text = re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)| \([A-Za-z ]+\)$", "", text.strip())
    in_figures = re.match(r"(?:[A-Za-z]+,? )?(\d\d?)[-/. ]+(\d\d?)[-/. ]+\d{4}", text)
    if not in_figures:
        moment = _parsed(text, False, zone)
        return dict.fromkeys(("day", "month"), moment) if moment else {}
    months = {"day": int(in_figures[2]), "month": int(in_figures[1])}
    found = {order: _parsed(text, order == "day", zone) for order in months if months[order] <= 12}
    return {order: moment for order, moment in found.items() if moment}


def _parsed(text: str, day_first: bool, zone: tzinfo | None) -> Moment | None:
    """Parses twice, with different defaults. The fields that agree are those in the text."""

    def zone_of(name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None:
            return timezone(timedelta(seconds=offset))
        if name in _ZONE_HOURS:
            return timezone(timedelta(hours=_ZONE_HOURS[name]))
        return None if name else zone

    try:
        one, other = (
            parser.parse(text, default=default, dayfirst=day_first, tzinfos=zone_of)
            for default in _DEFAULTS
        )
    except (ValueError, OverflowError):
        return None
    given = [getattr(one, f) == getattr(other, f) for f in ("year", "month", "day", "hour")]
    if all(given):
        return Moment(one, one)
    if not given[0] or given[2] > given[1] or not 1000 <= one.year < 3000:
        return None
    first = one.replace(tzinfo=None)
    return Moment(first, first + _LENGTHS[given.index(False) - 1] - TICK)
