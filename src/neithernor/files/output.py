"""Results and tables, written whole or not at all."""

import csv
import io
import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TextIO

from pydantic import BaseModel

from neithernor.errors import RunError
from neithernor.extras import require_extra
from neithernor.files.cells import listing, text_of
from neithernor.files.layout import Format
from neithernor.files.rows import Table
from neithernor.files.staging import is_stdout, open_binary
from neithernor.files.tables import EXTENSIONS
from neithernor.records.display import for_terminal

Cells = Mapping[str, object]

_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029]")
_WOULD_RUN = re.compile(r"[\t\r]|\s*+[=+\-@＝＋－＠].", re.DOTALL)
_NUMBER = re.compile(r" *+[+-](?:[0-9][0-9.,]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?%? *+")


class _TerminalText(io.TextIOWrapper):
    def write(self, text: str, /) -> int:
        return super().write(for_terminal(text))


@contextmanager
def open_output(path: Path | None, inputs: Sequence[str | Path]) -> Iterator[TextIO]:
    if is_stdout(path) and not hasattr(sys.stdout, "buffer"):
        yield sys.stdout
        return
    with open_binary(path, inputs) as (stream, folder):
        # Whoever reads a pipe sees each result as soon as it is there.
        text = (_TerminalText if stream.isatty() else io.TextIOWrapper)(
            stream, "utf-8", "backslashreplace", "", line_buffering=not folder, write_through=True
        )
        try:
            yield text
            text.flush()
        finally:
            with suppress(OSError):
                text.detach()


def write_table(
    path: Path | None,
    like: Table,
    added: Mapping[str, type],
    rows: Iterable[Cells],
    inputs: Sequence[str | Path],
    escape: bool = True,
    records: Callable[[], Cells] = dict,
) -> int:
    """Writes `like`'s columns and then the `added` ones, and counts the cells that it escaped.

    `rows` has one for each of `like`'s. The output is validated before any row is taken. Parquet
    and xlsx keep `like`'s records and the new `records`, which are asked for after the last row.
    """

    def record() -> str:
        every = {**like.records, **records()}
        return json.dumps(every) if every else ""

    format = _format(path, like)
    if clashes := [name for name in added if name in (*like.columns, *like.header)]:
        raise RunError(f"{like.name} already has {listing(clashes)}; set ours apart with --prefix")
    if format == "parquet":
        require_extra("parquet", "writing a Parquet file")
        from neithernor.files.parquet_writer import write_parquet

        with open_binary(path, inputs) as (stream, _):
            write_parquet(stream, like, added, rows, record)
    elif format == "xlsx":
        from neithernor.files.workbook_writer import write_workbook

        with open_binary(path, inputs) as (stream, folder):
            write_workbook(stream, folder, like, added, rows, record)
    else:
        with open_output(path, inputs) as text:
            if format == "ris":
                from neithernor.files.ris_writer import write_ris

                write_ris(text, like, list(added), rows)
            elif format in ("json", "jsonl"):
                text.writelines(_json_list(rows) if format == "json" else map(json_line, rows))
            else:
                cells = ([row.get(column) for column in (*like.columns, *added)] for row in rows)
                return _write_csv(text, chain([(*like.header, *added)], cells), format, escape)
    return 0


def _format(path: Path | None, like: Table) -> Format:
    if path is None or not path.suffix:
        return "jsonl" if like.format in ("json", "jsonl") else "csv"
    if EXTENSIONS.get(path.suffix.lower()) in (None, "nbib"):
        raise RunError(
            f"cannot tell what to write to {path}; end its name with .csv, .tsv, .jsonl, .json, "
            ".parquet, .xlsx or .ris"
        )
    return EXTENSIONS[path.suffix.lower()]


def unescaped(cell: str) -> str:
    """A cell's text without the apostrophe that was put before it for a spreadsheet's sake."""
    return cell[1:] if cell.startswith("'") and _WOULD_RUN.match(cell, 1) else cell


def _write_csv(text: TextIO, lines: Iterable[Iterable[Any]], format: Format, escape: bool) -> int:
    # Told to end rows with LF itself, the writer would leave a lone CR unquoted.
    with_lf = SimpleNamespace(write=lambda row: text.write(row.removesuffix("\r\n") + "\n"))
    writer, escaped = csv.writer(with_lf, delimiter="\t" if format == "tsv" else ","), 0
    for line in lines:
        cells = [text_of(cell) for cell in line]
        for index, cell in enumerate(cells):
            if escape and _WOULD_RUN.match(cell) and not _NUMBER.fullmatch(cell):
                cells[index] = "'" + cell
                escaped += 1
        writer.writerow(cells)
    return escaped


def json_line(value: BaseModel | Cells, **options: Any) -> str:
    """JSON and a line end, without the raw characters that cut a line or steer a terminal."""
    if isinstance(value, BaseModel):
        text = value.model_dump_json(**options)
    else:
        text = json.dumps(_finite(dict(value)), ensure_ascii=False, default=text_of, **options)
    return _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + "\n"


def _json_list(rows: Iterable[Cells]) -> Iterator[str]:
    yield "["
    for index, row in enumerate(rows):
        yield ",\n" if index else "\n"
        yield json_line(row).removesuffix("\n")
    yield "\n]\n"


def _finite(value: object) -> object:
    """Replaces NaN with null and infinity with text, as JSON has neither."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return text_of(value) or None
    return value
