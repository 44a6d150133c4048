"""The syntax of a comparison, such as `2010 <= year < 2020` or `sum(claims) - paid > $1,000`.

A column's name may hold any character, so a comparison is first cut into its sides. A side that is
no name and no constant is then parsed as arithmetic.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import Literal

from lark import Lark, LarkError, Token, Tree

from neithernor.comparisons.expressions import AGGREGATES
from neithernor.errors import RowError

MAX_CHARACTERS = 20_000
MAX_OPERATORS = 100
MAX_BRACKETS = 20

_QUOTED = r"""(?:"(?:[^"]|"")*+"|(?<!\w)'[^']*+'|“[^”]*+”|‘[^’]*+’|`[^`]*+`)"""
_PLAIN = r"[^-+*×\/(), ]"
_NOT = "(?:not |does not )"
_TEST = rf"(?:is )?{_NOT}?(?:between |in ?[(\[]|contains? )|is (?:not )?(?:null|empty)$"
_GRAMMAR = rf"""
chain: SIDE (SIGN SIDE)+
SIDE: /(?:{_QUOTED}|[^<>=≤≥≠!]|!(?!=))++/
SIGN: /[=!<>]=|=[<>]|<>|[=<>≤≥≠]/

test: SUBJECT BETWEEN LOW _AND REST | SUBJECT IN LIST | SUBJECT CONTAINS REST | SUBJECT NULL
SUBJECT: /(?>{_QUOTED}|.)+?(?= (?:{_TEST}))/i
BETWEEN: / (?:is )?(?:not )?between /i
IN: / (?:is )?(?:not )?in ?/i
CONTAINS: / {_NOT}?contains? /i
NULL: / is (?:not )?(?:null|empty)$/i
LOW: /(?>{_QUOTED}|.)+?(?= and )/i
_AND: / and /i
LIST: /[(\[].*[)\]]$/
REST: /.+/

?sum: product | sum ADD product
?product: factor | product MULTIPLY factor
?factor: OPERAND | _OPEN sum _CLOSE | _MINUS factor -> negative
    | FUNCTION sum (_COMMA sum)* _CLOSE -> call
FUNCTION.2: /(?:{"|".join(AGGREGATES)}|coalesce) ?\( ?/i
OPERAND: /{_QUOTED}|{_PLAIN}(?:{_PLAIN}|(?<=\d),(?=\d{{3}})|[-\/](?=\w)| (?={_PLAIN}))*+/
ADD: / ?[-+] ?/
MULTIPLY: / ?[*×\/] ?/
_MINUS: /- ?/
_OPEN: /\( ?/
_CLOSE: / ?\)/
_COMMA: / ?, ?/
"""
_SIGNS = {"=": "==", "<>": "!=", "≠": "!=", "≤": "<=", "=<": "<=", "≥": ">=", "=>": ">="}


@dataclass(frozen=True)
class WrittenComparison:
    """A wording in the form of a comparison. Whether it is one depends on what its sides name."""

    form: Literal["chain", "between", "in", "contains", "null"]
    sides: tuple[str, ...]
    signs: tuple[str, ...] = ()
    """Between the sides of a chain."""
    is_negated: bool = False
    is_formal: bool = True
    """False for a lower-case `between`, `in`, `contains` or `is null`, which prose has too."""


def parse_comparison(wording: str) -> WrittenComparison | None:
    if not re.search(rf"(?i)[<>=≤≥≠]| (?:{_TEST})", wording):
        return None
    if len(wording) > MAX_CHARACTERS:
        raise RowError(f"it is over {MAX_CHARACTERS:,} characters. Split it into atoms")
    wording = _without_brackets(" ".join(wording.split()))
    if tree := _parse(wording, "chain"):
        parts = [str(part).strip() for part in tree.children]
        signs = tuple(_SIGNS.get(sign, sign) for sign in parts[1::2])
        return WrittenComparison("chain", tuple(parts[::2]), signs) if all(parts) else None
    if not (tree := _parse(wording, "test")):
        return None
    subject, keyword, *rest = tree.children
    assert isinstance(keyword, Token)
    others = _items(str(rest[0])[1:-1]) if keyword.type == "IN" else list(map(str, rest))
    return WrittenComparison(
        keyword.type.lower(),  # type: ignore[arg-type]
        (str(subject), *others),
        is_negated="not" in keyword.lower(),
        is_formal=keyword.split()[-1].isupper(),
    )


def parse_arithmetic(side: str) -> Tree[Token] | None:
    """None for a lone operand, and for what is no arithmetic."""
    tree = _parse(side, "sum")
    if tree and len(re.findall(r"[-+*×/,]", side)) > MAX_OPERATORS:
        raise RowError(f"it has over {MAX_OPERATORS} operators. Compute a column first")
    if tree and max(_depths(side)) > MAX_BRACKETS:
        raise RowError(f"its brackets are nested over {MAX_BRACKETS} deep. Compute a column first")
    return tree


def operands_of(side: str) -> list[str]:
    if not (tree := parse_arithmetic(side)):
        return [side]
    tokens = tree.scan_values(lambda token: getattr(token, "type", "") == "OPERAND")
    return list(map(str, tokens))


def possible_names(side: str) -> list[str]:
    """Every part of a side that could be a name. `a-b` may be one name or a subtraction."""
    operands = operands_of(side)
    return [side, *operands, *(part for one in operands for part in re.split("[-/]", one))]


def is_quoted(text: str) -> bool:
    return bool(re.fullmatch(_QUOTED, text))


def unquoted(text: str) -> str:
    return text[1:-1].replace('""', '"') if is_quoted(text) else text


def _items(text: str) -> list[str]:
    """Splits a list at commas. If any has a space after it, that of `1,000` only groups digits."""
    grouping = r"(?<=\d),(?=\d{3})|" if ", " in text else ""
    items = re.findall(rf"(?:{_QUOTED}|{grouping}[^,])+", text)
    return [item.strip() for item in items if item.strip()]


def _depths(text: str) -> list[int]:
    return list(accumulate((character == "(") - (character == ")") for character in text))


def _without_brackets(text: str) -> str:
    is_wrapped = len(text) > 2 and text[-1] == ")" and min(_depths(text)[:-1]) > 0
    return text[1:-1].strip() if is_wrapped else text


def _parse(text: str, start: str) -> Tree[Token] | None:
    with suppress(LarkError):
        tree = _parser().parse(text, start=start)
        return tree if isinstance(tree, Tree) else None
    return None


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", start=["chain", "test", "sum"])
