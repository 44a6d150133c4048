"""A table as an xlsx workbook in which no text is a formula."""

import datetime
import io
import tempfile
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from neithernor.errors import RunError
from neithernor.files.cells import Typed, quote, text_of
from neithernor.files.rows import Table
from neithernor.records.provenance import RECORD_KEY

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767
_RECORD_PART = 16_000
_STYLES = {"text": "@", "percent": "0.00%", "date": "yyyy-mm-dd", "time": "hh:mm:ss"}
_STYLES["moment"] = "yyyy-mm-dd hh:mm:ss"
_REMEDY = "write .csv, .jsonl or .parquet instead"


def write_workbook(
    stream: BinaryIO,
    scratch: Path | None,
    like: Table,
    added: Mapping[str, type],
    rows: Iterable[Mapping[str, object]],
    record: Callable[[], str],
) -> None:
    columns = (*like.columns, *added)
    if len(columns) > MAX_COLUMNS:
        raise RunError(f"a sheet holds at most {MAX_COLUMNS:,} columns; {_REMEDY}")
    for number, row in enumerate(like, 2):
        _check(number, row.cells, row.origin)

    header = dict(zip(columns, (*like.header, *added), strict=True))
    with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        book = xlsxwriter.Workbook(archive := _Archive(), options)
        sheet = book.add_worksheet()
        styles = {name: book.add_format({"num_format": shown}) for name, shown in _STYLES.items()}
        for index, cells in enumerate(chain([header], rows)):
            _check(index + 1, cells, f"row {index + 1} of the output")
            for position, column in enumerate(columns):
                _write(sheet, index, position, cells.get(column), styles)
        if text := record():
            hidden = book.add_worksheet(RECORD_KEY)
            hidden.hide()
            for index, start in enumerate(range(0, len(text), _RECORD_PART)):
                _write(hidden, index, 0, text[start : start + _RECORD_PART], styles)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
    stream.write(archive.getvalue())


class _Archive(io.BytesIO):
    def close(self) -> None:
        """After a failure, the abandoned zip file still writes its index when it is collected."""


def _check(number: int, cells: Mapping[str, object], origin: str) -> None:
    if number > MAX_ROWS:
        raise RunError(f"{origin}: a sheet holds at most {MAX_ROWS:,} rows; {_REMEDY}")
    for column, cell in cells.items():
        # Spreadsheets count in UTF-16, where an emoji takes two places.
        if len(text_of(cell).encode("utf-16-le", "replace")) > 2 * MAX_CELL_CHARACTERS:
            raise RunError(
                f"{origin}: {quote(column)} is longer than the {MAX_CELL_CHARACTERS:,} characters "
                f"that an xlsx cell holds; {_REMEDY}"
            )


def _write(sheet: Any, row: int, column: int, cell: object, styles: dict[str, Any]) -> None:
    """Whatever a spreadsheet cannot hold exactly, such as a 16-digit id, is written as text."""
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif isinstance(cell, int | float) and abs(cell) < 1e15:
        percent = isinstance(cell, Typed) and cell.spelling.endswith("%")
        sheet.write_number(row, column, cell, styles["percent"] if percent else None)
    elif isinstance(cell, datetime.time) and not cell.tzinfo:
        sheet.write_datetime(row, column, cell, styles["time"])
    elif isinstance(cell, datetime.date) and cell.year > 1900 and not getattr(cell, "tzinfo", None):
        timed = isinstance(cell, datetime.datetime) and cell.time() != datetime.time()
        sheet.write_datetime(row, column, cell, styles["moment" if timed else "date"])
    elif (text := text_of(cell)).startswith("<r>") and text.endswith("</r>"):
        # The library would copy such text into the sheet's XML as markup.
        sheet.write_rich_string(row, column, "<", "r", text[2:], styles["text"])
    elif text:
        sheet.write_string(row, column, text, styles["text"])
