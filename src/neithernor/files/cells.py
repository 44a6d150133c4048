"""One cell as text, a truth value, a list or a map."""

import ast
import datetime
import json
import math
import re
import unicodedata
import warnings
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Self

from neithernor.errors import RowError
from neithernor.limits import MAX_DEPTH

_TRUE = re.compile(r"1([.,]0+)?(e\+?0+)?|t(rue)?|y(es)?|included?|relevant")
_FALSE = re.compile(r"0([.,]0+)?(e\+?0+)?|f(alse)?|no?|excluded?|(ir|not )relevant")
_UNDECIDED = ("maybe", "unsure", "unclear", "undecided")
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


def has_no_text(cell: object, depth: int = 0) -> bool:
    """Whether a cell is empty, only stands in for a missing value, or holds nothing to read."""
    if isinstance(value := unpack(cell), list | tuple | dict):
        items = value.values() if isinstance(value, dict) else value
        return depth < MAX_DEPTH and all(has_no_text(item, depth + 1) for item in items)
    text = fold_text(text_of(value))
    # Cn takes in the emoji that are newer than Python's tables.
    signs = (c for c in text if c.isalnum() or unicodedata.category(c) in ("So", "Cn"))
    read = "".join(islice((sign for sign in signs if sign not in _BLANK_SIGNS), 100))
    if not read:
        return not _EMOTICON.search(text)
    return isinstance(cell, SheetError) or (read.isalpha() and bool(_STAND_IN.fullmatch(text)))


def truth(cell: object) -> bool | None:
    text = fold_text(text_of(cell))
    if _TRUE.fullmatch(text) or _FALSE.fullmatch(text):
        return bool(_TRUE.fullmatch(text))
    if not text or text in _UNDECIDED or _STAND_IN.fullmatch(text):
        return None
    raise RowError(f"{quote(cell)} is neither true nor false; write 1/0, true/false or yes/no")


def unpack(cell: object) -> object:
    """The list or map that a cell holds, written as JSON, Python or NumPy does; else the cell."""
    if hasattr(cell, "tolist"):
        return cell.tolist()
    if not isinstance(cell, str) or (text := cell.strip())[:1] + text[-1:] not in ("[]", "{}"):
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
    """Without the differences that no reader sees, which would make two atoms of one."""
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
