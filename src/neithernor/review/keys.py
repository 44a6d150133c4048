"""The keys by which labels find their rows again, also after the table has changed.

A key is a digest of a row's text (or all its cells, if it has none) and of its turn among equals.
"""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count

from neithernor.errors import warn
from neithernor.files.cells import is_blank, text_of, tidy
from neithernor.files.references import TAGGED_LINE, TEXT_TAGS
from neithernor.files.rows import Row, Table
from neithernor.review.labels import History, Opened
from neithernor.tables.rows import TextRow, text_columns

# Version 1 joined the lines of these PubMed tags by a space, and any other tag's by "; ".
_SPACED_TAGS = (
    "ID PMID SO RF NI JC TA IS CY TT CA IP VI DP YR PG LID DA LR OWN STAT DCOM PUBM DEP PL JID SB "
    "PMC EDAT MHDA PST EA JT"
)


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


def opening(
    table: Table,
    text: Sequence[str],
    rows: Sequence[TextRow],
    history: History,
    rule: str,
    seed: int,
) -> Opened:
    """The event that opens a review of these rows. Its `keys` are in their order."""
    keys = _keys(rows, history.opened)
    if history.opened and table.format in TAGGED_LINE:
        judged = text_columns(table, text)
        contents = [_version_1_content(one.row, table.format, judged) for one in rows]
        keys = _migrated(keys, contents, history)
    columns = tuple({name: None for row in rows for name in row.row.cells if name.isprintable()})
    return Opened(
        table=digest(sorted(keys)),
        rule=rule,
        seed=history.opened.seed if history.opened else seed,
        columns=columns,
        keys={key: _fingerprint(row, columns) for key, row in zip(keys, rows, strict=True)},
    )


def _fingerprint(row: TextRow, columns: Sequence[str]) -> str:
    cells = (text_of(row.row.cells.get(column)) for column in columns)
    return digest([" ".join(text.split()) for text in (row.written, *cells)])


def _keys(rows: Sequence[TextRow], before: Opened | None) -> list[str]:
    """Gives each row its key. An unchanged row keeps its old one; others get the first free one."""
    stored, columns = (before.keys, before.columns) if before else ({}, ())
    by_fingerprint = defaultdict(list)
    for key, fingerprint in reversed(stored.items()):
        by_fingerprint[fingerprint].append(key)
    candidates = (by_fingerprint[_fingerprint(row, columns)] for row in rows)
    kept = [keys.pop() if keys else None for keys in candidates]
    taken, turns = set(kept), defaultdict[str, "count[int]"](count)

    def free_key(content: str) -> str:
        return next(key for turn in turns[content] if (key := digest(content, turn)) not in taken)

    contents = list(map(_content, rows))
    keys = [key or free_key(content) for key, content in zip(kept, contents, strict=True)]
    copies, guessed = Counter(contents), stored.keys() - taken
    if any(key in guessed and copies[one] > 1 for key, one in zip(keys, contents, strict=True)):
        warn("rows with the same text have changed, so their labels go by their order. Check them")
    return keys


def _content(row: TextRow) -> str:
    # Stored labels know a PubMed record with no text by its tags, of which `doi` is none.
    is_pubmed = row.row.lines and "PMID" in row.row.cells
    cells = [cell for name, cell in row.row.cells.items() if name != "doi" or not is_pubmed]
    return " ".join((row.written or " ".join(map(text_of, cells))).split())


def _migrated(keys: list[str], old_contents: list[str], history: History) -> list[str]:
    """Gives references the keys of version 1, where the file of labels still goes by those."""
    is_version_1 = history.opened and not history.opened.keys
    used = {action.row for action in history.actions}
    orphans = used.difference(keys)
    turns = defaultdict[str, "count[int]"](count)
    old_keys = (digest(content, next(turns[content])) for content in old_contents)
    return [
        old if is_version_1 or (old in orphans and key not in used) else key
        for old, key in zip(old_keys, keys, strict=True)
    ]


def _version_1_content(row: Row, format: str, judged: Sequence[str]) -> str:
    cells = _version_1_cells(row, format)
    texts = [cells.get(name, row.cells.get(name)) for name in judged if not row.error]
    written = " ".join(tidy(text_of(cell)) for cell in texts if not is_blank(cell))
    return " ".join((written or " ".join(cells.values())).split())


def _version_1_cells(row: Row, format: str) -> dict[str, str]:
    """Version 1 split a RIS or PubMed record into other cells, and read its preamble into them."""
    tags: dict[str, list[str]] = {"TY": []}
    tag = "TY"
    for line in filter(str.strip, [*row.preamble, *row.lines]):
        if found := TAGGED_LINE[format].match(line):
            tag = found[1]
            tags.setdefault(tag, []).extend(filter(None, [line[6:].strip()]))
        elif format == "nbib" and tag in ("MH", "AD") and tags[tag]:
            tags[tag][-1] += line
        else:
            tags[tag].append(line.strip())
    cells = {}
    for name, sources in TEXT_TAGS.items():
        source = next((tag for tag in sources if tags.get(tag)), sources[0])
        value = " ".join(tags.pop(source, ()))
        # An empty TI or AB hid the text that T1 or N2 held.
        cells[name] = "" if format == "ris" and sources[0] in tags else value
    cells["year"] = text_of(row.cells["year"])
    spaced = _SPACED_TAGS.split() if format == "nbib" else ()
    return cells | {tag: (" " if tag in spaced else "; ").join(tags[tag]) for tag in tags}
