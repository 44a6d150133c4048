"""Reads a comparison's constant: a number, a span, a date, a version, a truth value or text."""

import re
from dataclasses import replace

from neithernor.comparisons.conventions import VERSION, version_of
from neithernor.comparisons.expressions import Name
from neithernor.comparisons.grammar import is_quoted, unquoted
from neithernor.errors import RowError
from neithernor.quantities.amounts import Amount, Incomparable
from neithernor.quantities.dates import Moment, moments_of
from neithernor.quantities.numbers import amount_of
from neithernor.records.value_types import Reading

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_SEVERAL = re.compile(r"""(?i)["“”]|(?:^|\s)'|\s(?:and|or|not)\s|&&|\|\||, |^[(\[]""")


def quantity_in(text: str) -> Amount | Moment | None:
    if amount := amount_of(text):
        return amount
    moments = set(moments_of(text).values())
    if len(moments) > 1:
        raise RowError(f"{text} could be either of two dates. Write it as YYYY-MM-DD")
    return replace(moments.pop(), is_period=True) if moments else None


def constant_of(side: str, sign: str, subject: Name | None) -> Reading:
    """`subject` is the column or value on the other side, where that is a lone name."""
    text, is_equality = unquoted(side), sign in ("==", "!=")
    kinds = subject.convention.kinds if subject else frozenset()
    if sign == "contains":
        return text
    if is_equality and text.lower() in _TRUTHS:
        is_boolean = subject and subject.convention.is_boolean
        if side.lower() in ("true", "false") or (
            is_boolean and (text.isalpha() or "text" in kinds)
        ):
            return _TRUTHS[text.lower()]
    if _is_version(text, subject):
        try:
            return version_of(text)
        except Incomparable as error:
            if not is_equality:
                raise RowError(f"{error}. Write one such as 2.10.0") from None
            return text
    # A code, such as "01234", is compared letter by letter.
    is_written_as_text = is_quoted(side) or (text[:1].isalpha() and "text" in kinds)
    is_code = is_equality and is_written_as_text and not (subject and subject.convention.float_type)
    if (quantity := quantity_in(text)) and not (is_code and isinstance(quantity, Amount)):
        return quantity
    if re.fullmatch(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}", text) and not is_code:
        raise RowError(f"{text} is no date. Write one as YYYY-MM-DD")
    if is_quoted(side):
        return text
    if _SEVERAL.search(text):
        raise RowError(
            f'{text} is more than one value. Write IN ("a", "b"), or quote it as one text'
        )
    if re.fullmatch(r"[\d.]+ ?(?:-|–|to|\.\.) ?[\d.]+", text) and "text" not in kinds:
        raise RowError(f"{text} is a range. Write BETWEEN 1 AND 9, or quote it as text")
    if not is_equality:
        raise RowError(f"{text!r} is no number and no date. To order text, put it in double quotes")
    if kinds and kinds <= {"number", "date"}:
        raise RowError(
            f"{text!r} is no number and no date, as the other side is. If it is text, quote it"
        )
    return text


def _is_version(text: str, subject: Name | None) -> bool:
    """`2.10` is a version only beside versions."""
    if moments_of(text) and "." in text:
        return False
    has_versions = subject and (
        "version" in subject.convention.kinds or re.search(r"(?i)(?<![a-z])version", subject.name)
    )
    if has_versions and re.fullmatch(r"\d+(?:\.\d+)*", text):
        return True
    return bool(VERSION.fullmatch(text)) and not amount_of(text)
