"""A comparison that is bound to its columns and values. It is true, false or unknown on a row."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import zip_longest
from typing import TypeVar

from neithernor.comparisons.expressions import (
    AGGREGATES,
    Expression,
    Name,
    Operation,
    Scope,
    evaluate,
    names_in,
    orders,
    parts_of,
)
from neithernor.files.cells import fold_text, has_no_text, is_empty, quote
from neithernor.quantities.amounts import Incomparable
from neithernor.records.value_types import Reading, Value

T = TypeVar("T")
Cells = Mapping[str, object]
Values = Mapping[str, Value | None]
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_NUMBER_OR_VERSION = (
    "its column holds both numbers and versions. Mend the cells such as 1.2.3, or write a version "
    "in the rule, as v2.10"
)
_ORDERS_ACCEPTED = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}


@dataclass(frozen=True)
class Link:
    """A comparison's subject, a sign and another side. The sign may also be `contains`."""

    left: Expression
    sign: str
    right: Expression
    as_versions: "Link | None" = None
    """The other way to read it, where a column of numbers has a few versions among them."""

    def results(self, scope: Scope) -> list[bool | None]:
        """Whether it holds of each item of the subject. None where that is unknown."""
        if not self.as_versions:
            return self._results(scope)
        merged = []
        for both in zip_longest(self._results(scope), self.as_versions.results(scope)):
            known = set(both) - {None}
            if len(known) > 1:
                scope.causes[names_in(self.left)[0].name] = _NUMBER_OR_VERSION
            merged.append(known.pop() if len(known) == 1 else None)
        return merged

    def _results(self, scope: Scope) -> list[bool | None]:
        left = self.left
        if isinstance(left, Name):
            items = self._attempt(partial(left.readings, scope), scope)
        else:
            items = self._attempt(lambda: [evaluate(left, scope)], scope)
        right = self._attempt(partial(evaluate, self.right, scope), scope)
        if items is None or right is None:
            return [None] * (1 if items is None else len(items))
        return [self._attempt(partial(self.holds, item, right), scope) for item in items]

    def _attempt(self, compute: Callable[[], T], scope: Scope) -> T | None:
        """Runs `compute`, or records why it failed in `scope.causes` and returns None."""
        try:
            return compute()
        except (Incomparable, OverflowError, ValueError) as error:
            cause = str(error) if isinstance(error, Incomparable) else "a date is out of range"
        if cause not in scope.causes.values():
            for one in names_in(self.left, self.right):
                scope.causes.setdefault(one.name, cause)
        return None

    def holds(self, left: Reading, right: Reading) -> bool | None:
        if isinstance(left, str) and isinstance(right, str):
            return self._holds_of_texts(left, right)
        found, accepted = orders(left, right), _ORDERS_ACCEPTED[self.sign]
        if found <= accepted:
            return True
        return None if found & accepted else False

    def _holds_of_texts(self, left: str, right: str) -> bool:
        ours, theirs = fold_text(left), fold_text(right)
        if ours != theirs and has_no_text(left):  # "NA" may be the very value asked for
            raise Incomparable("it is empty")
        if self.sign == "contains":
            return theirs in ours
        is_value = isinstance(self.left, Name) and self.left.is_value
        if is_value and ours != theirs and re.search(rf"(?<!\w){re.escape(theirs)}(?!\w)", ours):
            # "Perth, Scotland" is in Scotland, but "West Virginia" is not in Virginia.
            raise Incomparable(f"{quote(left)} only holds {quote(right)}. Try `contains`")
        first, second = _natural(ours), _natural(theirs)
        return (first > second) - (first < second) in _ORDERS_ACCEPTED[self.sign]


@dataclass(frozen=True)
class Comparison:
    subject: Expression
    """Where it is a cell with several values, the comparison holds if it holds of any."""
    links: tuple[Link, ...]
    """Empty for a test of whether the subject is missing."""
    needs_all: bool = True
    """Whether every link must hold, as in a range, or any, as for `IN`."""
    is_negated: bool = False
    takes_stand_ins: bool = False
    """Whether a cell such as `N/A` counts as missing."""

    @cached_property
    def columns(self) -> list[str]:
        return _distinct(self._parts, is_value=False)

    @cached_property
    def values(self) -> list[str]:
        return _distinct(self._parts, is_value=True)

    @cached_property
    def several(self) -> list[str]:
        """The values that it aggregates, of which every occurrence must be read."""
        calls = [one for one in self._parts if isinstance(one, Operation)]
        operands = [part for one in calls if one.symbol in AGGREGATES for part in one.operands]
        return _distinct(operands, is_value=True)

    def __call__(self, cells: Cells, values: Values) -> bool | None:
        return self._decide(cells, values)[0]

    def unknown(self, cells: Cells, values: Values) -> dict[str, str]:
        """The columns and values that leave it unknown, each with the cause."""
        return self._decide(cells, values)[1]

    def combine(self, results: Iterable[bool | None]) -> bool | None:
        """The links' results as one, before any negation."""
        return _combined(results, decisive=not self.needs_all)

    @property
    def _parts(self) -> Iterator[Expression]:
        return parts_of(self.subject, *(link.right for link in self.links))

    def _decide(self, cells: Cells, values: Values) -> tuple[bool | None, dict[str, str]]:
        """Tries every way to resolve the row's doubts. It is decided if they all agree."""
        results: set[bool] = set()
        doubts: dict[str, str] = {}
        pending: list[dict[str, int]] = [{}]
        while pending:
            given = pending.pop()
            scope = Scope(cells, values, dict(given))
            if (result := self._holds(scope) if self.links else self._is_missing(scope)) is None:
                rough = dict.fromkeys([*self.columns, *self.values], "it is too rough to tell")
                return None, scope.causes or rough
            results.add(result)
            doubts |= scope.doubts
            # Each doubt that was met for the first time has a second reading to try.
            met = list(scope.choices.items())
            pending += [dict(met[:at]) | {met[at][0]: 1} for at in range(len(given), len(met))]
        return (results.pop() != self.is_negated, {}) if len(results) == 1 else (None, doubts)

    def _is_missing(self, scope: Scope) -> bool | None:
        assert isinstance(self.subject, Name)
        name = self.subject.name
        if not self.subject.is_value:
            return (has_no_text if self.takes_stand_ins else is_empty)(scope.cells.get(name))
        if name in scope.values:
            return scope.values[name] is None
        scope.causes[name] = "it was not read"
        return None

    def _holds(self, scope: Scope) -> bool | None:
        by_item = zip_longest(*(link.results(scope) for link in self.links))
        return _combined(map(self.combine, by_item), decisive=True)


def _combined(results: Iterable[bool | None], *, decisive: bool) -> bool | None:
    """Three-valued OR if True is `decisive`, and AND if False is."""
    found = set(results)
    if decisive in found:
        return decisive
    return None if None in found else not decisive


def _distinct(parts: Iterable[Expression], *, is_value: bool) -> list[str]:
    names = (one.name for one in parts if isinstance(one, Name) and one.is_value == is_value)
    return list(dict.fromkeys(names))


def _natural(text: str) -> list[tuple[int, str]]:
    """A key by which `item 9` comes before `item 10`."""
    return [(len(part) if part.isdecimal() else 0, part) for part in re.split(r"(\d+)", text)]
