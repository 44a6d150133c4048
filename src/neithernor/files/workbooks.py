"""A sheet of an xlsx workbook."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL

from neithernor.errors import NeitherNorError, RunError
from neithernor.files.cells import SheetError, Typed, fold_name, listing
from neithernor.files.grids import HEAD_ROWS, Expected, GridRow, Header, find_header, grid_table
from neithernor.files.rows import TOO_LONG, Table, too_long
from neithernor.files.streams import Input
from neithernor.records.provenance import RECORD_KEY, stored_records

_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-F]|005F)_")
_NEVER_CALCULATED = 124519
"""The calculation id in the files of XlsxWriter, which saves 0 as the value of every formula."""


def open_workbook(file: Input, sheet: str | None, expected: Expected) -> Table:
    with _workbook(file) as book:
        title, header = _choose_sheet(file, book, sheet, expected)
        hidden = (one for one in book.worksheets if one.sheet_state != "visible")
        parts = (row for one in hidden if one.title == RECORD_KEY for _, row in _rows(one))
        stored = "".join(str(_value(cell)) for row in parts for cell in row[:1])

    def grid() -> Iterator[GridRow]:
        with _workbook(file) as book:
            yield from _records(file, book[title])

    table = grid_table(file.name, "xlsx", header, grid, delimiter=None)
    return replace(table, records=stored_records(stored))


@contextmanager
def _workbook(file: Input, values: bool = True) -> Iterator[Any]:
    # It warns of styles and extensions that it would lose in saving, which we never do.
    warnings.filterwarnings("ignore", module="openpyxl")
    with file.bytes() as stream:
        try:
            yield openpyxl.load_workbook(stream, read_only=True, data_only=values, keep_links=False)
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
        alike = [sheet for sheet in book.worksheets if fold_name(sheet.title) == fold_name(name)]
        sheets = [sheet for sheet in alike if sheet.title == name] or alike
        if not sheets:
            raise RunError(
                f"{file.name} has no sheet {name!r}; give --sheet one of {listing(book.sheetnames)}"
            )
    headers = {}
    for sheet in sheets:
        head = list(islice(_records(file, sheet), HEAD_ROWS))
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


def _records(file: Input, sheet: Any) -> Iterator[GridRow]:
    is_uncalculated = getattr(sheet.parent.calculation, "calcId", 0) == _NEVER_CALCULATED
    blank = (None, 0) if is_uncalculated else (None,)
    formulas = _formula_rows(file, sheet.title)  # read only as far as a blank cell needs it
    for number, cells in _rows(sheet):
        values = [_value(cell) for cell in cells]
        error = TOO_LONG if too_long(values) else None
        unsure = [
            c for c in cells if c.value in blank and c.data_type == "n" and c is not EMPTY_CELL
        ]
        written = next(row for at, row in formulas if at == number) if unsure else ()
        if unsaved := [c.coordinate for c in unsure if written[c.column - 1].data_type == "f"]:
            error = (
                f"the formula in {', '.join(unsaved)} has no saved value; open the workbook in a "
                "spreadsheet program, let it calculate, and save it"
            )
        yield GridRow(f"row {number}", values, error)


def _formula_rows(file: Input, title: str) -> Iterator[tuple[int, Any]]:
    with _workbook(file, values=False) as book:
        yield from _rows(book[title])


def _rows(sheet: Any) -> Iterator[tuple[int, Any]]:
    # Some programs write a wrong size, which would cut rows off.
    sheet.reset_dimensions()
    return enumerate(sheet.iter_rows(), 1)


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
