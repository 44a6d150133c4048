"""Finds what an exam question asks, and rewrites it as the stem shown beside each atom."""

import re
from dataclasses import dataclass
from typing import Literal

from neithernor.parsing.negation import positive
from neithernor.parsing.statements import StatementList
from neithernor.sentences import is_abbreviation

_I = re.IGNORECASE
_BOUNDARY = re.compile(r"(?<=[.?!])(?<!\.[A-Z]\.)(?=\s{1,9}[A-Z])|(?<=\n)(?![a-z\n])")
_QUESTION = re.compile(r"\b(?:which|what|who|how many)\b|\?", _I)
_ABOUT_TRUTH = re.compile(
    r"\b(?:true|correct|accurate|valid|holds?|statements?|assertions?)\b(?! (?:pair|match))", _I
)
_COUNTING = re.compile(r"\bhow many\b|^(?!.{0,300}\bwhich\b).{0,300}\bnumber of\b", _I)
_HOW_MANY = re.compile(r"\bhow many\b", _I)
_ABOUT_THE_LIST = re.compile(
    r"\b(?:above|following|these|them|statements|pairs|given|listed|how many (?:are|have|can)\b)",
    _I,
)
# A sentence made of these words alone says nothing about the subject.
_PROCEDURAL_WORDS = """
    a about above alternative alternatives among an and answer answers any appropriate are as
    assertion assertions based be below best by carefully choice choices choose code codes
    combination consider context correct direction directions each evaluate examine false find five
    following follows for four from given help how i identify ii iii in is it label labeled labelled
    light list listed many mark mentioned most number of on one ones option options or other out
    per pick question r read reason reference regarding respect right s select statement
    statements stated study suitable that the them there these three tick to true two under use
    using which with your"""
_PROCEDURAL = frozenset(_PROCEDURAL_WORDS.split())
_REWRITES = [
    (re.compile(pattern, _I), replacement)
    for pattern, replacement in {
        r"\bof above\b": "of the above",
        r"\b(?:the |(?<=which ))(\w{1,20}) (?:given|listed|mentioned|stated) above\b": (
            r"the following \1"
        ),
        r"(?<=which )(?=the following)": "of ",
        r"\bthe (?:(?:given|listed) above|above(?:[- ](?:given|mentioned|listed))?)\b": (
            "the following"
        ),
        r"\bwhich of (?:these|the following|the) (?:two |three )?scenarios\b": "which scenario",
    }.items()
]
_POINTER = re.compile(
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


@dataclass(frozen=True)
class Stem:
    text: str
    negated: bool = False
    """Whether the question asked for the opposite of `text`."""
    atoms_are: Literal["answer", "statement"] = "answer"


def stem_for_options(question: str) -> Stem:
    sentences, negated = _in_the_positive(_sentences(question))
    return Stem("".join(sentences).strip(), negated)


def stem_for_statements(found: StatementList, *, keep_negation: bool) -> Stem:
    sentences = _sentences_around(found)
    negated = False
    if not keep_negation:
        sentences, negated = _in_the_positive(sentences)
    if asks_how_many(found):
        sentences = [_without_number(sentence) for sentence in sentences]
    kept = [sentence for sentence in sentences if not _is_procedural(sentence)]
    asking = next((n for n in reversed(range(len(kept))) if _QUESTION.search(kept[n])), None)
    if asking is not None:
        kept[asking] = _about_one_item(kept[asking])
    text = "".join(kept).strip()
    if asking is not None and "?" in kept[asking]:
        judged = bool(_ABOUT_TRUTH.search(kept[asking]))
    else:
        is_lead_in = bool(text) and text[-1] not in ".?!"
        asked = [sentence for sentence in sentences if _QUESTION.search(sentence)]
        judged = not is_lead_in or any(map(_ABOUT_TRUTH.search, [*kept[-1:], *asked[-1:]]))
        judged = judged or found.noun not in ("", "scenario", "case", "pair")
    return Stem(text, negated, "statement" if judged else "answer")


def has_own_subject(option: str, question: str) -> bool:
    """Whether an option such as `None of them ...` makes a claim that the question did not ask."""
    opening = _POINTER.match(option)
    if not opening or _NAMES_THE_OPTIONS.search(option[: opening.end() + 20]):
        return False
    tail = option[opening.end() :]
    if opening["word"].lower() in ("above", "foregoing") and not _NOUN_AND_VERB.match(tail):
        return False
    # What follows a stop or a "because" only gives a reason.
    tail = re.split(r"[,;:.(] |\bbecause\b", tail, maxsplit=1)[0]
    sentences = [sentence for sentence in _sentences(question[-2000:]) if sentence.strip()]
    asking = next((s for s in sentences[::-1] if _QUESTION.search(s)), "".join(sentences[-1:]))
    return not _roots(tail) <= _roots(asking)


def asks_how_many(found: StatementList) -> bool:
    return any(map(_counts_the_list, _sentences_around(found)))


def _sentences(text: str) -> list[str]:
    """Splits at sentences and at new lines, and keeps every character."""
    cuts = [
        at.start() for at in _BOUNDARY.finditer(text) if not is_abbreviation(text, at.start() - 1)
    ]
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


def _sentences_around(found: StatementList) -> list[str]:
    if found.closing and found.lead[-6:].lower().strip() in ("among", "of", "out of"):
        return _sentences(f"{found.lead} the following, {found.closing}")
    return _sentences(f"{found.lead}\n{_capitalised(found.closing)}")


def _counts_the_list(sentence: str) -> bool:
    return bool(_COUNTING.search(sentence.strip()) and _ABOUT_THE_LIST.search(sentence))


def _without_number(sentence: str) -> str:
    """Turns "how many" into "which", since the formula does the counting."""
    if not _counts_the_list(sentence):
        return sentence
    sentence = re.sub(r"\b(?:total )?number of (?:the )?", "", sentence, count=1, flags=_I)
    return _HOW_MANY.sub(lambda found: "Which" if found[0][0] == "H" else "which", sentence)


def _in_the_positive(sentences: list[str]) -> tuple[list[str], bool]:
    """Removes the negation of the sentence that asks, and says whether there was one."""
    for index in [n for n, sentence in enumerate(sentences) if sentence.strip()][::-1][:6]:
        sentence = sentences[index]
        if restated := positive(sentence):
            return [*sentences[:index], restated, *sentences[index + 1 :]], True
        if "?" in sentence or (
            not sentence.rstrip().endswith(".") and not _is_procedural(sentence)
        ):
            break
    return sentences, False


def _is_procedural(sentence: str) -> bool:
    words = re.findall(r"\w+", sentence.casefold())
    is_prose = any(len(word) > 3 for word in words) and not re.search(r"[=<>{}]", sentence)
    return is_prose and _PROCEDURAL.issuperset(words)


def _capitalised(text: str) -> str:
    start = len(text) - len(text.lstrip())
    return text[:start] + text[start : start + 1].upper() + text[start + 1 :]


def _roots(text: str) -> set[str]:
    words = [
        word for word in re.findall(r"\w+", text) if word.lower() not in _STOP_WORDS or word == "A"
    ]
    return {re.sub(r"(?<=\w{3})(?:ing|e?d|e?s|e)$", "", word.lower()) for word in words}


def _about_one_item(sentence: str) -> str:
    rewritten = sentence
    for pattern, replacement in _REWRITES:
        rewritten = pattern.sub(replacement, rewritten)
    return _capitalised(rewritten) if sentence.lstrip()[:1].isupper() else rewritten
