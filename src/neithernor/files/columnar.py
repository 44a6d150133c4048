"""Parquet files and Hugging Face data sets, both read as Arrow batches."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq

from neithernor.errors import RunError
from neithernor.files.cells import listing
from neithernor.files.rows import TOO_LONG, Row, Table, distinct, too_long
from neithernor.files.streams import Input
from neithernor.records.provenance import RECORD_KEY, stored_records

_BATCH_ROWS = 256


def open_parquet(file: Input) -> Table:
    def batches() -> Iterator[pa.RecordBatch]:
        with _parquet(file) as parquet:
            yield from parquet.iter_batches(_BATCH_ROWS, use_threads=False)

    with _parquet(file) as parquet:
        stored = (parquet.metadata.metadata or {}).get(RECORD_KEY.encode())
        table = _table(file.name, parquet.schema_arrow, batches)
        return replace(table, records=stored_records(stored))


@contextmanager
def _parquet(file: Input) -> Iterator[pq.ParquetFile]:
    with file.bytes() as stream:
        try:
            yield pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        except (pa.ArrowException, OSError) as error:
            raise RunError(
                f"{file.name} is no readable Parquet file ({str(error).strip()}); "
                "write it again, or name its real format with --format"
            ) from None


def open_data_set(name: str, subset: str | None, split: str | None) -> Table:
    import datasets

    try:
        data = datasets.load_dataset(name, subset, split=split)
    except Exception as error:  # The hub, the network and each file format have their own.
        raise RunError(
            f"cannot load the data set {name}: {error}; check its name, --split and --subset, "
            "the connection and, for a private set, HF_TOKEN"
        ) from None
    if isinstance(data, datasets.DatasetDict):
        if len(data) > 1:
            raise RunError(f"{name} has several splits; give --split one of {listing(list(data))}")
        [(split, data)] = data.items()
    arrow = data.with_format("arrow")
    return _table(f"{name} ({split})", data.data.schema, lambda: arrow.iter(_BATCH_ROWS))


def _table(
    name: str, schema: pa.Schema, batches: Callable[[], Iterable[pa.RecordBatch | pa.Table]]
) -> Table:
    columns = distinct(schema.names)

    def read() -> Iterator[Row]:
        rows = (row for batch in batches() for row in zip(*map(_cells, batch.columns), strict=True))
        for number, values in enumerate(rows, 1):
            cells = dict(zip(columns, values, strict=True))
            yield Row(f"{name}, row {number}", cells, TOO_LONG if too_long(values) else None)

    return Table(name, "parquet", read, tuple(schema.names), schema, batches)


def _cells(column: pa.Array) -> list[object]:
    if column.type != pa.time64("ns"):
        with suppress(ValueError, OverflowError):
            return list(column.to_pylist())
    # Nanoseconds and far-off dates have no Python type; Arrow's own scalars keep them.
    return [scalar if scalar.is_valid else None for scalar in column]
