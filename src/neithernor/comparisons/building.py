"""Builds a comparison from its written sides, and settles how each name in it is read."""

import re
from dataclasses import replace

from lark import Token, Tree
from packaging.version import Version

from neithernor.comparisons.comparison import Comparison, Link
from neithernor.comparisons.constants import constant_of, quantity_in
from neithernor.comparisons.conventions import VERSION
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
    parse_arithmetic,
    unquoted,
)
from neithernor.comparisons.names import AS_STATEMENT, Names
from neithernor.errors import RowError
from neithernor.quantities.amounts import Amount
from neithernor.quantities.dates import Moment, moments_of
from neithernor.quantities.numbers import amount_of

_READ_AS: dict[type, ReadAs] = {str: "text", bool: "truth", Version: "version"}


def comparison_of(written: Written, sides: list[str], signs: list[str], names: Names) -> Comparison:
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
        raise RowError(f"it names no column and no value. {AS_STATEMENT}")
    return Comparison(subject, tuple(links), written.form != "in", is_negated)


def _link(subject: Expression, sign: str, side: str, names: Names) -> Link:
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


def _is_expression(side: str, sign: str, names: Names) -> bool:
    """Whether the side after a sign is more than a constant. After `==` a bare word may be text."""
    if names.find(side):
        return True
    if moments_of(side) or side.lower() in ("true", "false", "yes", "no"):
        return False
    if sign in ("==", "!=", "contains"):
        if not names.table and side[0].isalpha() and not VERSION.fullmatch(side):
            return True
        is_slip = ("_" in side and names.nearest(side)) or names.nearest(side, 0.9)
        return bool(is_slip or (parse_arithmetic(side) and names.are_in(side)))
    return bool(parse_arithmetic(side)) or not re.match(r"(?i)v?\W?\d", side)


def _expression(side: str, names: Names) -> Expression:
    return names.find(side) or _node(parse_arithmetic(side) or Token("OPERAND", side), names)


def _node(node: Tree[Token] | Token, names: Names) -> Expression:
    if isinstance(node, Token):
        text = str(node).strip()
        if not names.find(text) or amount_of(text):
            if quantity := quantity_in(unquoted(text)):
                return Constant(quantity)
            spaced = re.sub(r"(?<=\S)([-/])(?=\S)", r" \1 ", text)
            if spaced != text and names.are_in(spaced) and (tree := parse_arithmetic(spaced)):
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
