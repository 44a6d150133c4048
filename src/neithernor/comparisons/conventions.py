"""How a column writes its numbers and dates, settled once from all of its cells."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime, tzinfo
from fractions import Fraction
from typing import Literal

import numpy as np
from packaging.version import InvalidVersion, Version

from neithernor.errors import RowError
from neithernor.files.cells import Repeated, Typed, has_no_text, is_empty, quote, text_of, truth
from neithernor.files.rows import Row
from neithernor.quantities.amounts import Amount, Incomparable
from neithernor.quantities.dates import Moment, moments_of
from neithernor.quantities.numbers import amounts_of
from neithernor.records.value_types import Readings

Percent = Literal["fractions", "points"]
VERSION = re.compile(r"(?i)(?:v\d+|\d+\.\d+\.\d+)[\w.+-]{0,40}")
PERCENT = re.compile("(?i)%|percent|pct")
_COMPACT_DATE = re.compile(
    r"(?P<year>(?:19|20)\d\d)(?P<month>0[1-9]|1[0-2])(?P<day>[0-3]\d)?"
    r"|(?P<first_month>0?[1-9]|1[0-2])\.(?P<last_year>(?:19|20)\d\d)"
)


@dataclass(frozen=True)
class Convention:
    decimal_sign: str | None = None
    first_in_dates: str | None = None
    zone: tzinfo | None = None
    has_compact_dates: bool | None = False
    """Whether `20090315` and `12.2011` are dates. None where one cell is all there is to go by."""
    percent: Percent | None = None
    """How plain numbers stand for 25%: as 0.25, or as 25."""
    float_type: str | None = None
    """`float32` or `float64`, where its cells are stored as such."""
    kinds: frozenset[str] = frozenset()
    """Of its cells: `number`, `date`, `version` or `text`."""
    is_mostly_versions: bool = False
    """Whether at least as many of its cells are versions, such as `2.10.1`, as are numbers."""
    is_boolean: bool = False

    def read(self, cell: object, *, may_be_compact_date: bool) -> Readings:
        """Reads a cell as a number, a date, a version or else text."""
        if isinstance(cell, bool):
            return Readings((Amount.of(int(cell)),))
        text = text_of(cell).strip()
        if self.float_type == "float32" and isinstance(cell, float) and not cell.is_integer():
            text = str(np.float32(cell))
        if isinstance(cell, date):
            text = str(cell) if getattr(cell, "tzinfo", None) else text
        elif amounts := _amounts(cell, text):
            doubt = "its column does not show the decimal sign"
            numbers = Readings.of(amounts, self.decimal_sign, doubt)
            may_be_date = may_be_compact_date and self.has_compact_dates is not False
            if may_be_date and (day := _compact(text)):
                options = (day,) if self.has_compact_dates else (day, numbers.options[0])
                return Readings(options, "it may be a date or a number. Write dates as YYYY-MM-DD")
            return numbers
        if moments := moments_of(text, self.zone):
            doubt = "its column does not show whether the day or the month comes first"
            return Readings.of(moments, self.first_in_dates, doubt)
        if has_no_text(cell):
            raise Incomparable("it is empty")
        return Readings((version_of(text) if VERSION.fullmatch(text) else text,))


def version_of(text: str) -> Version:
    try:
        return Version(text[:100])
    except InvalidVersion:
        raise Incomparable(f"{quote(text)} is no version number") from None


def conventions_of(rows: Iterable[Row], columns: Iterable[str]) -> dict[str, Convention]:
    """Each column's convention, from one pass over the rows."""
    surveys = {column: _Survey() for column in columns}
    if not surveys:
        return {}
    for cells in (row.cells for row in rows if not row.error):
        for column, survey in surveys.items():
            cell = cells.get(column)
            for one in cell.values if isinstance(cell, Repeated) else [cell]:
                survey.add(one)
    return {column: survey.convention(column) for column, survey in surveys.items()}


@dataclass
class _Survey:
    """What a column's cells have shown so far."""

    seen: set[str] = field(default_factory=set)
    zones: set[tzinfo] = field(default_factory=set)
    compact_dates: int = 0
    numbers: int = 0
    versions: int = 0

    def add(self, cell: object) -> None:
        if is_empty(cell):
            return
        text = text_of(cell).strip()
        if "not boolean" not in self.seen:
            try:
                self.seen.add("empty" if truth(cell) is None else "boolean")
            except RowError:
                self.seen.add("not boolean")
        if amounts := _amounts(cell, text):
            self._add_number(cell, text, amounts)
        elif isinstance(cell, datetime) or re.fullmatch(r"\d{4}-\d\d-\d\d[T\d :.]*", text):
            self.seen.add("date")  # It shows no convention, so parsing it would waste time.
        elif moments := moments_of(text):
            self.seen.update(["date", *moments] if len(moments) == 1 else ["date"])
            if (zone := next(iter(moments.values())).first.tzinfo) and len(self.zones) < 2:
                self.zones.add(zone)
        elif VERSION.fullmatch(text):
            self.seen.add("version")
            self.versions += 1
        elif "text" not in self.seen and not has_no_text(cell):
            self.seen.add("text")

    def _add_number(self, cell: object, text: str, amounts: Mapping[str, Amount]) -> None:
        amount = next(iter(amounts.values()))
        self.seen.add("number")
        self.numbers += 1
        if isinstance(cell, str) and len(amounts) == 1:
            self.seen.update(amounts)
        if isinstance(cell, str) and re.fullmatch(r"[1-9]\d\d", text):
            self.seen.add("hundreds")
        if isinstance(cell, str) and "." in text:
            self.seen.add("points")
        if not amount.is_percent and amount.low not in (0, 1):
            self.seen.add("share" if 0 < amount.low < 1 else "no share")
        if isinstance(cell, float) and not isinstance(cell, Typed) and abs(cell) < 1e38:
            self.seen.add("float32" if float(np.float32(cell)) == cell else "float64")
        if _COMPACT_DATE.fullmatch(text):
            self.compact_dates += 1
        elif not re.fullmatch(r"(?:19|20)\d\d", text):
            self.seen.add("no date")

    def convention(self, column: str) -> Convention:
        seen = self.seen
        decimal_sign = self._only(".", ",")
        if not seen & {".", ",", "points"} and "hundreds" in seen:
            decimal_sign = "."  # Beside 950, the comma of 1,200 groups digits.
        has_shares = self._only("share", "no share") == "share"
        percent: Percent | None = None
        if has_shares != bool(PERCENT.search(column)):
            percent = "fractions" if has_shares else "points"
        return Convention(
            decimal_sign=decimal_sign,
            first_in_dates=self._only("day", "month"),
            zone=next(iter(self.zones)) if len(self.zones) == 1 else None,
            has_compact_dates="no date" not in seen and (self.compact_dates > 1 or None),
            percent=percent,
            float_type=max(seen & {"float32", "float64"}, default=None),
            kinds=frozenset(seen & {"number", "date", "version", "text"}),
            is_mostly_versions=self.versions >= max(self.numbers, 1),
            is_boolean=self._only("boolean", "not boolean") == "boolean",
        )

    def _only(self, *alternatives: str) -> str | None:
        shown = self.seen.intersection(alternatives)
        return shown.pop() if len(shown) == 1 else None


def _amounts(cell: object, text: str) -> Mapping[str, Amount]:
    """What a cell means under each decimal sign. One stored as a number has only the point."""
    if isinstance(cell, Typed) and text.endswith("%"):  # A sheet may show it rounded.
        return {".": replace(Amount.of(Fraction(repr(float(cell)))), is_percent=True)}
    amounts = amounts_of(text)
    return amounts if isinstance(cell, str) or "." not in amounts else {".": amounts["."]}


def _compact(text: str) -> Moment | None:
    if not (found := _COMPACT_DATE.fullmatch(text)):
        return None
    year, month = found["year"] or found["last_year"], found["month"] or found["first_month"]
    parts = filter(None, [year, month.zfill(2), found["day"]])
    return moments_of("-".join(parts)).get("day")
