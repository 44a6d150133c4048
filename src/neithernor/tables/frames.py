"""Converts data frames, series, DuckDB relations, lists and texts to tables, and back."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

import narwhals.stable.v2 as nw
from narwhals.dependencies import is_duckdb_relation, is_pyarrow_table

from neithernor.errors import RunError
from neithernor.extras import require_extra
from neithernor.files.cells import fold_name, is_empty, listing
from neithernor.files.rows import Row, Table
from neithernor.files.tables import EXTENSIONS
from neithernor.records.provenance import RECORD_KEY, stored_records

_NAME = "the data frame"
_TEXT = "text"


class ScreenedList(list[dict[str, Any]]):
    """Screened rows. As in pandas, `attrs` holds the record of the screening."""

    attrs: dict[str, Any]


def as_frame(given: Any, text: Sequence[str]) -> tuple[Any, Sequence[str]]:
    """Texts or a series as a table of one column, and the text's columns."""
    if isinstance(given, str):
        if PurePath(given).suffix.lower() in EXTENSIONS and (text or len(given.split()) == 1):
            raise RunError(f"{given!r} looks like a file, not a text. Use `screen_file`")
        given = [given]
    if isinstance(given, list | tuple):
        if not all(isinstance(one, str) or is_empty(one) for one in given):
            return given if isinstance(given, list) else list(given), text
        name = text[0] if text else _TEXT
        return [{name: one} for one in given], text or [name]
    series = nw.from_native(given, allow_series=True, pass_through=True)
    if isinstance(series, nw.Series):
        name = text[0] if text else str(series.name or _TEXT)
        return series.alias(name).to_frame().to_native(), text or [name]
    frame = _wrapped(given)
    return frame.to_native(), text or (frame.columns if len(frame.columns) == 1 else ())


def like_given(screened: Any, given: Any) -> Any:
    """Returns the result as the kind of thing given: a row for a text, or a DuckDB relation."""
    if is_duckdb_relation(given):
        # DuckDB finds the Arrow table by this variable's name.
        neithernor_screened = screened  # noqa: F841
        relation: Any = given.query("neithernor_given", "FROM neithernor_screened")
        return relation.set_alias("screened")
    return screened[0] if isinstance(given, str) else screened


def as_table(
    frame: Any, wanted: Sequence[str] | None = None, optional: Sequence[str] = ()
) -> Table:
    """With `wanted`, rows hold only those and the `optional` columns: no other is converted."""
    if isinstance(frame, list):
        return _listed(frame, wanted or ())
    wrapped = _wrapped(frame)
    folded = None if wanted is None else set(map(fold_name, (*wanted, *optional)))
    names = tuple(map(str, wrapped.columns))
    used = [at for at, name in enumerate(names) if folded is None or fold_name(name) in folded]

    def rows() -> Iterator[Row]:
        for number, cells in enumerate(wrapped[:, used].iter_rows()):
            yield Row(f"row {number}", dict(zip((names[at] for at in used), cells, strict=True)))

    return Table(_NAME, "parquet", rows, names, records=_records_of(frame))


def extended(frame: Any, added: Mapping[str, type], rows: Iterable[Mapping[str, object]]) -> Any:
    table = as_table(frame)
    if clashes := [name for name in added if name in table.header]:
        raise RunError(f"{table.name} already has {listing(clashes)}. Set ours apart with prefix=")
    if isinstance(frame, list):
        return ScreenedList({**own, **ours} for own, ours in zip(frame, rows, strict=True))
    wrapped = _wrapped(frame)
    values: dict[str, list[object]] = {name: [] for name in added}
    for row in rows:
        for name, column in values.items():
            column.append(row[name])
    backend = nw.get_native_namespace(wrapped)
    series = [
        nw.new_series(
            name, values[name], nw.Float64 if kind is float else nw.String, backend=backend
        )
        for name, kind in added.items()
    ]
    return wrapped.with_columns(series).to_native()


def with_records(frame: Any, records: Mapping[str, Any]) -> Any:
    """Stores the screening's record in a frame's metadata. Polars has no place for it."""
    if is_pyarrow_table(frame):
        ours = {RECORD_KEY.encode(): json.dumps(records)}
        return frame.replace_schema_metadata((frame.schema.metadata or {}) | ours)
    if isinstance(frame, ScreenedList) or hasattr(frame, "attrs"):
        frame.attrs = {**getattr(frame, "attrs", {}), RECORD_KEY: records}
    return frame


def _records_of(frame: Any) -> dict[str, Any]:
    if is_pyarrow_table(frame):
        return stored_records((frame.schema.metadata or {}).get(RECORD_KEY.encode()))
    attrs = getattr(frame, "attrs", None)
    return stored_records(attrs.get(RECORD_KEY)) if isinstance(attrs, dict) else {}


def _listed(rows: list[Any], wanted: Sequence[str]) -> Table:
    if not all(isinstance(row, Mapping) for row in rows):
        raise RunError("a list must hold only texts, or only mappings from column names to cells")

    def read() -> Iterator[Row]:
        for number, row in enumerate(rows):
            yield Row(f"row {number}", {str(name): cell for name, cell in row.items()})

    names = None if rows else tuple(wanted)
    return Table("the list of rows", "json", read, names, records=_records_of(rows))


def _wrapped(frame: Any) -> Any:
    try:
        if is_duckdb_relation(frame):
            require_extra("parquet", "reading a DuckDB relation")
            return nw.from_native(frame).collect(backend="pyarrow")
        return nw.from_native(frame, eager_only=True)
    except (TypeError, nw.exceptions.DuplicateError) as error:
        raise RunError(
            "give texts, or a pandas, Polars, Arrow or DuckDB table with distinct column names: "
            f"{error}"
        ) from None


def records(rows: Any) -> Iterable[Any]:
    """A table's rows as mappings. Anything else is taken to be rows already."""
    wrapped = nw.from_native(rows, eager_only=True, pass_through=True)
    return wrapped.iter_rows(named=True) if isinstance(wrapped, nw.DataFrame) else rows
