"""The words of the operator syntax, shared so that what is printed always reads back."""

import re
from typing import Literal, NamedTuple

KEYWORDS = {"NOT", "IF", "THEN", "NEITHER", "NOR", "AT LEAST", "AT MOST", "EXACTLY"}
"""Each subclass of `Infix` adds its own."""
_CANDIDATE = r"AT\s++(?:LEAST|MOST)|[A-Z]++|Neither|Nor"
_QUOTATION = r'(?<![^\s(;])"(?:[^"]++|"")*+"(?!\w)'
_BOUNDS = r'[^\s()\[\],;"]++, ?[^\s()\[\],;"]++'
# The brackets of a smiley or a half-open interval have no partner.
_LONE_BRACKET = rf"(?<!\S):-?[()]|\({_BOUNDS}\]|\[{_BOUNDS}\)"
_TOKEN = re.compile(
    rf"(?P<quotation>{_QUOTATION})"
    rf'|(?P<keyword>(?<![^\s();"])(?:{_CANDIDATE})(?![^\s();"\[]))'
    rf'|(?P<text>{_LONE_BRACKET}|[^\s();"\[]++|["\[])'
    r"|(?P<mark>[();])"
)
_OPENING_QUOTE = re.compile(r'(?<![^\s(;])"')


class Token(NamedTuple):
    kind: Literal["quotation", "keyword", "mark", "text"]
    word: str
    start: int
    end: int


def tokenize(text: str) -> list[Token]:
    tokens = [
        Token(match.lastgroup, match[0], *match.span())  # type: ignore[arg-type]
        for match in _TOKEN.finditer(text)
    ]
    # "Neither" and "Nor" also begin ordinary sentences, so they are keywords only as a pair.
    neithers = [token.start for token in tokens if _is(token, "NEITHER")]
    nors = [token.start for token in tokens if _is(token, "NOR")]
    for index, token in enumerate(tokens):
        if token.kind != "keyword":
            continue
        word = " ".join(token.word.upper().split())
        lacks_nor = token.word == "Neither" and not (nors and nors[-1] > token.start)
        lacks_neither = token.word == "Nor" and not (neithers and neithers[0] < token.start)
        if word not in KEYWORDS or lacks_nor or lacks_neither:
            tokens[index] = token._replace(kind="text")
        else:
            tokens[index] = token._replace(word=word)
    return tokens


def match_brackets(tokens: list[Token]) -> dict[int, int]:
    """The index of each opening bracket's partner, where it has one."""
    partners, waiting = {}, []
    for index, token in enumerate(tokens):
        if token.word == "(":
            waiting.append(index)
        elif token.word == ")" and waiting:
            partners[waiting.pop()] = index
    return partners


def quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def unquote(quotation: str) -> str:
    return quotation[1:-1].replace('""', '"')


def spell(text: str, place: Literal["alone", "operand", "counted"]) -> str:
    """An atom's text, in quotes if it would otherwise be read as something else in that place."""
    tokens = tokenize(text)
    is_plain = (
        bool(text)
        and text == text.strip()
        and not any(token.kind == "keyword" for token in tokens)
        and [token.kind for token in tokens] != ["quotation"]
        and (place == "alone" or _is_self_contained(text, tokens, place == "counted"))
    )
    return text if is_plain else quote(text)


def _is_self_contained(text: str, tokens: list[Token], is_counted: bool) -> bool:
    """Whether no part of the text can pair up with, or be taken for, the syntax around it."""
    words = [token.word for token in tokens]
    partners = match_brackets(tokens)
    return (
        words.count("(") == words.count(")") == len(partners)
        and partners.get(0) != len(tokens) - 1
        and not {"Neither", "Nor"}.intersection(words)
        and not (is_counted and ";" in words)
        and not text.endswith(",")
        and not any(t.word == '"' and _OPENING_QUOTE.match(text, t.start) for t in tokens)
        and all(
            [token.word for token in tokenize(f"({space}{text})")] == ["(", *words, ")"]
            for space in ("", " ")
        )
    )


def _is(token: Token, keyword: str) -> bool:
    return token.kind == "keyword" and token.word.upper() == keyword
