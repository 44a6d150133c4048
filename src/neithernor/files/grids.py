"""From the raw rows of a CSV file or a sheet to a table: finding the header below any titles."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import mode
from typing import NamedTuple

from neithernor.errors import RunError
from neithernor.files.cells import is_empty, text_of
from neithernor.files.layout import Format
from neithernor.files.rows import Row, Table, distinct

HEAD_ROWS = 50


class GridRow(NamedTuple):
    place: str
    values: Sequence[object]
    error: str | None = None

    @property
    def extent(self) -> int:
        """The number of cells up to the last filled one."""
        count = len(self.values)
        while count and is_empty(self.values[count - 1]):
            count -= 1
        return count

    @property
    def texts(self) -> list[str]:
        return [text_of(value) for value in self.values]


@dataclass(frozen=True)
class Expected:
    """What the caller knows about the columns, used to tell the header from titles."""

    matches: Callable[[Sequence[str]], int]
    """How many of a row's cells are names that it looks for."""
    headerless: Callable[[Sequence[str]], Sequence[str] | None] = lambda cells: None
    """The names to use, if a file that starts with this row has no header."""


class Header(NamedTuple):
    names: tuple[str, ...]
    start: int
    """How many records come before the data."""
    matches: int
    error: str | None = None

    @property
    def rank(self) -> tuple[int, int, int]:
        """Higher for more of the wanted names, then for an earlier row, then for more cells."""
        return self.matches, -self.start if self.matches else 0, len(self.names)


def find_header(head: Sequence[GridRow], expected: Expected) -> Header | None:
    filled = [index for index, record in enumerate(head) if record.extent]
    if not filled:
        return None
    matches = {index: expected.matches(head[index].texts) for index in filled}
    best = max(filled, key=matches.__getitem__)
    # One matching cell below full rows is more likely data that happens to spell the name.
    if matches[best] > 1 or (matches[best] and _below_titles(head, best)):
        return _header(head, best, matches[best])

    usual = mode(head[index].extent for index in reversed(filled))
    for index in filled:
        if names := expected.headerless(head[index].texts[: head[index].extent]):
            return Header(tuple(names), index, 1)
        if head[index].extent >= usual:
            break
    # A lone cell above lines with commas is the header of one column, unless set apart.
    set_apart = not head[index - 1].extent or len(head[filled[0]].values) > 1
    if not (set_apart and _below_titles(head, index)):
        index = filled[0]
    return _header(head, index, 0)


def _header(head: Sequence[GridRow], index: int, matches: int) -> Header:
    top = head[index]
    return Header(tuple(top.texts), index + 1, matches, top.error and f"{top.place}: {top.error}")


def _below_titles(head: Sequence[GridRow], index: int) -> bool:
    def cells(record: GridRow) -> int:
        return sum(not is_empty(value) for value in record.values)

    narrower = all(cells(record) < max(cells(head[index]), 2) for record in head[:index])
    return narrower or not head[index - 1].extent


def grid_table(
    name: str,
    format: Format,
    header: Header,
    grid: Callable[[], Iterable[GridRow]],
    delimiter: str | None,
) -> Table:
    """The rows below the header. A sheet has no `delimiter`, and its rows may end early."""
    if header.error:
        raise RunError(f"{name}, {header.error}")
    columns, named = distinct(header.names), GridRow("", header.names).extent
    width = len(columns)

    def read() -> Iterator[Row]:
        for record in _without_blanks(islice(grid(), header.start, None), width):
            values, error = list(record.values), record.error
            absent: tuple[str, ...] = ()
            if len(values) > width and record.extent > width:
                remedy = (
                    f"quote cells that hold {delimiter!r}" if delimiter else "name every column"
                )
                error = error or f"{record.extent} cells under {width} column names; {remedy}"
                values[width - 1] = (delimiter or "\t").join(record.texts[width - 1 :])
            elif delimiter and not error and 0 < len(values) < named:
                error = f"only {len(values)} of {named} cells; add the missing ones, even if empty"
                absent = columns[len(values) : named]
            values += ["" if delimiter else None] * (width - len(values))
            cells = dict(zip(columns, values, strict=False))
            yield Row(f"{name}, {record.place}", cells, error, absent)

    return Table(name, format, read, header.names)


def _without_blanks(records: Iterable[GridRow], width: int) -> Iterator[GridRow]:
    """In a table of one column, a blank above the last row is a row whose cell is empty."""
    blanks: list[GridRow] = []
    for record in records:
        if record.error or record.extent or (width == 1 and record.values == [""]):
            yield from blanks
            blanks.clear()
            yield record
        elif width == 1:
            blanks.append(record)
