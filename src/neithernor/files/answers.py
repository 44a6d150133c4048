"""A question's options, and which of them its answer names by letter, number or text."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from neithernor.errors import RowError, RunError
from neithernor.files.cells import (
    fold_name,
    fold_text,
    is_empty,
    plain_text,
    quote,
    text_of,
    unpack,
)
from neithernor.files.layout import Layout
from neithernor.limits import MAX_OPTIONS

Style = Literal["letter", "text", 0, 1]
"""A number is the base from which options are counted."""
Key = tuple[int, ...]
Readings = dict[Style, Key]
FileStyles = Callable[[], set[frozenset[Style]]]
"""Gives, for each of a file's answers, the styles in which it can be read."""

_STYLES: tuple[Style, ...] = ("letter", "text", 0, 1)
_BASES: frozenset[Style] = frozenset((0, 1))
_MARK = re.compile(r"(?:option |choice )?[(\[]?([a-z]|[0-9]{1,9})(?:[.,]0+)?[)\].:]{0,2}")
_LETTER_AND_TEXT = re.compile(r"\(?([a-z])[.):] ?(.+)")
_BETWEEN = re.compile(r" ?[,;|/&] ?(?:and )?| and | ")


class Choices(NamedTuple):
    texts: tuple[str, ...]
    marks: tuple[str, ...] = ()
    """The file's own names for them, such as A and B, where it gives any."""


def read_choices(cell: object, json: bool = False) -> Choices:
    items, marks = _listed_options(unpack(cell))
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


def _listed_options(value: object) -> tuple[list[object], Sequence[object]]:
    if is_empty(value):
        return [], ()
    if isinstance(value, str):
        return _split_options(value.strip()), ()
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


def _split_options(text: str) -> list[object]:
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


def readings(cell: object, choices: Choices) -> Readings:
    """The options that the answer names, under each style in which it is valid."""
    if whole := _read_one(text_of(cell), choices):
        return whole
    parts = _split_answer(cell)
    if len(parts) > MAX_OPTIONS:
        return {}
    each = [_read_one(text_of(part), choices) for part in parts]
    styles = (style for style in _STYLES if all(style in one for one in each))
    return {style: tuple(sorted({one[style][0] for one in each})) for style in styles}


def _split_answer(cell: object) -> Sequence[object]:
    if isinstance(value := unpack(cell), list | tuple):
        return value
    text = text_of(cell).strip()
    if text.isalpha() and text.isupper() and list(text) == sorted(set(text)):
        return list(text)
    marks = _BETWEEN.split(fold_text(text).strip("[]"))
    return marks if all(map(_MARK.fullmatch, marks)) else re.split("[|;\n]", text)


def _read_one(answer: str, choices: Choices) -> Readings:
    found: Readings = {}
    folded = _fold(answer)
    texts = [_fold(text) for text in choices.texts]
    if answer.strip() in choices.texts:
        found["text"] = (choices.texts.index(answer.strip()),)
    elif folded in texts:
        found["text"] = (texts.index(folded),)

    places: dict[Style, int] = {}
    marks = [_fold(mark) for mark in choices.marks]
    if folded in marks:
        places["letter"] = marks.index(folded)
    elif match := _MARK.fullmatch(folded):
        if match[1].isdigit():
            places = {0: int(match[1]), 1: int(match[1]) - 1}
        elif not any(map(str.isalpha, marks)):
            places["letter"] = ord(match[1]) - ord("a")
        elif match[1] in marks:
            places["letter"] = marks.index(match[1])
    elif match := _LETTER_AND_TEXT.fullmatch(folded):
        index = ord(match[1]) - ord("a")
        if texts[index : index + 1] == [match[2]]:
            places["letter"] = index
    return found | {style: (index,) for style, index in places.items() if 0 <= index < len(texts)}


def _fold(text: str) -> str:
    """Data frames write the whole number 4 as 4.0 in a column that has gaps."""
    return fold_text(text).removesuffix(".0")


def read_label(cell: object, choices: Choices, layout: Layout) -> Key:
    """Reads `label` or `valid`, where a number is an index whatever the options' texts are."""
    found, first = readings(cell, choices), layout.answer_base or 0
    number = text_of(cell).strip()
    if first not in found and "letter" not in found and re.fullmatch(r"-?[0-9.]{1,20}", number):
        last = first + len(choices.texts) - 1
        hint = ", or pass --answer-base 1" if 1 in found else ""
        raise RowError(f"label {number} is out of range; use {first} to {last}{hint}")
    for style in (first, layout.answer_as, "letter", "text"):
        if style in found:
            return found[style]
    raise _unknown_answer(cell, choices)


def read_answer(cell: object, choices: Choices, layout: Layout, file_styles: FileStyles) -> Key:
    """Reads `answer`. One that is ambiguous is read as the file's others are written."""
    found = readings(cell, choices)
    for style in (layout.answer_as, layout.answer_base):
        if style in found:
            return found[style]
    if layout.answer_base is not None:
        found = {style: key for style, key in found.items() if style not in _BASES}
    if not found:
        raise _unknown_answer(cell, choices)
    is_number, possible = not _BASES.isdisjoint(found), set(found)
    if len(set(found.values())) > 1 or (is_number and "text" not in found):
        rivals = _BASES.union(found) if is_number else set(found)
        possible.intersection_update(*(styles for styles in file_styles() if styles & rivals))
    if len(keys := {found[style] for style in possible}) == 1:
        return keys.pop()

    if not is_number:
        raise RowError(
            f"the answer {quote(cell)} is one option's letter and another's text; "
            "pass --answer-as letter or --answer-as text"
        )
    if "text" in found:
        raise RowError(
            f"the answer {quote(cell)} is one option's text and another's number; "
            "pass --answer-as text, --answer-base 0 or --answer-base 1"
        )
    all_are_numbers = file_styles() and all(styles & _BASES for styles in file_styles())
    raise (RunError if all_are_numbers else RowError)(
        f"the answer {quote(cell)} is a number, and the answers do not settle whether the "
        "first option is 0 or 1; pass --answer-base 0 or --answer-base 1"
    )


def _unknown_answer(cell: object, choices: Choices) -> RowError:
    return RowError(
        f"the answer {quote(cell)} is out of range or names none of the {len(choices.texts)} "
        "options; give an option's letter, number or text"
    )
