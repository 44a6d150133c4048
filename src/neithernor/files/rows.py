"""A table as every reader gives it: named columns, and rows that can be read again."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from neithernor.errors import RunError
from neithernor.files.cells import fold_name, listing, text_of
from neithernor.files.layout import Format
from neithernor.limits import MAX_ROW_CHARACTERS

if TYPE_CHECKING:
    import pyarrow as pa

_ROWS_SAMPLED = 1000
TOO_LONG = f"the row has more than {MAX_ROW_CHARACTERS:,} characters; shorten or split it"


@dataclass(frozen=True)
class Row:
    origin: str
    cells: dict[str, object]
    """By column. A JSON row has its own keys only."""
    error: str | None = None
    """Cause and remedy, without the origin."""
    absent: tuple[str, ...] = ()
    """The last columns, where the row's only fault is that it ends before them."""
    lines: Sequence[str] = ()
    """A bibliographic record as it was written."""
    preamble: Sequence[str] = ()
    """The lines before that record which are no part of it, from the first that has a tag."""


@dataclass(frozen=True)
class Table:
    name: str
    format: Format
    read: Callable[[], Iterator[Row]]
    names: tuple[str, ...] | None = None
    """None for JSON and references, whose rows name their own cells."""
    schema: "pa.Schema | None" = None
    batches: "Callable[[], Iterable[pa.RecordBatch | pa.Table]] | None" = None
    about: Mapping[str, object] = field(default_factory=dict)
    """The JSON object that wraps the list of rows."""
    wanted: Sequence[str] = ()
    """The names of the columns that it was opened for, which hold the text."""
    records: Mapping[str, object] = field(default_factory=dict)
    """By prefix, what it records of the screenings that added its columns."""

    def __iter__(self) -> Iterator[Row]:
        return self.read()

    @cached_property
    def header(self) -> tuple[str, ...]:
        """The names as the file spells them, which may be empty or repeated."""
        if self.names is not None:
            return self.names
        return tuple({key: None for row in self for key in row.cells})

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The keys of a row's cells."""
        return self.header if self.names is None else distinct(self.names)

    def find(self, name: str) -> str:
        if name in self.columns:
            return name
        spellings = zip(self.columns, self.header, strict=True)
        found = [column for column, spelled in spellings if fold_name(spelled) == fold_name(name)]
        if len(found) > 1:
            raise RunError(f"{self.name}: {name!r} could be {listing(found)}; name one of these")
        if not found:
            raise RunError(f"{self.name} has no column {name!r}; it has {listing(self.columns)}")
        return found[0]

    def longest_column(self) -> str:
        """The one most likely to hold the text, going by the first rows."""
        rows = list(islice(self, _ROWS_SAMPLED))
        return max(self.columns, key=lambda c: sum(len(text_of(r.cells.get(c))) for r in rows))


def distinct(names: Sequence[str]) -> tuple[str, ...]:
    counts = Counter(names)
    columns = []
    for position, name in enumerate(names, 1):
        if counts[name] > 1 or not name:
            name = f"{name} (column {position})" if name else f"column {position}"
            while name in counts:
                name += "'"
        columns.append(name)
    return tuple(columns)


def too_long(cell: object) -> bool:
    return _size(cell) > MAX_ROW_CHARACTERS


def _size(cell: object) -> int:
    if isinstance(cell, dict):
        return sum(map(_size, cell.values()))
    if isinstance(cell, list | tuple):
        return sum(map(_size, cell))
    return len(cell) if isinstance(cell, str) else 1
