"""JSON Lines, and JSON documents that list rows."""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator, ValuesView
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from statistics import mode
from typing import Any

import ijson

from neithernor.errors import RunError
from neithernor.files.cells import TOO_DEEP, Typed, quote, text_of
from neithernor.files.grids import Expected
from neithernor.files.layout import Format
from neithernor.files.rows import TOO_LONG, Row, Table
from neithernor.files.streams import Input, printable
from neithernor.limits import MAX_DEPTH

UNREAD = "unread"
"""The column that keeps the text of a row that is no JSON object."""
STREAMED_FROM_BYTES = 20_000_000

_LISTS = ("data", "questions", "items", "rows", "records", "examples")
_FENCE = re.compile(r"^```\w*[ \r]*$", re.MULTILINE)
_VALUE_START = re.compile(r"[^\s,\ufeff]")


class _Object(dict[str, object]):
    """A JSON object that knows which key, if any, was given twice."""

    def __init__(self, pairs: list[tuple[str, object]]) -> None:
        super().__init__(pairs)
        self.repeated = mode(key for key, _ in pairs) if len(self) < len(pairs) else None


def _decimal(spelling: str) -> Typed | str:
    """Parses a number, but keeps it as text if it has more digits than a float holds."""
    number = Typed.of(spelling)
    with suppress(ArithmeticError):
        return number if Decimal(spelling) == Decimal(repr(number)) else spelling
    return spelling


_DECODER = json.JSONDecoder(
    parse_float=_decimal,
    parse_int=lambda digits: int(digits) if len(digits) < 600 else digits,  # Python has a limit.
    object_pairs_hook=_Object,
    strict=False,
)


def open_json(file: Input, format: Format, expected: Expected) -> Table:
    """Opens JSON Lines or a JSON document. The first lines decide which, not the extension."""
    head = list(islice(_lines(file), 2))
    if not head:
        raise RunError(f"{file.name} is empty; give a file with one JSON object per row")
    first, *second = (_line_row(file, number, line) for number, line in head)
    if UNREAD not in first.cells:
        by_line = bool(second) or not _listed(first.cells, expected)
    else:
        opens = re.match(r"\{$|\[\s*[{\]]|.*\[$", head[0][1])
        by_line = not opens and any(format == "jsonl" or UNREAD not in r.cells for r in second)
    if by_line:
        return Table(file.name, "jsonl", lambda: (_line_row(file, *line) for line in _lines(file)))
    # Nothing after a syntax error in a document can be read, so find it before any work is done.
    with suppress(ijson.JSONError, UnicodeError):
        if file.path.stat().st_size >= STREAMED_FROM_BYTES and deque(_streamed(file), maxlen=1):
            return Table(file.name, "json", lambda: _item_rows(file, _streamed(file)))
    return _open_document(file, expected)


def _lines(file: Input) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(file.lines(), 1):
        if (text := line.strip().removeprefix("\ufeff")) and not _FENCE.fullmatch(text):
            yield number, text


def _line_row(file: Input, number: int, text: str) -> Row:
    origin, fault = f"{file.name}, line {number}", file.fault(text)
    try:
        return _row(origin, _DECODER.decode(text.removesuffix(",")), text, fault)
    except json.JSONDecodeError as error:
        cause = f"{_broken(error)} column {error.colno}; write one whole object on each line"
    except RecursionError:
        cause = TOO_DEEP
    return Row(origin, {UNREAD: printable(text)}, fault or cause)


def _streamed(file: Input) -> Iterator[object]:
    """Streams the items of a bare list in strict JSON, without holding the file in memory."""
    with file.bytes() as stream:
        events = ijson.parse(stream)
        exact = ((*at, _decimal(str(v)) if isinstance(v, Decimal) else v) for *at, v in events)
        yield from ijson.items(exact, "item") if file.encoding == "utf-8" else ()


def _open_document(file: Input, expected: Expected) -> Table:
    with file.text() as stream:
        text = re.sub(r",(?=\s*\]\s*\}?\s*\Z)", "", _FENCE.sub("", stream.read().lstrip("\ufeff")))
    values, at = [], 0
    try:
        while start := _VALUE_START.search(text, at):
            value, at = _DECODER.raw_decode(text, start.start())
            values.append(value)
        items = (item for value in values for item in _listed(value, expected) or [value])
        rows = list(_item_rows(file, (item for item in items if item != [])))
    except RecursionError:
        raise RunError(f"{file.name}: {TOO_DEEP}") from None
    except json.JSONDecodeError as error:
        raise RunError(
            f"{file.name}: {_broken(error)} line {error.lineno}; mend it, or use JSON Lines, "
            "where a broken row does not stop the others"
        ) from None
    if not rows:
        raise RunError(f"{file.name} has no rows; give a list of JSON objects")
    wraps = len(values) == 1 and isinstance(value, dict) and _listed(value, expected)
    return Table(file.name, "json", lambda: iter(rows), about=value if wraps else {})


def _listed(value: Any, expected: Expected) -> list[Any]:
    """The rows that a value lists, unless it is one row itself."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else []
    columns = value.values()
    if value and all(isinstance(c, dict) and c and "".join(c).isdigit() for c in columns):
        # pandas writes each column as a map from row numbers.
        return [{name: value[name].get(row) for name in value} for row in next(iter(columns))]
    for key, rows in value.items():
        if key.lower() in _LISTS and isinstance(rows, list) and rows and isinstance(rows[0], dict):
            return [] if expected.matches(list(value)) else rows
    return []


def _item_rows(file: Input, items: Iterable[object]) -> Iterator[Row]:
    for number, item in enumerate(items, 1):
        text = text_of(item)
        yield _row(f"{file.name}, item {number}", item, text, file.fault(text))


def _broken(error: json.JSONDecodeError) -> str:
    return f"broken JSON: {error.msg[0].lower()}{error.msg[1:].removesuffix(' at')} at"


def _row(origin: str, value: object, text: str, fault: str | None) -> Row:
    if fault == TOO_LONG or (text.count("[") + text.count("{") > MAX_DEPTH and _too_deep(value)):
        cause = fault or TOO_DEEP
    elif not isinstance(value, dict):
        cause = 'the row is no JSON object; write it as {"name": value, ...}'
    elif isinstance(value, _Object) and value.repeated is not None:
        cause = f"the key {quote(value.repeated)} is given twice; keep one"
    elif (fault or "\\u" in text) and (shown := printable(text_of(value))) != text_of(value):
        half = r"a \u escape holds half of a character; remove or complete it"
        return Row(origin, dict(_DECODER.decode(shown)), fault or half)
    else:
        return Row(origin, dict(value))
    return Row(origin, {UNREAD: printable(text)}, cause)


def _too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        lists = (item.values() if isinstance(item, dict) else item for item in level)
        level = [x for items in lists if isinstance(items, list | ValuesView) for x in items]
    return any(isinstance(item, list | dict) for item in level)
