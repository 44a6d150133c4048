"""Whether some row could give several comparisons the statuses that are asked of them.

Comparisons of one subject with constants cut its values into intervals, in each of which they all
keep their status. So it is enough to try each constant and a value on either side of it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from fractions import Fraction
from typing import NamedTuple

from packaging.version import Version

from neithernor.comparisons.comparison import MIRRORED, Comparison, Link
from neithernor.comparisons.expressions import Constant, Expression, Name, Operation, names_in
from neithernor.quantities.amounts import Amount, Incomparable
from neithernor.quantities.dates import TICK, Moment
from neithernor.records.value_types import Reading

_STEPS = (0, 1, -1, Fraction(1, 2), Fraction(1, 10**12), Fraction(-1, 10**12))


class _Subject(NamedTuple):
    text: str
    """A name, or an expression such as `returned - bought`."""
    kind: type
    unit: str | None = None
    is_percent: bool = False


class _Demand(NamedTuple):
    comparison: Comparison
    tests: list[tuple[Link, Reading]]
    """Each link, with the constant that it compares the subject with."""
    status: bool


def satisfiable(statuses: Sequence[tuple[Comparison, bool]]) -> dict[str, object] | None:
    """Example values that give each comparison its status, or None if there are provably none.

    A key is a name, or an expression such as `a + b`. Where it cannot tell, examples are left out.
    A cell is taken to hold one value.
    """
    demands: dict[_Subject, list[_Demand]] = defaultdict(list)
    is_missing: dict[tuple[str, bool], bool] = {}
    for comparison, wanted in statuses:
        status = wanted != comparison.is_negated
        solved = [_solved(link) for link in comparison.links]
        if not solved:
            key = _text(comparison.subject), comparison.takes_stand_ins
            if is_missing.setdefault(key, status) != status:
                return None
        elif len({subject for subject, _ in solved}) == 1:
            demands[solved[0][0]].append(_Demand(comparison, [test for _, test in solved], status))
        elif status == comparison.needs_all:  # Then every link has that status by itself.
            for subject, test in solved:
                demands[subject].append(_Demand(comparison, [test], status))
    examples: dict[str, object] = {name: None for (name, _), holds in is_missing.items() if holds}
    ways_read = Counter(subject.text for subject in demands)
    for subject, own in demands.items():
        may_be = False
        for candidate in _candidates(subject, own):
            results = {_meets(candidate, demand) for demand in own}
            may_be |= False not in results
            if results == {True}:
                if ways_read[subject.text] == 1:
                    examples[subject.text] = _example(candidate, subject.unit, subject.is_percent)
                break
        if not may_be:
            return None
    return examples


def _solved(link: Link) -> tuple[_Subject, tuple[Link, Reading]]:
    """The link as a test of a subject against a constant: `2 * b < a + 4` tests `a - 2 * b`."""
    names = names_in(link.left, link.right)
    is_percent = any(name.meets_percent for name in names)
    if isinstance(link.right, Constant) and not isinstance(link.right.reading, Amount):
        return _Subject(_text(link.left), type(link.right.reading)), (link, link.right.reading)
    # A link that cannot be solved is taken whole, as a subject that is true or false.
    subject = _Subject(f"{_text(link.left)} {link.sign} {_text(link.right)}", bool)
    whole = subject, (replace(link, sign="=="), True)
    if link.sign == "contains":
        return whole
    terms: dict[str, Fraction] = defaultdict(Fraction)
    constants: list[Amount] = []
    for part, factor in (*_terms(link.left, Fraction(1)), *_terms(link.right, Fraction(-1))):
        if isinstance(part, Constant) and isinstance(part.reading, Amount):
            constants.append(part.reading.scaled(factor))
        else:
            terms[_text(part)] += factor
    terms = {text: factor for text, factor in sorted(terms.items()) if factor}
    unit = names[0].unit if names and list(terms) == [names[0].name] else None
    try:
        first = next(iter(terms.values()))
        constant = sum((one.counted_in(unit) for one in constants), Amount.of(0)).scaled(-1 / first)
    except (StopIteration, Incomparable):
        return whole
    parts = (_term(text, factor / first) for text, factor in terms.items())
    subject = _Subject(" ".join(parts).removeprefix("+ "), Amount, unit, is_percent)
    sign = MIRRORED.get(link.sign, link.sign) if first < 0 else link.sign
    return subject, (replace(link, sign=sign), constant)


def _terms(part: Expression, factor: Fraction) -> list[tuple[Expression, Fraction]]:
    """A linear expression's parts with their coefficients. A part that is not linear is whole."""
    if isinstance(part, Operation) and part.symbol in "+-*/":
        left, right = part.operands
        if part.symbol in "+-":
            return _terms(left, factor) + _terms(right, -factor if part.symbol == "-" else factor)
        if by := _number(right):
            return _terms(left, factor * by if part.symbol == "*" else factor / by)
        if (by := _number(left)) and part.symbol == "*":
            return _terms(right, factor * by)
    return [(part, factor)]


def _number(part: Expression) -> Fraction | None:
    reading = part.reading if isinstance(part, Constant) else None
    return reading.low if isinstance(reading, Amount) and not reading.unit else None


def _term(text: str, factor: Fraction) -> str:
    times = "" if abs(factor) == 1 else f"{abs(factor)} * "
    return f"{'-' if factor < 0 else '+'} {times}{text}"


def _text(part: Expression) -> str:
    if isinstance(part, Name):
        return part.name
    if isinstance(part, Constant):
        return str(_example(part.reading))
    operands = list(map(_text, part.operands))
    if part.symbol in "+-*/":
        return f"({operands[0]} {part.symbol} {operands[1]})"
    return f"{part.symbol}({', '.join(operands)})"


def _candidates(subject: _Subject, demands: Sequence[_Demand]) -> Iterator[Reading]:
    """A value in every interval between the constants, with the plainest first."""
    constants = [constant for demand in demands for _, constant in demand.tests]
    if subject.kind is bool:
        yield from (True, False)
    for step in _STEPS:
        for amount in (one for one in constants if isinstance(one, Amount)):
            number = amount.low + (Fraction(step, 100) if subject.is_percent else step)
            yield Amount.of(number, amount.unit).counted_in(subject.unit)
    for one in constants:
        if isinstance(one, Moment):
            for gap in (timedelta(0), timedelta(days=1), TICK):
                yield from (Moment(time, time) for time in (one.first - gap, one.last + gap))
        elif isinstance(one, Version):
            yield from (one, Version("0.dev0"), Version(f"{one.public}+later"))
        elif isinstance(one, str):
            yield one
    if subject.kind is str:
        tests = (test for demand in demands if demand.status for test in demand.tests)
        parts = [str(text) for link, text in tests if link.sign == "contains"]
        # The control character makes a text that equals no constant, or is the next after one.
        yield from (" ".join([*parts, "other"]), "\x01".join([*parts, "0"]), "0")
        yield from (f"{text}\x01" for text in constants)


def _meets(candidate: Reading, demand: _Demand) -> bool | None:
    with suppress(Incomparable):
        holds = demand.comparison.combine(link.holds(candidate, one) for link, one in demand.tests)
        return None if holds is None else holds == demand.status
    return None


def _example(reading: Reading, unit: str | None = None, is_percent: bool = False) -> object:
    """A value as a user would write it in a cell whose plain numbers are in that unit."""
    if isinstance(reading, Moment):
        return reading.iso.removesuffix("T00:00:00").removesuffix("T23:59:59.999999")
    if not isinstance(reading, Amount):
        return str(reading) if isinstance(reading, Version) else reading
    number = reading.low * 100 if is_percent else reading.low
    plain = int(number) if number.denominator == 1 else float(number)
    if is_percent:
        return f"{plain}%"
    return plain if reading.unit == unit else f"{plain} {reading.unit}"
