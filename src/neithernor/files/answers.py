"""The right options, from an answer that may be a letter, a number or an option's text."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Literal

from neithernor.errors import RowError, RunError
from neithernor.files.cells import fold_text, quote, text_of, unpack
from neithernor.files.choices import Choices
from neithernor.files.layout import Layout
from neithernor.limits import MAX_OPTIONS

Style = Literal["letter", "text", 0, 1]
"""A number is the base from which options are counted."""
Key = tuple[int, ...]
Readings = dict[Style, Key]

_BASES: frozenset[Style] = frozenset((0, 1))
_MARK = re.compile(r"(?:option |choice )?[(\[]?([a-z]|[0-9]{1,9})(?:[.,]0+)?[)\].:]{0,2}")
_LETTER_AND_TEXT = re.compile(r"\(?([a-z])[.):] ?(.+)")
_BETWEEN = re.compile(r" ?[,;|/&] ?(?:and )?| and | ")


def readings(cell: object, choices: Choices) -> Readings:
    """Each style in which the answer names existing options."""
    if whole := _read_one(text_of(cell), choices):
        return whole
    parts = _parts(cell)
    if not parts:
        return {"letter": (), "text": (), 0: (), 1: ()} if parts is not None else {}
    each = [_read_one(text_of(part), choices) for part in parts[: MAX_OPTIONS + 1]]
    return {
        style: tuple(sorted({index for one in each for index in one[style]}))
        for style in each[0]
        if len(parts) <= MAX_OPTIONS and all(style in one for one in each)
    }


def _parts(cell: object) -> Sequence[object] | None:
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
    found = readings(cell, choices)
    base: Style = layout.answer_base or 0
    if base in found:
        return found[base]
    if "letter" not in found and re.fullmatch(r"-?[0-9.]{1,20}", number := text_of(cell).strip()):
        first = layout.answer_base or 0
        last = first + len(choices.texts) - 1
        hint = ", or pass --answer-base 1" if 1 in found else ""
        raise RowError(f"label {number} is out of range; use {first} to {last}{hint}")
    for style in (layout.answer_as or "letter", "letter", "text"):
        if style in found:
            return found[style]
    raise _unknown_answer(cell, choices)


class AnswerKey:
    """Reads `answer` fields. One that is ambiguous is read as the file's others are written."""

    def __init__(self, layout: Layout, others: Callable[[], Iterable[Readings]] = tuple) -> None:
        self._layout = layout
        self._others = others

    @cached_property
    def _styles(self) -> set[frozenset[Style]]:
        return {frozenset(found) for found in self._others() if found}

    def read(self, cell: object, choices: Choices) -> Key:
        found = readings(cell, choices)
        if self._layout.answer_as in found:
            return found[self._layout.answer_as]
        if (base := self._layout.answer_base) is not None:
            if base in found:
                return found[base]
            found = {style: key for style, key in found.items() if style not in _BASES}
        if not found:
            raise _unknown_answer(cell, choices)
        if len(set(found.values())) == 1 and ("text" in found or not _BASES & found.keys()):
            return next(iter(found.values()))

        possible = set(found)
        rivals = possible | _BASES if possible & _BASES else set(found)
        for styles in self._styles:
            if styles & rivals:
                possible &= styles
        if len(keys := {found[style] for style in possible}) == 1:
            return keys.pop()
        raise self._unclear(cell, found)

    def _unclear(self, cell: object, found: Readings) -> Exception:
        if not _BASES & found.keys():
            return RowError(
                f"the answer {quote(cell)} is one option's letter and another's text; "
                "pass --answer-as letter or --answer-as text"
            )
        if "text" in found:
            return RowError(
                f"the answer {quote(cell)} is one option's text and another's number; "
                "pass --answer-as text, --answer-base 0 or --answer-base 1"
            )
        whole_file = self._styles and all(styles & _BASES for styles in self._styles)
        return (RunError if whole_file else RowError)(
            f"the answer {quote(cell)} is a number, and the answers do not settle whether the "
            "first option is 0 or 1; pass --answer-base 0 or --answer-base 1"
        )


def _unknown_answer(cell: object, choices: Choices) -> RowError:
    return RowError(
        f"the answer {quote(cell)} is out of range or names none of the {len(choices.texts)} "
        "options; give an option's letter, number or text"
    )
