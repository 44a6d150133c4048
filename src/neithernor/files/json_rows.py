"""JSON Lines, and JSON documents read one row at a time."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

from neithernor.errors import RunError
from neithernor.files.cells import TOO_DEEP, Typed, quote, text_of
from neithernor.files.layout import Format
from neithernor.files.rows import TOO_LONG, Row, Table
from neithernor.files.streams import Input, printable, undecoded
from neithernor.limits import MAX_DEPTH, MAX_ROW_CHARACTERS

UNREAD = "unread"
"""The column that keeps the text of a row that is no JSON object."""

_WRAPPER = re.compile(
    r'"(?:data|questions|items|rows|records|examples)"\s*:\s*(?=\[\s*[{\]])', re.IGNORECASE
)
_BETWEEN_ROWS = re.compile(r"[\s,\ufeff]*")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


class _Repeated(dict[str, object]):
    """An object that gave one of its keys twice."""

    key: str


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(cells := dict(pairs)) < len(pairs):
        cells = _Repeated(cells)
        cells.key = Counter(key for key, _ in pairs).most_common(1)[0][0]
    return cells


def _integer(digits: str) -> int | str:
    # Python refuses to convert very long numbers.
    return int(digits) if len(digits) < 600 else digits


_DECODER = json.JSONDecoder(
    parse_float=Typed.of, parse_int=_integer, object_pairs_hook=_object, strict=False
)


def open_json(file: Input, format: Format) -> Table:
    """Either layout is found under either extension, so the first lines decide."""
    lines = list(islice(filter(None, map(str.strip, file.lines())), 3))
    if not lines:
        raise RunError(f"{file.name} is empty; give a file with one JSON object per row")
    if _one_per_line(lines, format):
        return Table(file.name, "jsonl", lambda: _line_rows(file))
    # Nothing after a syntax error in a document can be read, so find it before any work is done.
    if not sum(1 for _ in _document_rows(file)):
        raise RunError(f"{file.name} has no rows; give a list of JSON objects")
    return Table(file.name, "json", lambda: _document_rows(file))


def _one_per_line(lines: list[str], format: Format) -> bool:
    first, *others = lines
    if first in ("{", "[") or re.match(r"\[\s*\{", first):
        return False
    if not others:
        return format == "jsonl" and not _wrapper_length(first)
    if first.endswith("[") and _wrapper_length(first + others[0]):
        return False
    return format == "jsonl" or _is_object(first) or all(map(_is_object, others[:1]))


def _is_object(text: str) -> bool:
    try:
        return isinstance(_DECODER.decode(text), dict)
    except (ValueError, RecursionError):
        return False


def _wrapper_length(text: str) -> int:
    """Where the list starts in a document such as `{"version": 1, "data": [...]}`, or 0."""
    for match in islice(_WRAPPER.finditer(text), 10):
        opening = text[: match.end()]
        if _is_object(opening + "0}") and '"question"' not in opening.lower():
            return match.end()
    return 0


def _line_rows(file: Input) -> Iterator[Row]:
    for number, line in enumerate(file.lines(), 1):
        if not (text := line.strip()):
            continue
        origin = f"{file.name}, line {number}"
        if file.fault(line) == TOO_LONG:
            yield _unread(origin, text, TOO_LONG)
            continue
        try:
            value = _DECODER.decode(text.removesuffix(","))
        except json.JSONDecodeError as error:
            cause = f"{_broken(error)} column {error.colno}; write one whole object on each line"
            yield _unread(origin, text, file.fault(text) or cause)
        except RecursionError:
            yield _unread(origin, text, TOO_DEEP)
        else:
            yield _row(file, origin, text, value)


def _document_rows(file: Input) -> Iterator[Row]:
    with file.text() as text:
        window = _Window(file.name, text)
        window.peek()
        window.advance(wrapped := _wrapper_length(window.text))
        listed = window.peek() == "["
        window.advance(listed)
        number = 0
        while window.peek() not in ("", "]"):
            number += 1
            origin = f"{file.name}, line {window.line}, item {number}"
            yield _row(file, origin, *window.value())
        closed = window.peek() == "]"
        window.advance(closed)
        rest = window.text[window.position :]
        if closed != listed or (not _is_object('{"":0' + rest) if wrapped else window.peek()):
            raise RunError(
                f"{file.name}, line {window.line}: broken JSON: the list of rows does not end "
                "with the file; check that the file is whole and holds one list"
            )


class _Window:
    """As much of a document as the longest row needs."""

    def __init__(self, name: str, stream: TextIO) -> None:
        self._name, self._stream = name, stream
        self.text, self.position, self.line = "", 0, 1
        self.advance(0)

    def advance(self, count: int) -> None:
        self.line += self.text.count("\n", self.position, self.position + count)
        self.position += count
        short = len(self.text) - self.position <= MAX_ROW_CHARACTERS
        if short and (more := self._stream.read(2 * MAX_ROW_CHARACTERS)):
            self.text, self.position = self.text[self.position :] + more, 0

    def peek(self) -> str:
        while (gap := _BETWEEN_ROWS.match(self.text, self.position)) and gap.group():
            self.advance(len(gap.group()))
        return self.text[self.position : self.position + 1]

    def value(self) -> tuple[str, object]:
        try:
            value, end = _DECODER.raw_decode(self.text, self.position)
        except RecursionError:
            raise RunError(f"{self._name}, line {self.line}: {TOO_DEEP}") from None
        except json.JSONDecodeError as error:
            cut = error.msg.startswith("Unterminated") or error.pos > len(self.text) - 10
            if cut and len(self.text) - self.position > MAX_ROW_CHARACTERS:
                raise RunError(f"{self._name}, line {self.line}: {TOO_LONG}") from None
            line = self.line + self.text.count("\n", self.position, error.pos)
            raise RunError(
                f"{self._name}: {_broken(error)} line {line}; mend it, or use JSON Lines, "
                "where a broken row does not stop the others"
            ) from None
        text = self.text[self.position : end]
        self.advance(len(text))
        return text, value


def _broken(error: json.JSONDecodeError) -> str:
    return f"broken JSON: {error.msg[0].lower()}{error.msg[1:].removesuffix(' at')} at"


def _row(file: Input, origin: str, text: str, value: object) -> Row:
    if text.count("[") + text.count("{") > MAX_DEPTH and _depth(value) > MAX_DEPTH:
        return _unread(origin, text, TOO_DEEP)
    if not isinstance(value, dict):
        return _unread(origin, text, 'the row is no JSON object; write it as {"name": value, ...}')
    if isinstance(value, _Repeated):
        return _unread(origin, text, f"the key {quote(value.key)} is given twice; keep one")
    error = file.fault(text)
    if (error or _ESCAPED_SURROGATE.search(text)) and undecoded(decoded := text_of(value)):
        error = error or r"a \u escape holds half of a character; remove or complete it"
        value = _DECODER.decode(printable(decoded))
    return Row(origin, value, error)


def _unread(origin: str, text: str, error: str) -> Row:
    return Row(origin, {UNREAD: printable(text)}, error)


def _depth(value: object) -> int:
    depth, level = 0, [value]
    while nested := [item for item in level if isinstance(item, list | dict)]:
        depth += 1
        level = [x for item in nested for x in (item.values() if isinstance(item, dict) else item)]
    return depth
