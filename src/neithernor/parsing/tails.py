"""Tells `None of them can fly`, said of the options, from `None of them is type V`."""

import re

from neithernor.parsing.stems import asking_sentence

_I = re.IGNORECASE
_OPENING = re.compile(
    r"\w+ (?:of )?(?:the )?(?P<word>above|foregoing|preceding|previous|these|them|other|listed"
    r"|given|options|answers|choices)\b",
    _I,
)
_NAMES_THE_OPTIONS = re.compile(
    r"\b(?:answer|option|choice|alternative|response|statement)s?\b", _I
)
_NOUN_AND_VERB = re.compile(r" \w{1,30}s (?:is|are|was|were|has|have)\b", _I)
_STOP_WORDS_TEXT = """
    a able above an answer applicable applies apply appropriate are be can correct could do does
    factors fit fits has have here hold holds is it likely listed may mentioned might
    necessarily of ones possible reasons right so suitable the these things to true valid was
    were will work works would"""
_STOP_WORDS = frozenset(_STOP_WORDS_TEXT.split())


def has_own_subject(option: str, question: str) -> bool:
    """Whether an option such as `None of them ...` makes a claim that the question did not ask."""
    opening = _OPENING.match(option)
    if not opening or _NAMES_THE_OPTIONS.search(option[: opening.end() + 20]):
        return False
    tail = option[opening.end() :]
    if opening["word"].lower() in ("above", "foregoing") and not _NOUN_AND_VERB.match(tail):
        return False
    # What follows a stop or a "because" only gives a reason.
    tail = re.split(r"[,;:.(] |\bbecause\b", tail, maxsplit=1)[0]
    return not _roots(tail) <= _roots(asking_sentence(question))


def _roots(text: str) -> set[str]:
    words = [
        word for word in re.findall(r"\w+", text) if word.lower() not in _STOP_WORDS or word == "A"
    ]
    return {re.sub(r"(?<=\w{3})(?:ing|e?d|e?s|e)$", "", word.lower()) for word in words}
