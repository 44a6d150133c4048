"""Reads bibliographic records: RIS, and PubMed's MEDLINE format (.nbib)."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import rispy

from neithernor.errors import RunError
from neithernor.files.cells import Repeated
from neithernor.files.layout import Format
from neithernor.files.markup import without_markup
from neithernor.files.rows import Row, Table
from neithernor.files.streams import Input, printable

OWN_NOTE = "neithernor: "
"""Opens the note that holds the columns that we add, as `name: value; name: value`."""

TAGGED_LINE = {
    "ris": re.compile(r"([A-Z][A-Z0-9])  -(.*)"),
    "nbib": re.compile(r"(?=.{4}-)([A-Z][A-Z0-9]+) *-(.*)"),
}
# Tags without any of these, such as the search that Ovid writes between records, are no record.
_RECORD_TAGS = {"TY", "PMID", "TI", "T1", "AB", "N2", "AU", "A1"}
TEXT_TAGS = {"title": ("TI", "T1", "BTI"), "abstract": ("AB", "N2")}
_DATE_TAGS = {"ris": ("PY", "Y1", "DA"), "nbib": ("DP",)}
_COLUMNS = {
    # rispy calls LB `label`, but it holds a reference manager's own marks.
    "ris": rispy.TAG_KEY_MAPPING | {"PY": "PY", "LB": "LB"},
    "nbib": {"FAU": "authors", "JT": "journal_name", "LA": "language", "OT": "keywords"},
}

Tags = dict[str, list[str]]


class _Record(NamedTuple):
    line_number: int
    lines: list[str]
    preamble: list[str]


def open_references(file: Input, format: Format) -> Table:
    def read() -> Iterator[Row]:
        return (_row(file, format, record) for record in _records(file, format))

    if not next(read(), None):
        raise RunError(f"{file.name} has no {format} records; name its real format with --format")
    return Table(file.name, format, read)


def _records(file: Input, format: Format) -> Iterator[_Record]:
    lines: list[str] = []
    preamble: list[str] = []
    seen: set[str] = set()
    first = 0
    for number, line in enumerate(_tidy_lines(file), 1):
        tag = found[1] if (found := TAGGED_LINE[format].match(line)) else None
        if tag in ("TY", "PMID") and tag in seen:
            yield _Record(first, [*lines, "ER  - "] if format == "ris" else lines, preamble)
            lines, preamble, seen = [], [], set()
        if not lines:
            first = number
        lines.append(line)
        if tag:
            seen.add(tag)
        is_record = not seen.isdisjoint(_RECORD_TAGS)
        if tag == "ER" and is_record:
            yield _Record(first, lines, preamble)
        if tag == "ER":
            lines, preamble, seen = [], [], set()
        elif not (tag or is_record):
            if seen or preamble:
                preamble += lines
            lines, seen = [], set()
    if not seen.isdisjoint(_RECORD_TAGS):
        yield _Record(first, lines, preamble)


def _tidy_lines(file: Input) -> Iterator[str]:
    """Pasted text has fewer spaces after a tag, or other spaces and dashes."""
    fewest_spaces = 2
    for line in file.lines():
        line = line.strip("\ufeff\r\n")
        if line.startswith("TY - "):
            fewest_spaces = 1
        yield re.sub(rf"^([A-Z][A-Z0-9])\s{{{fewest_spaces},2}}[-–—](?=\s|$)", r"\1  -", line)


def _row(file: Input, format: Format, record: _Record) -> Row:
    error = file.fault("\n".join(record.lines))
    lines = [printable(line) for line in record.lines]
    if format == "ris" and not lines[-1].startswith("ER  -"):
        error = error or "the last record has no ER line; check that the file is whole"
        lines.append("ER  - ")
    tags = _tags(lines, format)
    cells: dict[str, object] = {}
    for name, sources in TEXT_TAGS.items():
        source = next((tag for tag in sources if tags.get(tag)), sources[0])
        cells[name] = " ".join(tags.pop(source, ()))
    dates = " ".join(date for tag in _DATE_TAGS[format] for date in tags.get(tag, ()))
    cells["year"] = year[0] if (year := re.search(r"\d{4}", dates)) else ""
    own_columns = _take_own_notes(tags)
    for tag, values in tags.items():
        separator = " " if format == "nbib" and tag in ("IS", "LID") else "; "
        cell = Repeated.of(values, separator) if len(values) > 1 else "".join(values)
        cells.setdefault(_COLUMNS[format].get(tag, tag), cell)
    for identifier in (*tags.get("LID", ()), *tags.get("AID", ())):
        if identifier.endswith("[doi]"):
            cells.setdefault("doi", identifier.removesuffix("[doi]").strip())
    for name, value in own_columns.items():
        cells.setdefault(name, value)
    origin = f"{file.name}, line {record.line_number}"
    return Row(origin, cells, error, lines=lines, preamble=record.preamble)


def _tags(lines: list[str], format: Format) -> Tags:
    """The values of each tag. MEDLINE wraps long ones, and EndNote gives each a bare line."""
    tags: Tags = {}
    values: list[str] = []
    for line in lines:
        if found := TAGGED_LINE[format].match(line):
            values = tags.setdefault(found[1], [])
            line = found[2]
        if not line.strip():
            continue
        if format == "nbib" and values and not found:
            values[-1] += f" {line.strip()}"
        else:
            values.append(line.strip())
    tags.pop("ER", None)
    return tags


def _take_own_notes(tags: Tags) -> dict[str, str]:
    """Removes the notes that we wrote from `tags`, and returns the columns that they hold."""
    columns = {}
    for note in list(tags.get("N1", ())):
        # Zotero exports a note as HTML.
        if (text := without_markup(note)).startswith(OWN_NOTE):
            tags["N1"].remove(note)
            for field in re.split("; (?=[^;]*: )", text.removeprefix(OWN_NOTE)):
                name, _, value = field.partition(": ")
                columns[name] = value
    if columns and not tags["N1"]:
        del tags["N1"]
    return columns
