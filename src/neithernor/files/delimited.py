"""CSV and TSV. Valid rows are read as they stand, and a broken row costs only itself."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from statistics import mean
from typing import NamedTuple

from neithernor.errors import RunError, warn
from neithernor.files.grids import HEAD_ROWS, Expected, GridRow, find_header, grid_table
from neithernor.files.layout import Format
from neithernor.files.rows import Table
from neithernor.files.streams import Input, printable
from neithernor.limits import MAX_ROW_CHARACTERS

# The reader needs some delimiter even where there is one column, and commas are text.
_ONE_COLUMN = "\x1f"
_FENCE, _EXCEL_HINT = re.compile(r"```\w*\s*"), re.compile(r'"?sep=.?"?\s*')
_QUOTING = 'write a quote in a cell as "", and put the whole cell in quotes'
_JOINED = (
    f"a quote on the first and the last of these lines joins their rows into one; {_QUOTING}. "
    "If they really are one cell, save the table as .xlsx or .jsonl"
)
_NUMBER = re.compile(r'"?-?\d[\d.:/-]*"?')
# As in "yes, please", "paid $1,000" and "1,000 people".
_PUNCTUATION = re.compile(r"[,;|] |[ $£€]\d+,\d{3}\b|\d,\d{3} ")


class _Dialect(NamedTuple):
    delimiter: str
    spaced: bool = False
    """Whether a space follows each delimiter."""
    width: int = 0


def open_delimited(file: Input, format: Format, delimiter: str | None, expected: Expected) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), 3 * MAX_ROW_CHARACTERS))
    found = []
    for candidate in _delimiters(format, delimiter):
        for dialect in (_Dialect(candidate), _Dialect(candidate, spaced=True)):
            head = list(islice(_records(file, dialect), HEAD_ROWS))
            header = find_header(head, expected)
            # Spaces after the delimiter are no content if the header has one after each.
            names = head[max(header.start - 1, 0)].texts if header else []
            if {name[0] for name in names[1:] if name} != {" "}:
                break
        if header:
            found.append((header, dialect._replace(width=len(header.names))))
    if not found:
        raise RunError(f"{file.name} is empty; give a file with a header and rows")
    header, dialect = max(found, key=lambda entry: entry[0].rank)
    if dialect.width == 1:
        dialect = _Dialect(_ONE_COLUMN)
    return grid_table(file.name, format, header, lambda: _records(file, dialect), dialect.delimiter)


def _delimiters(format: Format, given: str | None) -> str:
    if given is None:
        return ("\t,;|" if format == "tsv" else ",;\t|") + _ONE_COLUMN
    if given.lower() in ("tab", r"\t"):
        return "\t"
    if len(given) != 1 or given in '"\r\n':
        raise RunError(f"--delimiter {given!r} cannot separate cells; give one character, or tab")
    return given


def _records(file: Input, dialect: _Dialect) -> Iterator[GridRow]:
    number, warned, fenced = 1, False, False
    for lines, cells in _rows(file.lines(), dialect):
        last = number + len(lines) - 1
        place = f"line {number} to {last}" if last > number else f"line {number}"
        text = "".join(lines)
        error = file.fault(text)
        if number == 1:
            fenced = bool(_FENCE.fullmatch(text))
        if (fenced and _FENCE.fullmatch(text)) or (number == 1 and _EXCEL_HINT.fullmatch(text)):
            cells = []
        elif cells is None:
            cells = text.rstrip("\r\n").split(dialect.delimiter)
            # Tab-separated and one-column files often quote nothing, so a quote is text there.
            if dialect.delimiter not in ("\t", _ONE_COLUMN):
                error = error or f"a quote is not closed where its cell ends; {_QUOTING}"
        elif _are_plainly_rows(lines, dialect):
            error = error or _JOINED
        elif not warned and _look_like_rows(lines, dialect):
            warned = True
            warn(f"{file.name}, {place}: quotes make these one row. If they are stray, {_QUOTING}")
        yield GridRow(place, list(map(printable, cells)) if error else cells, error)
        number += len(lines)


def _rows(lines: Iterator[str], dialect: _Dialect) -> Iterator[tuple[list[str], list[str] | None]]:
    """The lines of each row, and its cells unless its quotes are broken."""
    first = next(lines, None)
    while first is not None:
        taken: list[str] = []
        cells = _cells(_recorded(chain([first], lines), taken), dialect)
        if cells is None:  # People type spaces after a closing quote.
            padded = rf'(?<!")((?:"")*+") ++(?={re.escape(dialect.delimiter)}|\r?\n?\Z)'
            cells = _cells([re.sub(padded, r"\1", "".join(taken))], dialect)
        # A cell of a wide tab-separated file does not hold whole rows by chance.
        unquoted = dialect.delimiter == "\t" and dialect.width > 3
        stray = unquoted or (cells is not None and len(cells) != dialect.width)
        if cells is None or (stray and _look_like_rows(taken, dialect)):
            # Only the last line that a stray quote took can start a row of several lines.
            first = taken.pop() if len(taken) > 1 else next(lines, None)
            yield from (([line], _cells([line], dialect)) for line in taken)
        else:
            yield taken, cells
            first = next(lines, None)


def _recorded(lines: Iterable[str], taken: list[str]) -> Iterator[str]:
    """Yields lines up to a row's size limit, and appends each to `taken`."""
    size = 0
    for line in lines:
        taken.append(line)
        yield line
        if (size := size + len(line)) > MAX_ROW_CHARACTERS:
            return


def _cells(lines: Iterable[str], dialect: _Dialect) -> list[str] | None:
    delimiter, spaced, _ = dialect
    try:
        return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced, strict=True))
    except csv.Error:
        return None


def _look_like_rows(lines: list[str], dialect: _Dialect) -> bool:
    """Whether the lines of a quoted cell are really rows, which a stray quote has joined."""
    rows = [line.rstrip("\r\n").split(dialect.delimiter) for line in lines if line.strip()]
    width = dialect.width
    if min(len(rows), width) < 2 or any(len(row) < width or any(row[width:]) for row in rows):
        return False
    shapes = ({re.sub(r"\d+", "0", cell) for cell in column} for column in zip(*rows, strict=False))
    alike = any(len(shape) == 1 and re.search(r"\w", min(shape)) for shape in shapes)
    many = sum(bool(re.search(r"\w", cell)) for row in rows for cell in row) >= 12
    return alike or (many and len({bool(re.search(r"\d", row[0])) for row in rows}) == 1)


def _are_plainly_rows(lines: list[str], dialect: _Dialect) -> bool:
    """Whether the first and last line, and nearly all between, have the same kinds of cells.

    Two lines may have that by chance, so they must also pass `_look_like_rows`.
    """
    lines = [line for line in lines if line.strip()]
    if dialect.width < 2 or (len(lines) < 3 and not _look_like_rows(lines, dialect)):
        return False
    rows = [line.rstrip("\r\n").split(dialect.delimiter) for line in lines]

    def fits(row: list[str]) -> bool:
        if len(row) < dialect.width or any(row[dialect.width :]):
            return False
        pairs = [pair for pair in zip(row, rows[0], strict=False) if all(pair)]
        return all(bool(_NUMBER.fullmatch(a)) == bool(_NUMBER.fullmatch(b)) for a, b in pairs)

    commas = sum(dialect.delimiter in mark for mark in _PUNCTUATION.findall("".join(lines)))
    is_prose = not dialect.spaced and commas >= len(lines) // 2
    return fits(rows[0]) and fits(rows[-1]) and mean(map(fits, rows)) >= 0.8 and not is_prose
