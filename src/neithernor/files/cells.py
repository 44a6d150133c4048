"""One cell as text, a truth value, a list or a map."""

import ast
import datetime
import json
import math
import re
import unicodedata
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Self

from neithernor.errors import RowError
from neithernor.files.markup import without_markup
from neithernor.limits import MAX_DEPTH

_TRUE = re.compile(r"1([.,]0+)?(e\+?0+)?|t(rue)?|y(es)?|included?|relevant")
_FALSE = re.compile(r"0([.,]0+)?(e\+?0+)?|f(alse)?|no?|excluded?|(ir|not )relevant")
_UNDECIDED = ("maybe", "unsure", "unclear", "undecided", "not_seen")
# ASReview and Rayyan put their labels among a reference's notes.
_LABEL_IN_NOTES = re.compile(r'asreview_([a-z_]+)|"=> ?"(included|excluded|maybe)"')
_MESSAGE_KEYS = (("role", "content"), ("from", "value"))
_STAND_IN = re.compile(
    r"\W*(n[/.]?a|na[nt]|null|none|undefined|(abstract )?(not |un)available|\[(deleted|removed)\]"
    r"|no abstract( is)?( available| provided)?( for this \w+)?|\\n)\W*"
)
_EMOTICON = re.compile(r"\S\ufe0f|[:;=]'?-?[()]")
_BLANK_SIGNS = "\u115f\u1160\u2800\u3164\uffa0\ufffc\ufffd"
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_QUOTED_LIST = re.compile(rf"\[\s*+(?:(?:{_QUOTED.pattern})(?:[\s,]++|(?=\])))*+\]")
TOO_DEEP = f"lists and objects are nested more than {MAX_DEPTH} deep; flatten them"


class Typed(float):
    """A number that remembers how it was written, such as `1.50` or `25%`."""

    spelling: str

    @classmethod
    def of(cls, spelling: str, value: float | None = None) -> Self:
        number = cls(spelling if value is None else value)
        number.spelling = spelling
        return number


class SheetError(str):
    """What a failed formula shows, such as `#DIV/0!`."""


class Repeated(str):
    """The values of a repeated tag, such as a reference's keywords. Reads as their joined text."""

    values: tuple[str, ...]

    @classmethod
    def of(cls, values: Sequence[str], separator: str = "; ") -> Self:
        cell = cls(separator.join(values))
        cell.values = tuple(values)
        return cell


def is_empty(cell: object) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    if isinstance(cell, float):
        return math.isnan(cell)
    # Asking pandas about its own missing values would mean importing it.
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def text_of(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if is_empty(cell):
        return ""
    if isinstance(cell, Typed):
        return cell.spelling
    if isinstance(cell, datetime.datetime) and cell.timetz() == datetime.time():
        return str(cell.date())
    if isinstance(cell, list | tuple | dict):
        return json.dumps(cell, ensure_ascii=False, default=text_of)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return str(cell)


def plain_text(cell: object, what: str) -> str:
    """The cell as tidy text. `what` names it in the error, if it holds something else."""
    if isinstance(cell, list | tuple | set | Mapping):
        raise RowError(f"{what} is a list or an object; give it as text")
    if isinstance(cell, SheetError):
        raise RowError(f"{what} is the spreadsheet error {cell}; mend that cell")
    return tidy(text_of(cell))


def readable_text(cell: object) -> str:
    """The text that a judge gets: lists and maps as lines, and markup resolved."""
    value = unpack(cell)
    is_container = isinstance(value, list | tuple | dict)
    # A text such as "[1]" is no list of texts.
    if is_container and (not isinstance(cell, str) or "'" in cell or '"' in cell):
        with suppress(RecursionError):
            # A \u escape may have spelt half of a character.
            return _as_lines(value).encode(errors="backslashreplace").decode()
    return without_markup(text_of(cell))


def _as_lines(value: object) -> str:
    if not isinstance(value, list | tuple | dict):
        return without_markup(text_of(value))
    items = _labelled_items(value) if isinstance(value, dict) else [("", item) for item in value]
    texts = ((label, _as_lines(item)) for label, item in items)
    return "\n".join(f"{label}: {text}" if label else text for label, text in texts if text.strip())


def _labelled_items(value: Mapping[object, object]) -> list[tuple[str, object]]:
    """A message's text is labelled with its speaker, and any other item with its key."""
    items = {text_of(key): item for key, item in value.items()}
    if items.get("type") == "text" and "text" in items:
        del items["type"]
        return [("", items.pop("text")), *items.items()]
    for speaker, content in _MESSAGE_KEYS:
        if isinstance(items.get(speaker), str) and content in items:
            return [(text_of(items.pop(speaker)), items.pop(content)), *items.items()]
    return list(items.items())


def has_no_text(cell: object) -> bool:
    """Whether `readable_text` gives nothing to read, or only a stand-in for a missing value."""
    return is_blank(cell) or ((text := readable_text(cell)) is not cell and is_blank(text))


def is_blank(cell: object, depth: int = 0) -> bool:
    """As `has_no_text`, for the cell as it is written: markup counts as text."""
    if isinstance(value := unpack(cell), list | tuple | dict):
        items = value.values() if isinstance(value, dict) else value
        return depth < MAX_DEPTH and all(is_blank(item, depth + 1) for item in items)
    text = fold_text(text_of(value))
    # Cn takes in the emoji that are newer than Python's tables.
    signs = (c for c in text if c.isalnum() or unicodedata.category(c) in ("So", "Cn"))
    read = "".join(islice((sign for sign in signs if sign not in _BLANK_SIGNS), 100))
    if not read:
        return not _EMOTICON.search(text)
    return isinstance(cell, SheetError) or (read.isalpha() and bool(_STAND_IN.fullmatch(text)))


def is_undecided(cell: object) -> bool:
    """Whether a cell of labels is empty, or says something like "maybe"."""
    text = fold_text(text_of(cell))
    return not text or text in _UNDECIDED or bool(_STAND_IN.fullmatch(text))


def truth(cell: object) -> bool | None:
    """A label as true or false. None if the row has none, or its reviewers disagree."""
    text = fold_text(unicodedata.normalize("NFKC", text_of(cell)))
    if noted := {"".join(groups) for groups in _LABEL_IN_NOTES.findall(text)}:
        text = noted.pop() if len(noted) == 1 else ""
    if _TRUE.fullmatch(text) or _FALSE.fullmatch(text):
        return bool(_TRUE.fullmatch(text))
    if is_undecided(text):
        return None
    raise RowError(
        f"{quote(cell)} is neither true nor false; write 1/0, true/false, yes/no or include/exclude"
    )


def unpack(cell: object) -> object:
    """The list or map that a cell holds, written as JSON, Python or NumPy does; else the cell."""
    if hasattr(cell, "tolist"):
        return cell.tolist()
    text = cell.strip() if isinstance(cell, str) else ""
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return cell
    try:
        return json.loads(text, parse_float=Typed.of, strict=False)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            # NumPy prints no commas, and Python would join its strings into one.
            if _QUOTED_LIST.fullmatch(text):
                return [ast.literal_eval(item) for item in _QUOTED.findall(text)]
            return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return cell


def map_of(cell: object, field: str) -> dict[str, object]:
    value = unpack(cell)
    if is_empty(value):
        return {}
    # Arrow gives a map as pairs, and fills a struct with nulls for the keys of other rows.
    if isinstance(value, list) and all(isinstance(p, list | tuple) and len(p) == 2 for p in value):
        value = {text_of(key): item for key, item in value}
    if not isinstance(value, Mapping):
        raise RowError(f'{field} is {quote(cell)}; write a map such as {{"an atom": 1}}')
    return {tidy(text_of(key)): item for key, item in value.items() if item is not None}


def tidy(text: str) -> str:
    """Normalises accents and spaces, so that texts which look alike are equal."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def fold_text(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def fold_name(name: str) -> str:
    """Equal for `Answer Key`, `answer_key` and `answerKey`."""
    return re.sub(r"[\s_\-\ufeff]", "", unicodedata.normalize("NFKC", name).casefold())


def quote(cell: object) -> str:
    text = text_of(cell)
    return repr(text if len(text) <= 60 else text[:60] + "…")


def listing(names: Sequence[str]) -> str:
    rest = f" and {len(names) - 30} more" if len(names) > 30 else ""
    return ", ".join(map(quote, names[:30])) + rest
