"""Tells a rule's comparisons from its statements, and binds them to the columns and values."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from neithernor.comparisons.building import Names, comparison_of
from neithernor.comparisons.comparison import MIRRORED, Comparison, Link
from neithernor.comparisons.expressions import Constant
from neithernor.comparisons.grammar import (
    WrittenComparison,
    is_quoted,
    operands_of,
    parse_comparison,
    possible_names,
    unquoted,
)
from neithernor.errors import RowError, RunError, warn
from neithernor.files.rows import Table
from neithernor.quantities.dates import moments_of
from neithernor.quantities.numbers import amount_of
from neithernor.records.claim import ValueQuestion

_GOES_TO_MODEL = "{!r} names no column or value, so the model judges it as a statement"
_OPERATOR = re.compile(r"!?[<>=≤≥≠]| (?:NOT )?(?:IN|IS|BETWEEN|CONTAINS|LIKE)\b")
_SENTENCE = re.compile(r"(?i)(?:the|an?|it|its|they|their|he|she|his|her|this|there|we|you) \S+ \S")


def bind_comparisons(
    wordings: Mapping[str, str],
    table: Table | None,
    values: Mapping[str, ValueQuestion],
    *,
    rows_may_lack_columns: bool = False,
) -> dict[str, Comparison]:
    """By name, the atoms that are comparisons. The others are statements.

    With no table, every unknown name is taken as a column. With `rows_may_lack_columns`, as for a
    request to the service, so is one that is not close to a known name.
    """
    wanted = possible_columns(wordings.values())
    names = Names(table, values, wanted, is_open=rows_may_lack_columns or not table)
    found = {}
    for name, wording in wordings.items():
        try:
            if comparison := _bind(wording, names):
                found[name] = comparison
        except RowError as error:
            raise RunError(f"the comparison {wording[:200]!r}: {error}") from None
    return found


def possible_columns(wordings: Iterable[str]) -> list[str]:
    """Every text that `bind_comparisons` may look up as a column."""
    found = []
    for wording in wordings:
        with suppress(RowError):  # Binding reports it.
            if written := parse_comparison(wording):
                found += [text for side in written.sides for text in possible_names(side)]
            elif " " not in wording:
                found.append(wording)
    return list(dict.fromkeys(map(unquoted, found)))


def _bind(wording: str, names: Names) -> Comparison | None:
    if not (written := parse_comparison(wording)):
        _check_is_no_slip(wording, names)
        return _lone_name(wording, names)
    sides, signs = list(written.sides), list(written.signs)
    is_range = len(signs) == 2 and names.occur_in(sides[1]) and not _SENTENCE.match(sides[0])
    if signs and (is_range or _is_constant(sides[0], names)):
        # The subject comes first: `2010 <= year < 2020` is `year >= 2010` and `year < 2020`.
        sides[:2], signs[0] = (sides[1], sides[0]), MIRRORED.get(signs[0], signs[0])
    elif len(signs) > 1 and names.occur_in(sides[0]):
        raise RowError("it holds two comparisons. Join them with AND or OR, in capitals")
    written = replace(written, sides=tuple(sides), signs=tuple(signs))
    if _is_prose(written, names):
        if written.form == "chain":
            warn(_GOES_TO_MODEL.format(wording))
        return None
    if len(signs) > 2:
        raise RowError("it holds several comparisons. Join them with AND or OR, in capitals")
    return comparison_of(written, names)


def _check_is_no_slip(wording: str, names: Names) -> None:
    """Refuses a comparison that the grammar lacks, such as `paid === 5` or `title LIKE "%a%"`."""
    if not (found := _OPERATOR.search(wording)):
        return
    if names.find(wording[: found.start()].strip()):
        raise RowError(
            'write it as `a >= 1`, `a BETWEEN 1 AND 9`, `a IN (1, 2)`, `a contains "b"` or '
            "`a IS NULL`"
        )
    if not found[0].isupper():
        warn(_GOES_TO_MODEL.format(wording))


def _lone_name(wording: str, names: Names) -> Comparison | None:
    """Reads a lone name as `name == true`. A plain word, like `spam`, needs a Boolean column."""
    if " " in wording:
        return None
    is_identifier = re.fullmatch(r"[^\W_]+(?:_[^\W_]+)+", wording)
    is_meant = is_identifier and (names.is_open or names.nearest(wording))
    name = names.require(wording) if is_meant else names.find(wording)
    if is_identifier and not name:
        warn(_GOES_TO_MODEL.format(wording))
    if not name or not (is_identifier or name.convention.is_boolean):
        return None
    subject = replace(name, read_as="truth")
    return Comparison(subject, (Link(subject, "==", Constant(True)),))


def _is_constant(side: str, names: Names) -> bool:
    is_quantity = amount_of(side) or moments_of(side)
    return bool(is_quantity or is_quoted(side)) and not names.find(side)


def _is_prose(written: WrittenComparison, names: Names) -> bool:
    """Whether it is a statement that only happens to hold a sign or a word of the grammar."""
    subject, *others = written.sides
    is_named = names.occur_in(subject) or (not names.table and " " not in subject)
    if not written.is_formal:
        has_text = written.form in ("in", "contains") and all(map(is_quoted, others))
        is_remark = written.form == "in" and len(others) == 1  # as in "text in (brackets)"
        if (written.form == "contains" or is_remark) and not has_text:
            return True
        if written.form == "between":
            are_bounds = (_is_constant(side, names) or names.occur_in(side) for side in others)
            return not (is_named and all(are_bounds))
        if not is_named:
            is_short = " " not in subject and subject.lower() not in ("it", "text", "this")
            return not (is_short and (has_text or written.form == "null"))
    if is_named or is_quoted(subject) or names.nearest(subject):
        return False
    operands = [operand for side in written.sides for operand in operands_of(side)]
    unquoted_operands = [operand for operand in operands if not is_quoted(operand)]
    return any(_SENTENCE.match(one) or len(one.split()) > 4 for one in unquoted_operands)
