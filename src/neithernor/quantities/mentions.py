"""Finds the numbers and dates in prose, each with the words around it that change its meaning."""

import re
from bisect import bisect
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from text_to_num import alpha2digit

from neithernor.quantities.amounts import UNITS, Amount, Incomparable, measure_of
from neithernor.quantities.dates import Moment, moments_of
from neithernor.quantities.numbers import NUMBER, amount_of, amounts_of

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|(?-i:May|MAY)|may(?=,? \d{4})|june?|july?"
    r"|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = (
    r"(?:[0-3]?\d(?:st|nd|rd|th)?|(?:twenty.|thirty.)?"
    r"(?:first|second|third|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf|\w+teen|\w+tie)th))\b"
)
_DATE = re.compile(
    rf"""(?<![\w$€£])(?<!\d[.,/-])(?:
      (?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?(?P<mark>[-/.])\d\d?(?P=mark)(?:\d{{4}}|\d\d)
        |(?:{_DAY}(?:\s+of)?[\s-]*{_MONTH}|{_MONTH}\s*(?:the\s+)?{_DAY})(?:,?[\s-]*\d{{4}})?)
      (?:(?:T|,?\s(?:at\s)?)\d\d?:\d\d(?::\d\d)?(?:\ ?[ap]m\b)?(?:Z|[+-]\d\d:\d\d|\ UTC|\ GMT)?)?
      |{_MONTH},?\s+(?:of\s+)?\d{{4}}|\d\d?/\d{{4}}|(?P<year>(?:19|20)\d\d)
    )(?!\w|[.,]\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_BOUND = re.compile(
    r"(?i)(?:\b(?P<negated>not?|n't) )?(?:(?P<above>\b(?:over|above|(?:more|older|longer) than)|>)"
    r"|(?P<below>\b(?:under|below|almost|nearly|not yet|(?:less|fewer|younger) than)|<)"
    r"|(?P<from>\bat least|≥)|(?P<to>\b(?:at most|up to)|≤)|\bbetween) ?$"
)
_OPEN_END = re.compile(r"(?i)(?P<decade>(?<=\d0)'?s\b)|\+(?!\s*\d)| or (?:more|older|over)\b")
_RANGE = ("-", "–", "to", "or")
FAR, _HAIR = Fraction(10**30), Fraction(1, 10**9)


class Mention(NamedTuple):
    words: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.words)


def dates_in(text: str) -> list[Mention]:
    return [Mention(found[0].rstrip("."), found.start()) for found in _DATE.finditer(text)]


def numbers_in(text: str) -> list[Mention]:
    """Such as `$1,200`, `over 65`, `30 to 40` or `2 years 3 months`, but no part of a date."""
    dates = [end for found in _DATE.finditer(text) if not found["year"] for end in found.span()]
    groups: list[list[re.Match[str]]] = []
    for found in NUMBER.finditer(text):
        if bisect(dates, found.start()) % 2:
            continue
        if groups and len(groups[-1]) == 1 and _joined(groups[-1][0], found):
            groups[-1].append(found)
        else:
            groups.append([found])
    mentions = []
    for group in groups:
        start, end = group[0].start(), group[-1].end()
        before, after = _BOUND.search(text, max(0, start - 30), start), _OPEN_END.match(text, end)
        start, end = before.start() if before else start, after.end() if after else end
        mentions.append(Mention(text[start:end], start))
    return mentions


def phrase_in(reply: str, text: str) -> str:
    """The text's own spelling of a reply's words. Empty if they are not in the text."""
    words = reply.strip(" \t\n.\"'“”*`").split()
    pattern = r"(?<!\w)" + r"\s+".join(map(re.escape, words)) + r"(?!\w)"
    return found[0] if words and (found := re.search(pattern, text, re.IGNORECASE)) else ""


def gives_date(said: str, stated: str) -> bool:
    is_part = bool(phrase_in(said, stated))  # such as "1 March" of "1 March 2025"
    return is_part or bool({*moments_in(said).values()} & {*moments_in(stated).values()})


def gives_number(said: str, stated: str) -> bool:
    """Whether each number that is said is among those stated, as "18" is in "18 months old"."""

    def figures(words: str) -> list[Amount]:
        return [amount for found in NUMBER.finditer(words) if (amount := amount_of(found[0]))]

    def is_same(one: Amount, other: Amount) -> bool:
        is_equal = one.low == other.low or (other.is_percent and one.low == other.low * 100)
        return is_equal and (one.unit == other.unit or None in (one.unit, other.unit))

    given, options = figures(said), figures(stated)
    return bool(given) and all(any(is_same(one, other) for other in options) for one in given)


def amount_in(words: str, decimal_sign: str = ".") -> Amount | None:
    """What a mention of a number means. A bound or a range is an amount with two ends."""
    found = list(NUMBER.finditer(words))
    options = [amounts_of(one[0]) for one in found]
    if len(found) not in (1, 2) or not all(options):
        return None
    amount, *rest = (one.get(decimal_sign) or next(iter(one.values())) for one in options)
    try:
        if rest and _is_smaller_unit(rest[0], amount):
            amount += rest[0]
        elif rest:
            if rest[0].is_percent and not amount.is_percent:
                amount = amount.scaled(Fraction(1, 100))
            return replace(rest[0], low=min(amount.to(rest[0].unit).low, rest[0].low))
    except Incomparable:
        return None
    if after := _OPEN_END.match(words, found[-1].end()):
        return replace(amount, high=amount.low + 10 - _HAIR if after["decade"] else FAR)
    bound = _BOUND.search(words[: found[0].start()])
    if not bound or not any(bound.group("above", "below", "from", "to")):
        return amount
    is_negated = bool(bound["negated"])
    margin = _HAIR if bool(bound["above"] or bound["below"]) != is_negated else 0
    if bool(bound["above"] or bound["from"]) != is_negated:
        return replace(amount, low=amount.low + margin, high=FAR)
    return replace(amount, low=-FAR, high=amount.high - margin)


def moments_in(words: str) -> dict[str, Moment]:
    """What a mention of a date means, as `moments_of` gives it."""
    words = alpha2digit(" ".join(words.split()), "en", threshold=0).replace(" the ", " ")
    # A year of two digits is read where one century is far likelier than the other.
    words = re.sub(r"^(\d\d?[/.]\d\d?[/.])([0-2]\d|3[0-5])\b", r"\g<1>20\2", words)
    return moments_of(re.sub(r"^(\d\d?[/.]\d\d?[/.])([5-9]\d)\b", r"\g<1>19\2", words))


def _joined(first: re.Match[str], second: re.Match[str]) -> bool:
    """Whether two numbers make one range, or one amount in two units."""
    if second.start() - first.end() > 6:
        return False
    text, one, other = first.string, amount_of(first[0]), amount_of(second[0])
    gap = text[first.end() : second.start()].strip(", ").lower()
    if not one or not other or second["article"]:
        return False
    if gap in ("", "and") and _is_smaller_unit(other, one):
        return True
    is_between = (
        gap == "and" and text[max(0, first.start() - 8) : first.start()].lower() == "between "
    )
    if second["percent"] and not first["percent"]:
        one = one.scaled(Fraction(1, 100))
    return (is_between or gap in _RANGE) and one.unit in (None, other.unit) and one.low < other.low


def _is_smaller_unit(one: Amount, other: Amount) -> bool:
    if not one.unit or not other.unit or measure_of(one.unit) != measure_of(other.unit):
        return False
    return UNITS[one.unit][2] < UNITS[other.unit][2]
