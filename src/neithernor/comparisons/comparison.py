"""A comparison that is bound to its columns and values. It is true, false or unknown on a row."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from neithernor.comparisons.expressions import (
    Expression,
    Name,
    Operation,
    Scope,
    evaluate,
    names_in,
    orders,
)
from neithernor.comparisons.grammar import AGGREGATES
from neithernor.files.cells import fold_text, has_no_text, is_empty, quote
from neithernor.quantities.amounts import Incomparable
from neithernor.records.value_types import Reading, Value

Cells = Mapping[str, object]
Values = Mapping[str, Value | None]
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_ORDERS_ACCEPTED = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}


@dataclass(frozen=True)
class Link:
    """A comparison's subject, a sign and another side. The sign may also be `contains`."""

    left: Expression
    sign: str
    right: Expression

    def holds(self, left: Reading, right: Reading) -> bool | None:
        if isinstance(left, str) and isinstance(right, str):
            return self._holds_of_texts(left, right)
        found, accepted = orders(left, right), _ORDERS_ACCEPTED[self.sign]
        return True if found <= accepted else None if found & accepted else False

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
        return list(dict.fromkeys(one.name for one in self._names if not one.is_value))

    @cached_property
    def values(self) -> list[str]:
        return list(dict.fromkeys(one.name for one in self._names if one.is_value))

    @cached_property
    def several(self) -> list[str]:
        """The values that it aggregates, of which every occurrence must be read."""
        names = (name for side in self._sides for name in _aggregated(side))
        return list(dict.fromkeys(one.name for one in names if one.is_value))

    def __call__(self, cells: Cells, values: Values) -> bool | None:
        return self._decide(cells, values)[0]

    def unknown(self, cells: Cells, values: Values) -> dict[str, str]:
        """The columns and values that leave it unknown, each with the cause."""
        return self._decide(cells, values)[1]

    def combine(self, results: Iterable[bool | None]) -> bool | None:
        """The links' results as one, before any negation."""
        return _combined(results, decisive=not self.needs_all)

    @property
    def _sides(self) -> list[Expression]:
        return [self.subject, *(side for link in self.links for side in (link.left, link.right))]

    @property
    def _names(self) -> list[Name]:
        return [name for side in self._sides for name in names_in(side)]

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
        by_link = [self._for_each_item(link, scope) for link in self.links]
        items = max(map(len, by_link))
        by_item = zip(
            *(one if len(one) == items else [None] * items for one in by_link), strict=True
        )
        return _combined(map(self.combine, by_item), decisive=True)

    def _for_each_item(self, link: Link, scope: Scope) -> list[bool | None]:
        items: list[Reading] | None = None
        with _noting(link, scope):
            left = link.left
            items = left.readings(scope) if isinstance(left, Name) else [evaluate(left, scope)]
        results: list[bool | None] = [None] * (1 if items is None else len(items))
        with _noting(link, scope):
            right = evaluate(link.right, scope)
            for at, item in enumerate(items or ()):
                with _noting(link, scope):
                    results[at] = link.holds(item, right)
        return results


@contextmanager
def _noting(link: Link, scope: Scope) -> Iterator[None]:
    """Goes on after a fault. One that is no single name's is put down to all of the link's."""
    try:
        yield
    except (Incomparable, OverflowError, ValueError) as error:
        cause = str(error) if isinstance(error, Incomparable) else "a date is out of range"
        if cause not in scope.causes.values():
            for one in (*names_in(link.left), *names_in(link.right)):
                scope.causes.setdefault(one.name, cause)


def _combined(results: Iterable[bool | None], *, decisive: bool) -> bool | None:
    found = set(results)
    return decisive if decisive in found else None if None in found else not decisive


def _aggregated(expression: Expression) -> list[Name]:
    if not isinstance(expression, Operation):
        return []
    own = [one for one in expression.operands if isinstance(one, Name)]
    inner = [name for operand in expression.operands for name in _aggregated(operand)]
    return own + inner if expression.symbol in AGGREGATES else inner


def _natural(text: str) -> list[tuple[int, str]]:
    """A key by which `item 9` comes before `item 10`."""
    return [(len(part) if part.isdecimal() else 0, part) for part in re.split(r"(\d+)", text)]
