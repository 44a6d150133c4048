"""Finds the references that version 1 of the labels file gave other keys than today's.

A key is a digest of a row's text or, if it has none, of all its cells. Version 1 split a RIS or
PubMed record into slightly different cells, so its keys can only be found by doing the same.
"""

from collections import Counter
from collections.abc import Sequence

from neithernor.files.cells import is_blank, text_of, tidy
from neithernor.files.references import TAGGED_LINE, TEXT_TAGS
from neithernor.files.rows import Row, Table
from neithernor.review.labels import History
from neithernor.review.rows import digest

# PubMed's tags whose lines were joined by a space. Those of any other were joined by "; ".
_SPACED_TAGS = (
    "ID PMID SO RF NI JC TA IS CY TT CA IP VI DP YR PG LID DA LR OWN STAT DCOM PUBM DEP PL JID SB "
    "PMC EDAT MHDA PST EA JT"
)


def migrated_keys(
    keys: list[str], rows: Sequence[Row], table: Table, text: Sequence[str], history: History
) -> list[str]:
    """Replaces each of `keys` by version 1's key for that row, where the file still uses it."""
    if table.format not in TAGGED_LINE or not history.opened:
        return keys
    is_version_1 = not history.opened.keys
    used = {action.row for action in history.actions}
    orphans = used.difference(keys)
    columns = [table.find(name) for name in text]
    turns: Counter[str] = Counter()
    migrated = []
    for key, row in zip(keys, rows, strict=True):
        content = _content(row, table.format, columns)
        old_key = digest(content, turns[content])
        turns[content] += 1
        is_lost = old_key in orphans and key not in used
        migrated.append(old_key if is_version_1 or is_lost else key)
    return migrated


def _content(row: Row, format: str, text_columns: Sequence[str]) -> str:
    cells = _cells(row, format)
    texts = [cells.get(name, row.cells.get(name)) for name in text_columns if not row.error]
    written = " ".join(tidy(text_of(cell)) for cell in texts if not is_blank(cell))
    return " ".join((written or " ".join(cells.values())).split())


def _cells(row: Row, format: str) -> dict[str, str]:
    tags: dict[str, list[str]] = {"TY": []}
    tag = "TY"
    for line in filter(str.strip, row.lines):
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
