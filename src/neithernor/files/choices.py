"""A question's options, from the shapes in which files list them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from neithernor.errors import RowError
from neithernor.files.cells import SheetError, fold_name, is_empty, quote, text_of, tidy, unpack
from neithernor.limits import MAX_OPTIONS


class Choices(NamedTuple):
    texts: tuple[str, ...]
    marks: tuple[str, ...] = ()
    """The file's own names for them, such as A and B, where it gives any."""


def read_choices(cell: object, json: bool = False) -> Choices:
    items, marks = _items(unpack(cell))
    while items and is_empty(items[-1]):
        items.pop()
    if not items:
        raise RowError("there are no choices; give the options as a list or in columns A, B, ...")
    if len(items) > MAX_OPTIONS:
        raise RowError(f"{len(items):,} options are past the limit of {MAX_OPTIONS}; give fewer")
    texts = []
    for number, item in enumerate(items, 1):
        if is_empty(item):
            raise RowError(f"option {number} is empty but a later one is not; fill or remove it")
        text = plain_text(item, f"option {number}")
        texts.append(text.lower() if json and isinstance(item, bool) else text)
    return Choices(tuple(texts), tuple(text_of(mark).strip() for mark in marks[: len(texts)]))


def plain_text(cell: object, what: str) -> str:
    if isinstance(cell, list | tuple | set | Mapping):
        raise RowError(f"{what} is a list or an object; give it as text")
    if isinstance(cell, SheetError):
        raise RowError(f"{what} is the spreadsheet error {cell}; mend that cell")
    return tidy(text_of(cell))


def _items(value: object) -> tuple[list[object], Sequence[object]]:
    if is_empty(value):
        return [], ()
    if isinstance(value, str):
        return _split(value.strip()), ()
    if isinstance(value, Mapping):
        texts, marks = unpack(_entry(value, "text")), unpack(_entry(value, "label"))
        if isinstance(texts, list):
            return list(texts), marks if isinstance(marks, list) else ()
        marks = sorted(value, key=lambda mark: (len(str(mark)), str(mark).casefold()))
        if all(re.fullmatch(r"(?i)(\w+_)?\(?([a-z]|\d+)[.)]?", str(mark)) for mark in marks):
            return [value[mark] for mark in marks], marks
    if isinstance(value, list | tuple):
        if value and all(isinstance(item, Mapping) and _entry(item, "text") for item in value):
            marks = [_entry(item, "label") for item in value]
            named = all(isinstance(mark, str) for mark in marks)
            return [_entry(item, "text") for item in value], marks if named else ()
        return list(value), ()
    raise _no_list(value)


def _entry(mapping: Mapping[object, object], name: str) -> object:
    return next((value for key, value in mapping.items() if fold_name(str(key)) == name), None)


def _split(text: str) -> list[object]:
    if not text.startswith(("[", "{")):
        # A semicolon within brackets belongs to a formula such as EXACTLY 1 OF (a; b).
        for separator in ("\n", "|") if "(" in text else ("\n", "|", ";"):
            if separator in text:
                return [part for part in text.split(separator) if part.strip() or separator != "\n"]
    raise _no_list(text)


def _no_list(value: object) -> RowError:
    return RowError(
        f'the choices {quote(value)} are no list; write ["one", "two"] or one | two, '
        "or use columns A, B, ..."
    )
