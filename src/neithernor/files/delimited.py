"""CSV and TSV, read so that a broken row costs only itself."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from neithernor.errors import RunError
from neithernor.files.grids import HEAD_ROWS, Expected, Header, Record, find_header, rows_of
from neithernor.files.layout import Format
from neithernor.files.rows import TOO_LONG, Row, Table
from neithernor.files.streams import Input, printable, undecoded
from neithernor.limits import MAX_ROW_CHARACTERS

# The reader needs some delimiter even where there is one column, and commas are text.
_ONE_COLUMN = "\x1f"
_BAD_QUOTE = (
    'a quote is not closed where its cell ends; close it, and write a quote in a cell as ""'
)


class _Dialect(NamedTuple):
    delimiter: str
    spaced: bool = False
    width: int = 0


def open_delimited(file: Input, format: Format, delimiter: str | None, expected: Expected) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), 3 * MAX_ROW_CHARACTERS))
    lines = _first_lines(file)
    found = []
    for candidate in _delimiters(format, delimiter):
        for dialect in (_Dialect(candidate), _Dialect(candidate, spaced=True)):
            head = list(islice(_records(file, lines, dialect), HEAD_ROWS))
            header = find_header(head, expected)
            if not (header and _spaced(head, header)):
                break
        if header:
            found.append((header, dialect, head))
    if not found:
        raise RunError(f"{file.name} is empty; give a file with a header and rows")
    header, dialect, head = max(found, key=lambda entry: entry[0].merit)
    if header.start and (top := head[header.start - 1]).error and top.texts == list(header.names):
        raise RunError(f"{file.name}, {top.place}: {top.error}")
    if len(header.names) == 1:
        dialect = _Dialect(_ONE_COLUMN)
    else:
        dialect = dialect._replace(width=len(header.names))

    def read() -> Iterator[Row]:
        records = islice(_records(file, file.lines(), dialect), header.start, None)
        return rows_of(file.name, header.names, records, dialect.delimiter)

    return Table(file.name, format, read, header.names)


def _delimiters(format: Format, given: str | None) -> str:
    if given is None:
        return ("\t,;|" if format == "tsv" else ",;\t|") + _ONE_COLUMN
    if given.lower() in ("tab", r"\t"):
        return "\t"
    if len(given) != 1 or given in '"\r\n':
        raise RunError(f"--delimiter {given!r} cannot separate cells; give one character, or tab")
    return given


def _first_lines(file: Input) -> list[str]:
    lines, size = [], 0
    for line in islice(file.lines(), 10 * HEAD_ROWS):
        # Excel's hint is no row, and the header tells the same.
        lines.append("\n" if re.fullmatch(r'"?sep=.?"?\s*', line) else line)
        if (size := size + len(line)) > MAX_ROW_CHARACTERS:
            break
    return lines


def _spaced(head: list[Record], header: Header) -> bool:
    """Whether the header, or the first row if there is none, has a space after each delimiter."""
    top = head[max(header.start - 1, 0)].texts
    return len(top) > 1 and all(cell.startswith(" ") for cell in top[1:] if cell) and any(top[1:])


class _Feed:
    """Hands lines to the CSV reader, and takes back those that a stray quote swallowed."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self.again: deque[str] = deque()
        self.start(alone=False)

    def start(self, alone: bool) -> None:
        self.taken: list[str] = []
        self.size = 0
        self._alone = alone

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        if self.taken and (self._alone or self.size > MAX_ROW_CHARACTERS):
            raise csv.Error
        line = self.again.popleft() if self.again else next(self._lines)
        self.taken.append(line)
        self.size += len(line)
        return line


def _records(file: Input, lines: Iterable[str], dialect: _Dialect) -> Iterator[Record]:
    feed = _Feed(lines)
    reader = csv.reader(
        feed, delimiter=dialect.delimiter, skipinitialspace=dialect.spaced, strict=True
    )
    number, read_twice = 1, 0
    while True:
        # Lines that were taken back twice get no third chance to join, which bounds the time.
        feed.start(alone=number < read_twice)
        retrying = bool(feed.again)
        error = None
        try:
            values = next(reader)
            if len(feed.taken) > 1 and _swallowed(feed.taken, len(values), dialect):
                raise csv.Error
        except StopIteration:
            return
        except csv.Error:
            if (mended := _mended(feed.taken, dialect)) is not None:
                values = mended
            else:
                if retrying and len(feed.taken) > HEAD_ROWS:
                    read_twice = number + len(feed.taken)
                feed.again.extendleft(reversed(feed.taken[1:]))
                del feed.taken[1:]
                values, error = _literally(feed.taken[0], dialect)
                if error and feed.size > MAX_ROW_CHARACTERS:
                    error = f"a quote is not closed, or {TOO_LONG}"
        text = "".join(feed.taken)
        if undecoded(text):
            values = [printable(value) for value in values]
        last = number + len(feed.taken) - 1
        place = f"line {number}" if last == number else f"line {number} to {last}"
        yield Record(place, values, file.fault(text) or error)
        number = last + 1


def _swallowed(lines: list[str], cells: int, dialect: _Dialect) -> bool:
    """Whether two stray quotes joined lines that are each a whole row.

    The lines of one cell can have a narrow table's few commas by chance, but not a wide one's.
    """
    whole = all(
        line.count(dialect.delimiter) + 1 == dialect.width for line in lines if line.strip()
    )
    return whole and (cells != dialect.width or dialect.width > 3)


def _mended(lines: list[str], dialect: _Dialect) -> list[str] | None:
    """The cells, if all that is wrong is spaces after a closing quote."""
    delimiter = dialect.delimiter
    text = "".join(lines)
    mended = re.sub(rf'(?<!")((?:"")*+") ++(?={re.escape(delimiter)}|\r?\n?\Z)', r"\1", text)
    if mended == text:
        return None
    try:
        return next(
            csv.reader([mended], delimiter=delimiter, skipinitialspace=dialect.spaced, strict=True)
        )
    except csv.Error:
        return None


def _literally(line: str, dialect: _Dialect) -> tuple[list[str], str | None]:
    """Tab-separated and one-column files often quote nothing, so paired quotes are text there."""
    values = line.rstrip("\r\n").split(dialect.delimiter)
    paired = all(value.count('"') % 2 == 0 for value in values)
    return values, None if paired and dialect.delimiter in ("\t", _ONE_COLUMN) else _BAD_QUOTE
