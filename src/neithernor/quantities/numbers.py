"""Reads numbers as people write them: `$1,200.50`, `1.200,50`, `25%`, `two weeks`, `9:15`."""

import re
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from text_to_num import text2num

from neithernor.quantities.amounts import UNITS, Amount, unit_named

_SCALES = {"hundred": 100, "thousand": 10**3, "k": 10**3, "million": 10**6, "mn": 10**6}
_SCALES |= {"billion": 10**9, "bn": 10**9, "dozen": 12}
_WORD = (
    "(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|hundred|thousand"
    "|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|[mb]illion)\b"
)
_CODE = "usd|eur|gbp|chf|jpy|cad|aud|inr"
_CURRENCIES = {"€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "us$": "USD", "c$": "CAD"}
_CURRENCIES |= {"a$": "AUD", "dollar": "$", "euro": "EUR", "pound": "GBP"}
UNIT = rf"(?:{'|'.join(spellings for spellings, _, _ in UNITS.values())})\b"
NUMBER = re.compile(
    rf"""(?<!\w)(?<!\d[.,:/])
    (?P<sign>[-+−])?(?P<money>(?:us|[ca])?\$\ ?|[€£¥₹]\ ?|(?:{_CODE})\ ?)?(?P<late_sign>-)?
    (?:(?P<digits>(?>\d{{1,3}}(?:['’\ ]\d{{3}}(?!\d))+|\d+|(?=\.\d))(?:[.,]\d+)*+)
        (?P<exponent>e[-+]?\d{{1,3}}\b)?(?![:/]\d)
      |(?P<words>(?:a\ (?=hundred|thousand|[mb]illion))?
        {_WORD}(?:(?:(?<=dred|sand|lion)\ and)?[\ -]{_WORD}){{0,20}})
      |(?P<article>(?:half\ )?an?)(?=\ (?:{UNIT}|dozen)))
    (?P<half>\ and\ a\ half|\ ?½)?
    (?:\ ?(?P<scale>{"|".join(_SCALES)}|(?(money)m|(?!)))\b)?
    (?:\ ?(?P<percent>%|per\ ?cent\b)
      |\ ?(?P<cents>cents?\b|pence\b|p\b|¢)
      |\ ?(?P<late_money>[$€£¥₹](?!\ ?\d)|(?:{_CODE}|dollars?|euros?|pounds?)\b)
      |[\ -]?(?P<unit>{UNIT})(?P<late_half>\ and\ a\ half)?(?:[\ -]old\b|\ ago\b)?)?""",
    re.IGNORECASE | re.VERBOSE,
)
_BY_DECIMAL_SIGN = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d\d)*(?:[,'’ ]\d{3})+)(?:\.\d+)?"),
    ",": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[.'’ ]\d{3})+)(?:,\d+)?"),
}
_CLOCK = re.compile(r"(?i)(\d{1,3})(?::([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)? ?(?:([ap])\.?m\.?)?")
LONGEST = 120


@lru_cache(maxsize=10_000)
def amounts_of(text: str) -> dict[str, Amount]:
    """What the text means under each decimal sign that it allows. Empty if it is no number."""
    if len(text) > LONGEST:
        return {}
    text = re.sub(r"^\((.*\d.*)\)$", r"-\1", " ".join(text.split()))  # as accountants write a debt
    if not (found := NUMBER.fullmatch(text.removesuffix("."))):
        return dict.fromkeys(".,", clock) if (clock := _time_of_day(text)) else {}
    return {sign: _amount(number, found) for sign, number in _numbers(found).items()}


def amount_of(text: str) -> Amount | None:
    """The number as English reads it, in which `1,200` is over a thousand."""
    return next(iter(amounts_of(text).values()), None)


def is_money(words: str) -> bool:
    return any(any(found.group("money", "late_money", "cents")) for found in NUMBER.finditer(words))


def _numbers(found: re.Match[str]) -> dict[str, Fraction]:
    if article := found["article"]:
        return dict.fromkeys(".,", Fraction(1, 2 if " " in article else 1))
    if words := found["words"]:
        spelled = re.sub("^a ", "one ", words.lower().replace("-", " "))
        try:
            return dict.fromkeys(".,", Fraction(text2num(spelled, "en")))
        except ValueError:
            return {}
    digits, exponent = found["digits"], found["exponent"] or ""
    numbers = {
        sign: Fraction(re.sub(rf"[^\d{sign}]", "", digits).replace(",", ".") + exponent)
        for sign, pattern in _BY_DECIMAL_SIGN.items()
        if pattern.fullmatch(digits)
    }
    money = (found["money"] or found["late_money"] or "").lower()
    if len(set(numbers.values())) > 1 and (money or exponent):
        # A price has no three decimals, so the mark in `1.200 €` and in `$1,200` groups digits.
        sign = "," if "." in digits and money.startswith(("€", "eur")) else "."
        return {sign: numbers[sign]}
    return numbers


def _amount(number: Fraction, found: re.Match[str]) -> Amount:
    if found["half"] or found["late_half"]:
        number += Fraction(1, 2)
    if found["scale"]:
        number *= _SCALES.get(found["scale"].lower(), 10**6)
    if found["sign"] in ("-", "−") or found["late_sign"]:
        number = -number
    if found["percent"] or found["cents"]:
        number /= 100
    amount = Amount.of(number, unit_named(found["unit"]) if found["unit"] else None)
    money = (found["money"] or found["late_money"] or "").strip().lower().removesuffix("s")
    currency = _CURRENCIES.get(money, money.upper())
    return replace(amount, is_percent=bool(found["percent"]), currency=currency)


def _time_of_day(text: str) -> Amount | None:
    """A time such as `9:15` or `1 pm`, as the hours since midnight."""
    if not (found := _CLOCK.fullmatch(text)):
        return None
    hours, minutes, seconds = (Fraction(part or 0) for part in found.groups()[:3])
    if found[4]:
        hours = hours % 12 + (12 if found[4] in "pP" else 0)
    return Amount.of(hours + minutes / 60 + seconds / 3_600, "hours")
