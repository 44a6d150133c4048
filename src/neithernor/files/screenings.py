"""Finding `screen`'s columns in a saved table, which may since have been reordered or added to."""

import math
from dataclasses import replace
from itertools import pairwise

from neithernor.errors import RowError, RunError
from neithernor.files.cells import is_empty, listing, quote, text_of
from neithernor.files.rows import Table
from neithernor.records.columns import ScreenColumns


def find_screenings(table: Table) -> list[ScreenColumns]:
    """The columns that `screen` added to the table, as one set for each prefix."""
    error = ScreenColumns("", (), ()).error()
    prefixes = [name.removesuffix(error) for name in table.columns if name.endswith(error)]
    free, found = list(table.columns), []
    # The longest first, or `v2.decision` would pass for the decision of a rule named v2.
    for prefix in sorted(prefixes, key=len, reverse=True):
        if columns := _screening(table, prefix, free):
            found.append(columns)
            free = [name for name in free if name not in columns.types]
    return found[::-1]


def choose_screening(table: Table, found: list[ScreenColumns], prefix: str | None) -> ScreenColumns:
    matching = [one for one in found if prefix in (None, one.prefix)]
    if len(matching) != 1:
        raise RunError(
            f"{table.name} was screened with the prefixes "
            f"{listing([one.prefix for one in found])}. Choose one with --prefix"
        )
    return matching[0]


def saved_probability(cell: object) -> float | None:
    if is_empty(cell):
        return None
    if not 0 <= (chance := _number(cell)) <= 1:
        raise RowError(f"{quote(cell)} is no probability; write a number from 0 to 1")
    return chance


def _screening(table: Table, prefix: str, free: list[str]) -> ScreenColumns | None:
    own = ScreenColumns(prefix, (), ())
    # A table may have had an `outcome` of its own. Ours stands before the probability.
    with_outcome = replace(own, has_outcome=True)
    pair = with_outcome.decision(""), own.probability("")
    if pair[0] in free and (own.decision("") not in free or pair in pairwise(free)):
        own = with_outcome
    names = [name.removeprefix(prefix) for name in free if name.startswith(prefix)]
    stems = dict.fromkeys(name.rpartition(".")[0] for name in names)
    rules = tuple(
        rule
        for rule in stems
        if {own.decision(rule), own.probability(rule), own.decided_by(rule)}.issubset(free)
    )
    if not rules or own.error() not in free:
        return None
    own = replace(own, rules=rules, has_judged_by=own.judged_by() in free)
    own = replace(own, has_quotes=all(own.quotes(rule) in free for rule in rules))
    own = replace(own, has_missing=all(own.missing(rule) in free for rule in rules))
    taken = own.types
    atoms = tuple(_atoms(table, own, [name for name in names if own.atom(name) not in taken]))
    return replace(own, atoms=atoms)


def _atoms(table: Table, own: ScreenColumns, names: list[str]) -> list[str]:
    """The columns of probabilities that stand among `screen`'s own.

    Once columns have been moved, one of 0 and 1 alone is more likely a user's labels.
    """
    places = [table.columns.index(name) for name in own.types]
    among = table.columns[min(places) : max(places)]
    atoms = [name for name in names if own.atom(name) in among]
    scored = set(atoms if places == sorted(places) else ())
    for row in table:
        cells = {name: row.cells.get(own.atom(name)) for name in atoms}
        atoms = [name for name, cell in cells.items() if is_empty(cell) or 0 <= _number(cell) <= 1]
        scored.update(name for name in atoms if 0 < _number(cells[name]) < 1)
    return [name for name in atoms if name in scored]


def _number(cell: object) -> float:
    try:
        return float(cell if isinstance(cell, float) else text_of(cell).replace(",", "."))
    except ValueError:
        return math.nan
