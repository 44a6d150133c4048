"""Label schemes of exams, and the removal of options' labels and of their copy in a question."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

DIGITS = tuple(str(number) for number in range(1, 31))
_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
ROMANS = tuple("x" * (number // 10) + _UNITS[number % 10] for number in range(1, 21))
LETTERS = tuple(ascii_lowercase)
ASSERTION = ("a", "r")
SCHEMES = (DIGITS, ROMANS, LETTERS, ASSERTION, tuple("pqrstu"), tuple("xyz"))
ORDINALS = ("first", "second", "third", "fourth", "fifth")

_OWN_LABEL = re.compile(
    r"\s{0,9}(?i:option |choice )?[(\[（]?(\w{1,4})"
    r"(?:[)\]）][.:]?|[.:](?=\s|[^\W\d]{2})|[、．]|(?<=[A-Z]) [-–—](?= [^\W\d]{2}))\s{0,9}(?=\S)"
)
_CONTINUES = re.compile(
    r"[,&]|(?:and|or|but)(?: not)? (?:[(\[]|(?:\w|[ivx]+)\b)|(?:only|alone)\.?$"
    r"|(?:is|are) (?:not )?(?:true|false|(?:in)?correct|right|wrong)\b",
    re.I,
)
_SPECIES = re.compile(r"[A-Z]\. [a-z]{2,20}(?:us|is|a|um|[ae]ns|ae|i|er)")
_NUMERALS = {
    **{ord("①") + place: f"({digit})" for place, digit in enumerate(DIGITS[:20])},
    **{ord("Ⅰ") + place: roman.upper() for place, roman in enumerate(ROMANS[:12])},
    **{ord("ⅰ") + place: roman for place, roman in enumerate(ROMANS[:12])},
    ord("\N{NO-BREAK SPACE}"): " ",
}
_TOKEN = re.compile(r"\w+|\S")
_REACH = 200
_SEPARATORS = frozenset({".", ",", ";", "|", "/", "?", "*", "or", "and"})
_MARK = re.compile(
    r"(?:(?<![^\s?:,;.*|])(?:(?:option|choice) )?[(\[（]?(?:[a-z]|\d{1,2}|[ivx]{2,4})"
    r"(?:[)\]）][.:]?|[.:、．]| ?[-–—=](?=\s)|(?=\t))\*{0,2}|[①-⑳•●▪◦‣]|(?<=\n)(?-i:[A-Z])(?= )"
    r"|(?<=\n)[ \t]{0,8}[-*–]?)[ \t]{0,8}\Z",
    re.I,
)
_BULLET = re.compile(r"(?<=\n)[ \t]{0,8}[-*•][ \t]{1,8}\Z")
_HEADING = re.compile(
    r"(?:\A|(?<=[\n.?!:])|(?<= )(?=(?-i:[A-Z])))[ \t#*]{0,9}"
    r"(?:(?:the |your )?(?:(?:answer|possible|available|candidate) )?"
    r"(?:options?|choices?|answers|alternatives)(?: are)?"
    r"|(?:choose|select|pick) (?:from|one)(?: of)?(?: the following)?(?: options| choices)?)"
    r"[ *]{0,3}[:：\n][\s*]{0,9}\Z",
    re.I,
)
_INSTRUCTION = re.compile(
    r"(?<=\s)(?:(?:(?:the|your|correct|final) ){0,2}answer(?: is)? ?:?|A:"
    r"|(?:please )?(?:answer|reply|respond|select|choose|pick|give)\b[^\n]{0,60}"
    r"\b(?:letters?|options?|answer|choice)\b[^\n]{0,60}(?:\s{1,9}answer:)?)\s{0,9}\Z",
    re.I,
)


def with_plain_numerals(text: str) -> str:
    return text.translate(_NUMERALS)


def places(*schemes: Sequence[str], size: int) -> dict[str, int]:
    """Each label's place in a list of that size. Earlier schemes win where two share a label."""
    return {label: place for row in schemes[::-1] for place, label in enumerate(row[:size])}


def without_own_labels(choices: Sequence[str]) -> list[str]:
    """Strips the labels from options that all begin `(a)`, `(b)` and so on."""
    numbered = [with_plain_numerals(choice[:1]) + choice[1:] for choice in choices]
    found = [match for choice in numbered if (match := _OWN_LABEL.match(choice))]
    labels = tuple(match[1].lower() for match in found)
    texts = [match.string[match.end() :].strip() for match in found]
    in_order = any(labels == scheme[: len(choices)] for scheme in (DIGITS, ROMANS, LETTERS))
    in_order = in_order and len(choices) > 1 and not all(map(_SPECIES.fullmatch, choices))
    # In "(i) only" and "(ii) and (iii)" the label is the option's subject.
    if len(found) == len(choices) and in_order and not any(map(_CONTINUES.match, texts)):
        return texts
    return [choice.strip() for choice in choices]


def without_copy(question: str, choices: Sequence[str]) -> str:
    """Strips a copy of all the options from the end of the question.

    Otherwise each atom would be judged beside the options.
    """
    folded = "".join(question.casefold().split())
    if len(choices) < 2 or "".join(choices[0].casefold().split()).rstrip(".") not in folded:
        return question
    instruction = _INSTRUCTION.search(question, max(0, len(question) - _REACH))
    ends = [len(question), instruction.start()] if instruction else [len(question)]
    for end in ends:
        if (start := _start_of_copy(question[:end], choices)) is not None:
            return question[:start].rstrip()
    return question


def _start_of_copy(text: str, choices: Sequence[str]) -> int | None:
    tokens = list(_TOKEN.finditer(text))
    words = [token[0].casefold() for token in tokens]
    waiting = [_TOKEN.findall(choice.casefold().rstrip(" .,;")) for choice in choices]
    waiting.sort(key=len, reverse=True)
    end, start, all_marked = len(words), len(text), True
    while waiting:
        found = next((w for w in waiting if w and words[max(0, end - len(w)) : end] == w), None)
        if found is None:
            if not end or words[end - 1] not in _SEPARATORS or start - tokens[end - 1].start() > 12:
                return None
            end -= 1
            continue
        waiting.remove(found)
        start = tokens[end - len(found)].start()
        all_marked &= bool(_MARK.search(text, max(0, start - 24), start))
        for pattern in (_MARK, _BULLET):
            if mark := pattern.search(text, max(0, start - 24), start):
                start = mark.start()
        while end and tokens[end - 1].start() >= start:
            end -= 1
    start = len(text[:start].rstrip("*"))
    heading = _HEADING.search(text, max(0, start - _REACH), start)
    if heading:
        return heading.start()
    return start if all_marked else None
