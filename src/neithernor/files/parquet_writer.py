"""A table as Parquet, in the input's own types."""

import datetime
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from neithernor.files.cells import Typed, text_of
from neithernor.files.rows import Table
from neithernor.records.provenance import RECORD_KEY

_GROUP_ROWS, _GROUP_BATCHES = 4096, 16
_TYPES = {
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    str: pa.string(),
    datetime.datetime: pa.timestamp("us"),
    datetime.time: pa.time64("us"),
}


def write_parquet(
    stream: BinaryIO,
    like: Table,
    added: Mapping[str, type],
    rows: Iterable[Mapping[str, object]],
    record: Callable[[], str],
) -> None:
    schema = _infer(like) if like.schema is None else like.schema
    kept = {key: one for key, one in (schema.metadata or {}).items() if key != RECORD_KEY.encode()}
    schema = schema.with_metadata(kept)
    for name, kind in added.items():
        schema = schema.append(pa.field(name, _TYPES[kind]))
    columns = list(zip((*like.columns, *added), schema.types, strict=True))
    rows = iter(rows)
    # Arrow's own arrays are passed on, since cells do not tell the order of categories.
    batches = iter(like.batches() if like.batches else ())
    with pq.ParquetWriter(stream, schema) as writer:
        while True:
            own = [pa.table(batch) for batch in islice(batches, _GROUP_BATCHES)]
            if not (group := list(islice(rows, sum(map(len, own)) or _GROUP_ROWS))):
                break
            arrays = pa.concat_tables(own).columns if own else []
            for name, kind in columns[len(arrays) :]:
                arrays.append(_array([row.get(name) for row in group], kind))
            writer.write_table(pa.Table.from_arrays(arrays, schema=schema))
        if text := record():
            writer.add_key_value_metadata({RECORD_KEY: text})


def _array(cells: list[object], kind: pa.DataType) -> pa.Array:
    if kind == pa.string():
        cells = [None if cell is None else text_of(cell) for cell in cells]
    return pa.array(cells, kind)


def _infer(like: Table) -> pa.Schema:
    """A column keeps the one type of all its cells. Mixed or nested cells become text."""
    if like.format in ("csv", "tsv"):
        return pa.schema([(column, pa.string()) for column in like.columns])
    seen: dict[str, set[type]] = {column: set() for column in like.columns}
    inexact = set()
    for row in like:
        for column, cell in row.cells.items():
            if isinstance(cell, int) and abs(cell) > 2**53:
                inexact.add(column)
                seen[column].add(int if abs(cell) < 2**63 else str)
            elif cell is not None:
                seen[column].add(float if isinstance(cell, Typed) else type(cell))
    fields = []
    for column, kinds in seen.items():
        if kinds == {int, float} and column not in inexact:
            kinds = {float}
        fields.append((column, _TYPES.get(kinds.pop() if len(kinds) == 1 else str, pa.string())))
    return pa.schema(fields)
