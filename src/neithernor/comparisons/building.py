"""Builds a comparison from its written sides: finds the names, and reads the constants."""

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from lark import Token, Tree
from packaging.version import Version

from neithernor.comparisons.comparison import Comparison, Link
from neithernor.comparisons.conventions import (
    PERCENT,
    VERSION,
    Convention,
    conventions_of,
    version_of,
)
from neithernor.comparisons.expressions import (
    Constant,
    Expression,
    Name,
    Operation,
    ReadAs,
    is_year,
    names_in,
    parts_of,
)
from neithernor.comparisons.grammar import (
    WrittenComparison,
    is_quoted,
    parse_arithmetic,
    possible_names,
    unquoted,
)
from neithernor.errors import RowError
from neithernor.files.cells import fold_name, listing
from neithernor.files.rows import Table
from neithernor.quantities.amounts import Amount, Incomparable, unit_in
from neithernor.quantities.dates import Moment, moments_of
from neithernor.quantities.numbers import amount_of
from neithernor.records.claim import ValueQuestion
from neithernor.records.value_types import Reading, unit_of

_READ_AS: dict[type, ReadAs] = {str: "text", bool: "truth", Version: "version"}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_DOTTED = re.compile(r"\d+(?:\.\d+)*")
_SEVERAL = re.compile(r"""(?i)["“”]|(?:^|\s)'|\s(?:and|or|not)\s|&&|\|\||, |^[(\[]""")
_AS_STATEMENT = (
    "If it is a statement about the text, write it in words, such as `p is under 0.05`, "
    "in the rule or under `atoms`"
)


class Names:
    """The columns and values that comparisons can name. A value goes before a column."""

    def __init__(
        self,
        table: Table | None,
        values: Mapping[str, ValueQuestion],
        wanted: Iterable[str],
        *,
        is_open: bool,
    ) -> None:
        """The `wanted` columns are scanned. Where `is_open`, an unknown name is a column too."""
        self.table, self.is_open = table, is_open
        self._values = {fold_name(name): _value(name, one) for name, one in values.items()}
        self._all = list(values)
        self._columns: set[str] = set()
        self._conventions: dict[str, Convention] = {}
        if table:
            self._all += table.columns
            self._columns = {*map(fold_name, (*table.header, *table.columns))} - {""}
            used = {table.find(text) for text in wanted if fold_name(text) in self._columns}
            self._conventions = conventions_of(table, used)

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

    def occur_in(self, side: str) -> bool:
        """Whether a side, or an operand of it, is a known name."""
        return any(map(self.find, possible_names(side)))

    def require(self, side: str) -> Name:
        text = unquoted(side)
        if name := self.find(side):
            return name
        nearest = self.nearest(text)
        if self.is_open and not nearest:
            return Name(text, False, unit=unit_in(text))
        absent = f"{self.table.name} has no column" if self.table else "there is no column"
        hint = f"; there are {listing(self._all)}."
        if nearest:
            hint = f". Did you mean {' or '.join(map(repr, nearest))}?"
        raise RowError(
            f"{absent} {text!r}, and no value has that name{hint} To read it from the text, "
            f"declare it under `values`. {_AS_STATEMENT}"
        )

    def nearest(self, text: str, cutoff: float = 0.75) -> list[str]:
        by_words = {_sorted_words(name): name for name in self._all}
        close = difflib.get_close_matches(_sorted_words(text), by_words, 3, cutoff)
        return [by_words[words] for words in close] if len(text) > 2 else []


def comparison_of(written: WrittenComparison, names: Names) -> Comparison:
    """Takes the first side as the subject."""
    subject, others = _expression(written.sides[0], names), written.sides[1:]
    signs, is_negated = list(written.signs), written.is_negated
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
    if not any(names_in(link.left, link.right) for link in links):
        raise RowError(f"it names no column and no value. {_AS_STATEMENT}")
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
        other = Constant(_constant_of(side, sign, subject if isinstance(subject, Name) else None))
        read_as = _READ_AS.get(type(other.reading), "quantity")
    if read_as != "quantity" and not isinstance(subject, Name):
        raise RowError(f"{side} is no number and no date, as the other side is")
    parts = list(parts_of(subject, other))
    constants = [part.reading for part in parts if isinstance(part, Constant)]
    amounts = [one for one in constants if isinstance(one, Amount)]
    symbols = {part.symbol for part in parts if isinstance(part, Operation)}
    has_year = any(is_year(one) and 1800 < one.low < 2200 for one in amounts)
    is_dated = has_year or "-" in symbols or any(isinstance(one, Moment) for one in constants)
    meets_percent = None if symbols & {"*", "/"} else any(one.is_percent for one in amounts)

    def in_context(part: Expression, read_as: ReadAs) -> Expression:
        """The part, with each name in it marked with how to read its cells."""
        if isinstance(part, Operation):
            inner: ReadAs = "text" if part.symbol == "count" else "quantity"
            return Operation(part.symbol, tuple(in_context(one, inner) for one in part.operands))
        if isinstance(part, Constant):
            return part
        return replace(
            part, read_as=read_as, may_be_compact_date=is_dated, meets_percent=meets_percent
        )

    as_versions = None
    has_versions = isinstance(subject, Name) and "version" in subject.convention.kinds
    if has_versions and read_as == "quantity" and _DOTTED.fullmatch(unquoted(side)):
        version = Constant(version_of(unquoted(side)))
        as_versions = Link(in_context(subject, "version"), sign, version)
    return Link(in_context(subject, read_as), sign, in_context(other, read_as), as_versions)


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
        return bool(is_slip or (parse_arithmetic(side) and names.occur_in(side)))
    return bool(parse_arithmetic(side)) or not re.match(r"(?i)v?\W?\d", side)


def _expression(side: str, names: Names) -> Expression:
    return names.find(side) or _node(parse_arithmetic(side) or Token("OPERAND", side), names)


def _node(node: Tree[Token] | Token, names: Names) -> Expression:
    if isinstance(node, Token):
        text = str(node).strip()
        if not names.find(text) or amount_of(text):
            if quantity := _quantity_in(unquoted(text)):
                return Constant(quantity)
            spaced = re.sub(r"(?<=\S)([-/])(?=\S)", r" \1 ", text)
            if spaced != text and names.occur_in(spaced) and (tree := parse_arithmetic(spaced)):
                return _node(tree, names)
        return names.require(text)
    if node.data == "call":
        function, *arguments = node.children
        operands = tuple(_node(argument, names) for argument in arguments)
        return Operation(str(function).strip("( ").lower(), operands)
    if node.data == "negative":
        operand = _node(node.children[0], names)
        if isinstance(operand, Constant) and isinstance(operand.reading, Amount):
            return Constant(operand.reading.scaled(-1))
        return Operation("-", (Constant(Amount.of(0)), operand))
    left, symbol, right = node.children
    operands = _node(left, names), _node(right, names)
    return Operation(str(symbol).strip().replace("×", "*"), operands)


def _quantity_in(text: str) -> Amount | Moment | None:
    if amount := amount_of(text):
        return amount
    moments = set(moments_of(text).values())
    if len(moments) > 1:
        raise RowError(f"{text} could be either of two dates. Write it as YYYY-MM-DD")
    return replace(moments.pop(), is_period=True) if moments else None


def _constant_of(side: str, sign: str, subject: Name | None) -> Reading:
    """Reads a number, a span, a date, a version, a truth value or text.

    `subject` is the column or value on the other side, where that is a lone name.
    """
    text, is_equality = unquoted(side), sign in ("==", "!=")
    convention = subject.convention if subject else Convention()
    kinds = convention.kinds
    if sign == "contains":
        return text
    if is_equality and text.lower() in _TRUTHS:
        names_truth = convention.is_boolean and (text.isalpha() or "text" in kinds)
        if names_truth or side.lower() in ("true", "false"):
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
    is_code = is_equality and is_written_as_text and not convention.float_type
    if (quantity := _quantity_in(text)) and not (is_code and isinstance(quantity, Amount)):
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
    """Whether a constant is a version. `2.10` is one only if the subject holds versions."""
    if moments_of(text) and "." in text:
        return False
    has_versions = subject and (
        subject.convention.is_mostly_versions or re.search(r"(?i)(?<![a-z])version", subject.name)
    )
    if has_versions and _DOTTED.fullmatch(text):
        return True
    return bool(VERSION.fullmatch(text)) and not amount_of(text)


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
