"""Checks and repairs options, so that each can be the only true one."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, reduce
from operator import and_

from neithernor.logic.formula import And, Formula, Operator, all_of, atoms_of

_MOST_ATOMS = 14
"""Beyond this, truth tables grow too long and the options are taken as they are."""


def ruling_out(option: Formula, others: Sequence[Formula]) -> Formula:
    parts = option.operands if isinstance(option, And) else (option,)
    return all_of(*parts, *(~other for other in others))


def narrowed(options: Sequence[Formula]) -> list[Formula]:
    """Makes each option exclude any other option that is a special case of it."""
    tables, result = _tables(options), list(options)
    for n, table in enumerate(tables):
        cases = [
            k for k, other in enumerate(tables) if other not in (0, table) and not other & ~table
        ]
        result[n] = ruling_out(options[n], [options[k] for k in cases])
    return result


def unchoosable(options: Sequence[Formula], constraints: Sequence[Formula] = ()) -> list[int]:
    """The options that no assignment makes the only true one."""
    tables = _tables(options, constraints)
    seen = shared = 0
    for table in tables:
        shared |= seen & table
        seen |= table
    return [index for index, table in enumerate(tables) if not table & ~shared]


def repeats(options: Sequence[Formula]) -> list[int]:
    """The options that mean the same as an earlier one."""
    meanings: Sequence[object] = _tables(options) or options
    first: dict[object, int] = {}
    return [n for n, meaning in enumerate(meanings) if first.setdefault(meaning, n) != n]


def _tables(options: Sequence[Formula], constraints: Sequence[Formula] = ()) -> list[int]:
    """Each option's truth table as the bits of a number, with forbidden assignments left out."""
    atoms = atoms_of([*options, *constraints])
    if len(atoms) > _MOST_ATOMS:
        return []
    everywhere = (1 << (1 << len(atoms))) - 1
    columns = dict(zip(atoms, _columns(len(atoms)), strict=True))

    def table(formula: Formula) -> int:
        if not isinstance(formula, Operator):
            return columns[formula.atoms[0]]
        by_count = {0: everywhere}
        # Equal inputs go in together, which keeps a long, repetitive formula cheap.
        for bits, times in Counter(map(table, formula.inputs)).items():
            before, by_count = by_count, {}
            for count, where in before.items():
                for total, part in ((count, where & ~bits), (count + times, where & bits)):
                    if part:
                        by_count[total] = by_count.get(total, 0) | part
        return sum(where for count, where in by_count.items() if formula.accepts(count))

    allowed = reduce(and_, map(table, constraints), everywhere)
    return [table(option) & allowed for option in options]


@cache
def _columns(size: int) -> tuple[int, ...]:
    rows = range(1 << size)
    return tuple(sum(1 << row for row in rows if row >> place & 1) for place in range(size))
