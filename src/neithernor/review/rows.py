"""Reads a review's rows, and finds the duplicates among them."""

import re
from collections.abc import Sequence
from itertools import islice

from neithernor.errors import RunError, counted, warn
from neithernor.files.cells import fold_name, fold_text, listing, text_of
from neithernor.files.rows import Table
from neithernor.tables.rows import TextRow, text_rows

MOST_ROWS = 100_000
_DOI = re.compile(r"10\.\d+/\S+")


def read_rows(table: Table, text: Sequence[str]) -> list[TextRow]:
    rows = list(islice(text_rows(table, text), MOST_ROWS + 1))
    if len(rows) > MOST_ROWS:
        raise RunError(f"a review holds at most {MOST_ROWS:,} rows. Narrow the table with `screen`")
    if not any(row.text for row in rows):
        raise RunError(f"{table.name} has no text in {listing(text)}. Check --text")
    if broken := [f"{row.row.origin}: {row.error}" for row in rows if row.error]:
        warn(
            f"{counted(len(broken), 'row')} cannot be read, and will come last. "
            f"The first is {broken[0]}"
        )
    return rows


def duplicate_groups(table: Table, rows: Sequence[TextRow], facts: Sequence[object]) -> list[int]:
    """For each row, the number of the first with the same text, or the same DOI and title.

    `facts` is what else the rule reads of each row, which must be the same too.
    """
    doi_column = next((name for name in table.columns if fold_name(name) == "doi"), "")
    first: dict[object, int] = {}
    groups = []
    for number, (row, fact) in enumerate(zip(rows, facts, strict=True)):
        identities: list[object] = [(fact, fold_text(row.text))] if row.text else []
        doi = _DOI.search(text_of(row.row.cells.get(doi_column)).lower())
        if doi and row.text and (title := re.sub(r"\W", "", fold_text(row.parts[0]))):
            identities.append((fact, doi[0], title))
        groups.append(next((first[one] for one in identities if one in first), number))
        first.update((one, groups[-1]) for one in identities if one not in first)
    return groups
