"""Reads an answer out of generated text, giving None rather than a guess."""

import re
from collections.abc import Sequence

from neithernor.backends.thinking import without_thinking

_CHOOSING = r"(?i:pick|choose|select|go with|say|is|be)[\s:*]{1,9}"
_IS_RIGHT = r"\**\s(?:is|seems|looks)\s(?:the\s)?(?:most\s)?(?:correct|right|true|best|answer)"

_NUMBER = r"(?<![\w.-])(\d{1,3}(?:\.\d{1,9})?)(?!\w|\.\d)( ?%)?+"
_RANGE = re.compile(r"\b0 ?(?:to|-|–) ?10\b")
_OUT_OF_TEN = r"(?:/|out of) ?10\b"
# A number before any other word counts something, as in "2 weeks" or "20% of patients".
_COUNTS_SOMETHING = r"[ -](?!(?:confiden|sure|certain|likel|because|since|as\b|on a scale))[a-z]"


def read_label(reply: str, labels: Sequence[str]) -> int | None:
    """The label that the reply states last as its answer, or opens with, or alone chooses."""
    reply = without_thinking(reply).strip()
    label = _any_of(labels)
    stated = re.findall(rf"(?i:answer(?: is)?)[\s:*(\[]{{1,9}}(?i:option )?{label}(?!\w)", reply)
    if found := stated or _opening_label(reply, labels):
        return labels.index(found[-1])
    mention = rf"(?:\(|[Oo]ption \(?){label}(?!\w)\)?+"
    mentioned = set(re.findall(mention, reply))
    # A reply may discuss an option without choosing it, as in "Option B says".
    chosen = rf"{_CHOOSING}{mention}|{mention}(?:{_IS_RIGHT}|\**[.!\n]|(?<=\))\Z)|\A{mention}(:|\Z)"
    if len(mentioned) == 1 and re.search(chosen, reply):
        return labels.index(mentioned.pop())
    return None


def opens_with_label(reply: str, labels: Sequence[str] = ("A", "B")) -> bool:
    """Whether the reply gives its label first, so that the rest of it does not matter."""
    return bool(_opening_label(reply.strip(), labels))


def read_confidence(reply: str) -> float | None:
    """The one number from 0 to 10 in the reply, or its one percentage, as a probability."""
    reply = _RANGE.sub("", without_thinking(reply)).strip()
    found = _opening_confidence(reply)
    if not found:
        reply = re.sub(_OUT_OF_TEN, ";", reply)
        found = re.findall(rf"{_NUMBER}(?=\s(?:or|to|and)\s\d|(?!{_COUNTS_SOMETHING}))", reply)
    shares = {float(number) / (100 if percent else 10) for number, percent in found}
    return shares.pop() if len(shares) == 1 and max(shares) <= 1 else None


def opens_with_confidence(reply: str) -> bool:
    """Whether the reply gives its number first, so that the rest of it does not matter."""
    return bool(_opening_confidence(reply.strip()))


def _opening_label(reply: str, labels: Sequence[str]) -> list[str]:
    # "A" is a word too, so an opening label must be followed by a mark or by nothing.
    return re.findall(rf"\A[*(\[]{{0,3}}{_any_of(labels)}(?:[.):\]*\n]|\Z)", reply)


def _opening_confidence(reply: str) -> list[tuple[str, str]]:
    # "1. First, ..." opens a list, so the number must end its line or name its scale.
    return re.findall(rf"\A\**{_NUMBER}(?:[*. ]*(?:\n|\Z)| ?{_OUT_OF_TEN})", reply)


def _any_of(labels: Sequence[str]) -> str:
    return f"({'|'.join(map(re.escape, labels))})"
