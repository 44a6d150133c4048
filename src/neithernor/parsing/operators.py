"""Parses the operator syntax, such as `a AND NOT (b OR c)`, into formulas."""

import re
from itertools import accumulate, zip_longest

from neithernor.errors import RowError
from neithernor.limits import MAX_DEPTH
from neithernor.logic.formula import (
    And,
    Atom,
    Count,
    Formula,
    Iff,
    Implies,
    Infix,
    Neither,
    Not,
    check_atom_count,
    too_deep,
)
from neithernor.logic.spelling import Token, match_brackets, tokenize, unquote

_INFIXES = {kind.keyword: kind for kind in Infix.__subclasses__()}
_COUNTS = {kind.keyword: kind for kind in Count.__subclasses__()}
_QUOTE_IT = "put the atom in double quotes"
_IN_COMPARISON = re.compile(
    r"""(?P<quotation>(?<![^\s(;])"(?:[^"]++|"")*+"(?!\w))
    |(?<=[=<>,\[])(?:"[^"]*+"|\s?'[^']*+')          # status=="NOT done"
    |\b(?:IS|is)\s+NOT\s+(?i:null|empty)\b
    |\bNOT\s+(?=(?i:in\s*[(\[]|between\s|contains?\s+["'“])|CONTAINS?\s)
    |\bBETWEEN\s(?:(?!\b(?:AND|OR|THEN)\b).){1,200}AND\b
    |\bbetween\s+\W?\d\S{0,30}\s+AND(?=\s+\W?\d)""",
    re.VERBOSE,
)
"""The stretches of a comparison whose capital words are no operators."""
_OPERAND_FOLLOWS = re.compile(r"(?:^|[(;]|\b(?:AND|X?OR|IFF?|THEN|NO[RT]|BUT|UNLESS|EXCEPT))\s*$")
_EXCEPTIONS = ("UNLESS", "EXCEPT")
_COMPARES = re.compile(
    r"""[<≤≥≠]|(?<![-=])>|=(?!>)|=>\s*\W?\d|\sBETWEEN\s|\sCONTAINS?\s"""
    r"""|(?i:\s(?:in\s*[(\[]|between\s+\W?\d|contains?\s+["'“]|is\s+(?:not\s+)?(?:null|empty)$))"""
)
_BUT_NOT = "BUT"
_AFTER_EXCEPT = ("IF", "WHEN", "WHERE", "FOR")


def has_operator(text: str) -> bool:
    """Whether the text has a keyword outside double quotes."""
    return any(token.kind == "keyword" for token in tokenize(text))


def is_comparison_like(text: str) -> bool:
    """Whether an atom has the signs or words of a comparison. Only its table can tell for sure."""
    return bool(_COMPARES.search(text))


def parse_formula(text: str) -> Formula:
    return _parse(text, tokenize(text))


def parse_rule(text: str) -> Formula:
    """A formula that may also say `a UNLESS b`, `a EXCEPT b` and `a BUT NOT b`.

    These bind most loosely. Only rules have them: exam questions write EXCEPT for emphasis.
    """
    tokens = _rule_tokens(text)
    read: list[Token] = []
    for token, after in zip_longest(tokens, tokens[1:]):
        if read and _is_exception(read[-1]):
            filler = ("NOT",) if read[-1].word == _BUT_NOT else _AFTER_EXCEPT
            if token.word in filler and not text[read[-1].end : token.start].strip():
                continue
        follows_operand = bool(read) and read[-1].kind != "keyword" and read[-1].word != "("
        if follows_operand and after:
            opens_operand = after.word not in (*_INFIXES, ")", ";", "NOR", "THEN")
            is_but_not = (token.word, after.word) == (_BUT_NOT, "NOT")
            if is_but_not or (token.word in _EXCEPTIONS and opens_operand):
                token = token._replace(kind="keyword")
        read.append(token)
    return _parse(text, read)


def _rule_tokens(text: str) -> list[Token]:
    """Tokenizes a rule, leaving the AND of `BETWEEN` and the NOT of `NOT IN` as text."""

    def hidden(found: re.Match[str]) -> str:
        before = text[max(0, found.start() - 20) : found.start()]
        is_operator = found[0].startswith("NOT") and _OPERAND_FOLLOWS.search(before)
        return found[0] if found["quotation"] or is_operator else re.sub("[A-Z]", "x", found[0])

    return [
        token if token.kind == "keyword" else token._replace(word=text[token.start : token.end])
        for token in tokenize(_IN_COMPARISON.sub(hidden, text))
    ]


def _is_exception(token: Token) -> bool:
    return token.kind == "keyword" and token.word in (*_EXCEPTIONS, _BUT_NOT)


def _parse(text: str, tokens: list[Token]) -> Formula:
    if not tokens:
        raise RowError("The formula is empty. Write an atom, or atoms joined by AND, OR or NOT.")
    if not any(token.kind == "keyword" for token in tokens):
        return _atom(text, tokens)
    return _Parser(text, tokens).whole()


def _atom(text: str, tokens: list[Token]) -> Atom:
    if len(tokens) == 1 and tokens[0].kind == "quotation":
        return Atom(unquote(tokens[0].word))
    return Atom(text[tokens[0].start : tokens[-1].end])


class _Parser:
    """A precedence-climbing parser. A bracket's position tells whether it groups or is text."""

    def __init__(self, text: str, tokens: list[Token]) -> None:
        self.text = text
        self.tokens = [*tokens, Token("keyword", "", len(text), len(text))]
        self.partners = match_brackets(tokens)
        self.closers = set(self.partners.values())
        self.keywords_before = [0, *accumulate(token.kind == "keyword" for token in tokens)]
        self.at = 0
        self.nesting = 0
        self.atoms: set[str] = set()

    def whole(self) -> Formula:
        formula = self.expression(0, in_count=False)
        if self.word:
            raise self.unexpected()
        return formula

    @property
    def word(self) -> str:
        return self.tokens[self.at].word

    def take(self, word: str) -> bool:
        if self.word != word:
            return False
        self.at += 1
        return True

    def expression(self, tighter_than: int, in_count: bool) -> Formula:
        self.nesting += 1
        if self.nesting > 2 * MAX_DEPTH + 2:  # Each level of a formula may have its brackets.
            raise too_deep()
        formula = self.operand(in_count)
        while (kind := _INFIXES.get(self.word)) and kind.binding > tighter_than:
            parts = [formula]
            while self.take(kind.keyword):
                parts.append(self.expression(kind.binding, in_count))
            formula = kind(tuple(parts))
        if tighter_than == 0 and _is_exception(self.tokens[self.at]):
            formula = self.with_exceptions(formula, in_count)
        self.nesting -= 1
        return formula

    def with_exceptions(self, formula: Formula, in_count: bool) -> Formula:
        """Parses UNLESS, EXCEPT and BUT NOT. Only the last can repeat without ambiguity."""
        while True:
            word, start = self.word, self.at + 1
            self.at = start
            exception = self.expression(Iff.binding, in_count)
            is_bracketed = self.partners.get(start) == self.at - 1
            if word == _BUT_NOT and isinstance(exception, And) and not is_bracketed:
                self.at = start
                raise self.error("It is unclear whether BUT NOT covers the AND", "Add brackets")
            formula &= ~exception
            if not _is_exception(self.tokens[self.at]):
                return formula
            if word != _BUT_NOT or self.word != _BUT_NOT:
                raise self.error("It is unclear what this exception is to", "Add brackets")

    def operand(self, in_count: bool) -> Formula:
        if self.take("NOT"):
            return Not((self.expression(And.binding, in_count),))
        if self.take("IF"):
            condition = self.expression(0, in_count)
            if not self.take("THEN"):
                raise self.error("IF has no THEN", f"Write IF a THEN b, or {_QUOTE_IT}")
            return Implies((condition, self.expression(Iff.binding, in_count)))
        if self.take("NEITHER"):
            parts = [self.expression(And.binding, in_count)]
            while self.take("NOR"):
                parts.append(self.expression(And.binding, in_count))
            if len(parts) == 1:
                remedy = "Write NEITHER a NOR b, with brackets around a compound a or b"
                raise self.error("NEITHER has no NOR", remedy)
            return Neither(tuple(parts))
        if self.word in _COUNTS:
            return self.count()
        if self.opens_group(in_count):
            self.at += 1
            formula = self.expression(0, in_count=False)
            self.close()
            return formula
        return self.atom(in_count)

    def count(self) -> Formula:
        kind = _COUNTS[self.word]
        number, *rest = [token.word for token in self.tokens[self.at + 1 : self.at + 4]]
        is_number = number.isdecimal() and len(number) < 10
        if not is_number or [word.upper() for word in rest] != ["OF", "("]:
            remedy = f"Write {kind.keyword} 2 OF (a; b; c), or {_QUOTE_IT}"
            raise self.error(f"{kind.keyword} does not begin a count", remedy)
        self.at += 3
        if self.at not in self.partners:
            raise self.unclosed()
        start = self.at
        parts: list[Formula] = []
        while self.take(";" if parts else "("):
            parts.append(self.expression(0, in_count=True))
        self.close()
        has_comma = any(t.kind == "text" and "," in t.word for t in self.tokens[start : self.at])
        if len(parts) == 1 and has_comma and not self.holds_keyword(start):
            self.at = start
            remedy = f"Separate its parts with semicolons, or {_QUOTE_IT}"
            raise self.error("The count has commas and only one part", remedy)
        return kind(tuple(parts), int(number))

    def atom(self, in_count: bool) -> Formula:
        start = self.at
        if self.word == "(" and start not in self.partners:
            raise self.unclosed()
        while not self.ends_operand(self.at, in_count):
            if self.holds_keyword(self.at):
                remedy = f"Put an operator before the bracket, or {_QUOTE_IT}"
                raise self.error("Brackets inside an atom hold a keyword", remedy)
            self.at = self.partners.get(self.at, self.at) + 1
        if self.at == start:
            raise self.error("An atom is missing", f"Add one; if the keyword is text, {_QUOTE_IT}")
        tokens = self.tokens[start : self.at]
        may_follow_comma = self.word in ("THEN", *_EXCEPTIONS, _BUT_NOT)
        if may_follow_comma and tokens[-1].word.endswith(",") and tokens[0].word != ",":
            last = tokens.pop()  # The comma of "IF a, THEN b" is punctuation.
            if last.word != ",":
                tokens.append(last._replace(end=last.end - 1))
        atom = _atom(self.text, tokens)
        self.atoms.add(atom.text)
        check_atom_count(len(self.atoms))
        return atom

    def opens_group(self, in_count: bool) -> bool:
        return self.at in self.partners and (
            self.holds_keyword(self.at) or self.ends_operand(self.partners[self.at] + 1, in_count)
        )

    def holds_keyword(self, index: int) -> bool:
        return self.keywords_before[self.partners.get(index, index)] > self.keywords_before[index]

    def ends_operand(self, index: int, in_count: bool) -> bool:
        token = self.tokens[index]
        return token.kind == "keyword" or index in self.closers or (in_count and token.word == ";")

    def close(self) -> None:
        if not self.take(")"):
            raise self.unexpected()

    def unclosed(self) -> RowError:
        return self.error("A bracket is never closed", f"Close it, or {_QUOTE_IT}")

    def unexpected(self) -> RowError:
        remedy = f"Join the parts with an operator such as AND, or {_QUOTE_IT}"
        return self.error(f"{self.word[:20]} is out of place", remedy)

    def error(self, cause: str, remedy: str) -> RowError:
        position = self.tokens[self.at].start
        before, after = self.text[:position], self.text[position:]
        excerpt = f"…{before[-40:]}" if len(before) > 40 else before
        excerpt += f"{after[:40]}…" if len(after) > 40 else after
        return RowError(f"{cause} at character {position + 1} of {excerpt!r}. {remedy}.")
