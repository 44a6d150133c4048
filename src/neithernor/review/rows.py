"""Reads a review's rows, and says which are the same: as each other, or as in an earlier run."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count, islice

from neithernor.errors import RunError, counted, warn
from neithernor.files.cells import fold_name, fold_text, listing, text_of
from neithernor.files.rows import Table
from neithernor.review.labels import Opened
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


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


def fingerprint(row: TextRow, columns: Sequence[str]) -> str:
    cells = (text_of(row.row.cells.get(column)) for column in columns)
    return digest([" ".join(text.split()) for text in (row.written, *cells)])


def row_keys(rows: Sequence[TextRow], before: Opened | None) -> list[str]:
    """A row whose cells have not changed keeps its key. Any other goes by its text and its turn."""
    stored = defaultdict(list)
    for key, cells in reversed(before.keys.items()) if before else ():
        stored[cells].append(key)
    candidates = (stored[fingerprint(row, before.columns if before else ())] for row in rows)
    kept = [keys.pop() if keys else None for keys in candidates]
    taken, turns = set(kept), defaultdict[str, "count[int]"](count)

    def free_key(content: str) -> str:
        return next(key for turn in turns[content] if (key := digest(content, turn)) not in taken)

    contents = list(map(_content, rows))
    keys = [key or free_key(content) for key, content in zip(kept, contents, strict=True)]
    copies, guessed = (
        Counter(contents),
        (set(keys) - taken).intersection(before.keys if before else ()),
    )
    if any(key in guessed and copies[one] > 1 for key, one in zip(keys, contents, strict=True)):
        warn("rows with the same text have changed, so their labels go by their order. Check them")
    return keys


def _content(row: TextRow) -> str:
    # Stored labels know a PubMed record with no text by its tags, of which `doi` is none.
    is_pubmed = row.row.lines and "PMID" in row.row.cells
    cells = [cell for name, cell in row.row.cells.items() if name != "doi" or not is_pubmed]
    return " ".join((row.written or " ".join(map(text_of, cells))).split())
