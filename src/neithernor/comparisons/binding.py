"""Tells a rule's comparisons from its statements, and binds them to the columns and values."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from lark import Token, Tree
from packaging.version import Version

from neithernor.comparisons.comparison import MIRRORED, Comparison, Link
from neithernor.comparisons.constants import constant_of, quantity_in
from neithernor.comparisons.conventions import PERCENT, VERSION, Convention, conventions_of
from neithernor.comparisons.expressions import (
    Constant,
    Expression,
    Name,
    Operation,
    ReadAs,
    is_year,
    names_in,
)
from neithernor.comparisons.grammar import (
    Written,
    is_quoted,
    operands_of,
    parse_arithmetic,
    parse_comparison,
    unquoted,
)
from neithernor.comparisons.values import unit_in, unit_of
from neithernor.errors import RowError, RunError, warn
from neithernor.files.cells import fold_name, listing
from neithernor.files.rows import Table
from neithernor.quantities.amounts import Amount
from neithernor.quantities.dates import Moment, moments_of
from neithernor.quantities.numbers import amount_of
from neithernor.records.values import ValueQuestion

_READ_AS: dict[type, ReadAs] = {str: "text", bool: "truth", Version: "version"}
_SENTENCE = re.compile(r"(?i)(?:the|an?|it|its|they|their|he|she|his|her|this|there|we|you) \S+ \S")
_AS_STATEMENT = (
    "If it is a statement about the text, write it in words, such as `p is under 0.05`, "
    "in the rule or under `atoms`"
)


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
    names = _Names(table, values, is_open=rows_may_lack_columns or not table)
    names.survey(possible_columns(wordings.values()))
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
                found += [text for side in written.sides for text in _possible_names(side)]
            elif " " not in wording:
                found.append(wording)
    return list(dict.fromkeys(map(unquoted, found)))


def _possible_names(side: str) -> list[str]:
    """`a-b` may be one name or a subtraction."""
    operands = operands_of(side)
    return [side, *operands, *(part for one in operands for part in re.split("[-/]", one))]


class _Names:
    """The columns and values that a rule can name. A value goes before a column of its name."""

    def __init__(
        self, table: Table | None, values: Mapping[str, ValueQuestion], *, is_open: bool
    ) -> None:
        self.table, self.is_open = table, is_open
        self._values = {fold_name(name): _value(name, one) for name, one in values.items()}
        self._columns = (
            {*map(fold_name, (*table.header, *table.columns))} - {""} if table else set()
        )
        self._all = [*values, *(table.columns if table else ())]
        self._conventions: dict[str, Convention] = {}

    def survey(self, texts: Iterable[str]) -> None:
        if self.table:
            used = {self.table.find(text) for text in texts if fold_name(text) in self._columns}
            self._conventions = conventions_of(self.table, used)

    def find(self, side: str) -> Name | None:
        text = unquoted(side)
        if re.search(r"^-|\s-|-\s", text) and text.casefold() not in map(str.casefold, self._all):
            return None  # `total - cost` is not the column `total_cost`.
        if fold_name(text) in self._values:
            return self._values[fold_name(text)]
        if not self.table or fold_name(text) not in self._columns:
            return None
        column = self.table.find(text)
        return Name(column, False, self._conventions.get(column, Convention()), unit_in(column))

    def require(self, side: str) -> Name:
        text = unquoted(side)
        if name := self.find(side):
            return name
        if self.is_open and not self.nearest(text):
            return Name(text, False, unit=unit_in(text))
        absent = f"{self.table.name} has no column" if self.table else "there is no column"
        hint = f"; there are {listing(self._all)}."
        if nearest := self.nearest(text):
            hint = f". Did you mean {' or '.join(map(repr, nearest))}?"
        raise RowError(
            f"{absent} {text!r}, and no value has that name{hint} To read it from the text, "
            f"declare it under `values`. {_AS_STATEMENT}"
        )

    def nearest(self, text: str, cutoff: float = 0.75) -> list[str]:
        by_words = {_sorted_words(name): name for name in self._all}
        close = difflib.get_close_matches(_sorted_words(text), by_words, 3, cutoff)
        return [by_words[words] for words in close] if len(text) > 2 else []


def _value(name: str, question: ValueQuestion) -> Name:
    convention = Convention(
        decimal_sign=".",
        percent="points" if PERCENT.search(f"{name} {question.ask}") else None,
        kinds=frozenset([question.type]),
    )
    return Name(name, True, convention, unit_of(question, name))


def _sorted_words(name: str) -> str:
    """Equal for `year of publication` and `Publication Year`."""
    words = re.findall(r"[^\W_]+", name[:200].casefold())
    return "".join(sorted(word for word in words if word not in ("the", "of", "in", "a")))


def _bind(wording: str, names: _Names) -> Comparison | None:
    if not (written := parse_comparison(wording)):
        return _lone_name(wording, names)
    sides, signs = list(written.sides), list(written.signs)
    is_range = len(signs) == 2 and _has_name(sides[1], names) and not _SENTENCE.match(sides[0])
    if signs and (is_range or _is_constant(sides[0], names)):
        # The subject comes first: `2010 <= year < 2020` is `year >= 2010` and `year < 2020`.
        sides[:2], signs[0] = (sides[1], sides[0]), MIRRORED.get(signs[0], signs[0])
    elif len(signs) > 1 and _has_name(sides[0], names):
        raise RowError("it holds two comparisons. Join them with AND or OR, in capitals")
    if _is_prose(written, sides, names):
        if written.form == "chain":
            warn(f"{wording!r} names no column or value, so the model judges it as a statement")
        return None
    if len(signs) > 2:
        raise RowError("it holds several comparisons. Join them with AND or OR, in capitals")
    return _comparison(written, sides, signs, names)


def _lone_name(wording: str, names: _Names) -> Comparison | None:
    """A Boolean column by its name alone. `is_vip` can be nothing else, but `spam` can."""
    if " " in wording:
        return None
    is_identifier = re.fullmatch(r"[^\W_]+(?:_[^\W_]+)+", wording)
    name = names.require(wording) if is_identifier else names.find(wording)
    if not name or not (is_identifier or name.convention.is_boolean):
        return None
    subject = replace(name, read_as="truth")
    return Comparison(subject, (Link(subject, "==", Constant(True)),))


def _is_constant(side: str, names: _Names) -> bool:
    is_quantity = amount_of(side) or moments_of(side)
    return bool(is_quantity or is_quoted(side)) and not names.find(side)


def _has_name(side: str, names: _Names) -> bool:
    return any(map(names.find, _possible_names(side)))


def _is_prose(written: Written, sides: Sequence[str], names: _Names) -> bool:
    """Whether it only happens to hold a sign or a word of the grammar."""
    subject, *others = sides
    is_named = _has_name(subject, names)
    if not written.is_formal:
        has_text = written.form in ("in", "contains") and all(map(is_quoted, others))
        if written.form == "contains" and not has_text:
            return True
        if written.form == "between":
            are_bounds = (_is_constant(side, names) or _has_name(side, names) for side in others)
            return not (is_named and all(are_bounds))
        if not is_named:
            is_short = " " not in subject and subject.lower() not in ("it", "text", "this")
            return not (is_short and (has_text or written.form == "null"))
    if is_named or is_quoted(subject) or names.nearest(subject):
        return False
    operands = [operand for side in sides for operand in operands_of(side)]
    unquoted_operands = [operand for operand in operands if not is_quoted(operand)]
    return any(_SENTENCE.match(one) or len(one.split()) > 4 for one in unquoted_operands)


def _comparison(written: Written, sides: list[str], signs: list[str], names: _Names) -> Comparison:
    subject, others = _expression(sides[0], names), sides[1:]
    is_negated = written.is_negated
    if signs == ["!="]:  # Of a cell with several values, it means that none is equal.
        signs, is_negated = ["=="], True
    is_null = written.form == "null" or (signs == ["=="] and others[0].lower() == "null")
    if is_null or (signs == ["=="] and not unquoted(others[0])):
        if not isinstance(subject, Name):
            raise RowError("only a column or a value can be missing. Test each by its name")
        return Comparison(subject, (), is_negated=is_negated, takes_stand_ins=is_null)
    by_form = {"between": [">=", "<="], "in": ["=="] * len(others), "contains": ["contains"]}
    signs = by_form.get(written.form, signs)
    links = [_link(subject, sign, side, names) for sign, side in zip(signs, others, strict=True)]
    if not any(names_in(side) for link in links for side in (link.left, link.right)):
        raise RowError(f"it names no column and no value. {_AS_STATEMENT}")
    return Comparison(subject, tuple(links), written.form != "in", is_negated)


def _link(subject: Expression, sign: str, side: str, names: _Names) -> Link:
    is_text = is_quoted(side) and side[0] != "`"
    other: Expression
    if not is_text and not amount_of(side) and _is_expression(side, sign, names):
        other = _expression(side, names)
        are_names = isinstance(subject, Name) and isinstance(other, Name)
        read_as: ReadAs = "anything" if are_names and sign in ("==", "!=") else "quantity"
        read_as = "text" if sign == "contains" else read_as
    else:
        other = Constant(constant_of(side, sign, subject if isinstance(subject, Name) else None))
        read_as = _READ_AS.get(type(other.reading), "quantity")
    if read_as != "quantity" and not isinstance(subject, Name):
        raise RowError(f"{side} is no number and no date, as the other side is")
    parts = [*_parts(subject), *_parts(other)]
    constants = [part.reading for part in parts if isinstance(part, Constant)]
    amounts = [one for one in constants if isinstance(one, Amount)]
    symbols = {part.symbol for part in parts if isinstance(part, Operation)}
    is_dated = "-" in symbols or any(
        isinstance(one, Moment)
        or (isinstance(one, Amount) and is_year(one) and 1800 < one.low < 2200)
        for one in constants
    )
    meets_percent = None if symbols & {"*", "/"} else any(one.is_percent for one in amounts)

    def told(part: Expression, read_as: ReadAs) -> Expression:
        if isinstance(part, Operation):
            inner: ReadAs = "text" if part.symbol == "count" else "quantity"
            return replace(part, operands=tuple(told(one, inner) for one in part.operands))
        if isinstance(part, Constant):
            return part
        return replace(
            part, read_as=read_as, may_be_compact_date=is_dated, meets_percent=meets_percent
        )

    return Link(told(subject, read_as), sign, told(other, read_as))


def _is_expression(side: str, sign: str, names: _Names) -> bool:
    """Whether the side after a sign is more than a constant. After `==` a bare word may be text."""
    if names.find(side):
        return True
    if moments_of(side) or side.lower() in ("true", "false", "yes", "no"):
        return False
    if sign in ("==", "!=", "contains"):
        if not names.table and side[0].isalpha() and not VERSION.fullmatch(side):
            return True
        is_slip = ("_" in side and names.nearest(side)) or names.nearest(side, 0.9)
        return bool(is_slip or (parse_arithmetic(side) and _has_name(side, names)))
    return bool(parse_arithmetic(side)) or not re.match(r"(?i)v?\W?\d", side)


def _expression(side: str, names: _Names) -> Expression:
    return names.find(side) or _node(parse_arithmetic(side) or Token("OPERAND", side), names)


def _node(node: Tree[Token] | Token, names: _Names) -> Expression:
    if isinstance(node, Token):
        text = str(node).strip()
        if not names.find(text) or amount_of(text):
            if quantity := quantity_in(unquoted(text)):
                return Constant(quantity)
            spaced = re.sub(r"(?<=\S)([-/])(?=\S)", r" \1 ", text)
            if spaced != text and _has_name(spaced, names) and (tree := parse_arithmetic(spaced)):
                return _node(tree, names)
        return names.require(text)
    if node.data == "call":
        function, *arguments = node.children
        operands = tuple(_node(argument, names) for argument in arguments)
        return Operation(str(function).strip("( ").lower(), operands)
    result = _node(node.children[0], names)
    if node.data == "negative":
        if isinstance(result, Constant) and isinstance(result.reading, Amount):
            return Constant(result.reading.scaled(-1))
        return Operation("-", (Constant(Amount.of(0)), result))
    for symbol, operand in zip(node.children[1::2], node.children[2::2], strict=True):
        result = Operation(str(symbol).strip().replace("×", "*"), (result, _node(operand, names)))
    return result


def _parts(expression: Expression) -> list[Expression]:
    operands = expression.operands if isinstance(expression, Operation) else ()
    return [expression, *(part for operand in operands for part in _parts(operand))]
