"""A sheet of an xlsx workbook."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import openpyxl

from neithernor.errors import NeitherNorError, RunError
from neithernor.files.cells import SheetError, Typed, fold_name, listing
from neithernor.files.grids import HEAD_ROWS, Expected, Header, Record, find_header, rows_of
from neithernor.files.rows import TOO_LONG, Row, Table, too_long
from neithernor.files.streams import Input

_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-F]|005F)_")


def open_workbook(file: Input, sheet: str | None, expected: Expected) -> Table:
    with _workbook(file) as book:
        title, header = _choose_sheet(file, book, sheet, expected)

    def read() -> Iterator[Row]:
        with _workbook(file) as book:
            records = islice(_records(book[title]), header.start, None)
            yield from rows_of(file.name, header.names, records, delimiter=None)

    return Table(file.name, "xlsx", read, header.names)


@contextmanager
def _workbook(file: Input) -> Iterator[Any]:
    # It warns of styles and extensions that it would lose in saving, which we never do.
    warnings.filterwarnings("ignore", module="openpyxl")
    with file.bytes() as stream:
        try:
            yield openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        except NeitherNorError:
            raise
        except Exception as error:  # A damaged archive surfaces as almost any exception.
            raise RunError(
                f"{file.name} is no readable xlsx workbook ({error}); save it again as .xlsx "
                "with no password, or name its real format with --format"
            ) from None


def _choose_sheet(
    file: Input, book: Any, name: str | None, expected: Expected
) -> tuple[str, Header]:
    if name is None:
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    else:
        sheets = [sheet for sheet in book.worksheets if sheet.title == name] or [
            sheet for sheet in book.worksheets if fold_name(sheet.title) == fold_name(name)
        ]
        if not sheets:
            raise RunError(
                f"{file.name} has no sheet {name!r}; give --sheet one of {listing(book.sheetnames)}"
            )
    headers = {}
    for sheet in sheets:
        head = list(islice(_records(sheet), HEAD_ROWS))
        if header := find_header(head, expected):
            width = max(record.extent for record in head[max(header.start - 1, 0) :])
            headers[sheet.title] = header._replace(names=(header.names + ("",) * width)[:width])
    if not headers:
        raise RunError(f"{file.name} is empty; give a sheet with a header and rows")
    most = max(header.matches for header in headers.values())
    titles = [title for title, header in headers.items() if header.matches == most]
    if most and len(titles) > 1:
        raise RunError(
            f"{file.name} has several such tables; give --sheet one of {listing(titles)}"
        )
    return titles[0], headers[titles[0]]


def _records(sheet: Any) -> Iterator[Record]:
    # Some programs write a wrong size, which would cut rows off.
    sheet.reset_dimensions()
    for number, cells in enumerate(sheet.iter_rows(), 1):
        values = [_value(cell) for cell in cells]
        yield Record(f"row {number}", values, TOO_LONG if too_long(values) else None)


def _value(cell: Any) -> object:
    value = cell.value
    if cell.data_type == "e":
        return SheetError(value)
    if isinstance(value, str):
        return _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), value)
    if type(value) not in (int, float):
        return value
    if shown := re.fullmatch(r"0(?:\.(0+))?(%?)", cell.number_format):
        number = value * 100 if shown[2] else value
        rounded = f"{number:.{len(shown[1] or '')}f}"
        spelling = rounded if float(rounded) == float(f"{number:.15g}") else f"{number:.15g}"
        if shown[1] or shown[2]:
            return Typed.of(spelling + shown[2], value)
    elif re.fullmatch("00+", cell.number_format) and isinstance(value, int):
        return str(value).zfill(len(cell.number_format))
    return int(value) if value % 1 == 0 and abs(value) < 2**53 else value
