"""Plain-English compounds: `both x and y`, `either x or y`, `neither x nor y`, `x but not y`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from neithernor.logic.formula import Formula, all_of, either, neither
from neithernor.parsing.reading import brief
from neithernor.parsing.references import LONGEST

Kind = Literal["both", "either", "neither", "but not", "and", "or"]
Words = tuple[str, ...]

_LONGEST_NEW_ATOM = 5
_I = re.IGNORECASE
_FORMS: dict[Kind, tuple[str, str]] = {
    "both": ("both ", "and|&"),
    "either": ("either ", "or"),
    "neither": ("neither ", "nor|or"),
    "but not": ("", "but not|and not"),
    "and": ("", "and|&"),
    "or": ("", "or"),
}
_STOP_WORDS = frozenset({"a", "an", "the", "only", "alone"})
_VERDICT = re.compile(r" (?:is|are) (?:correct|true|right)$", _I)
_ONLY = re.compile(r"^(?:only|just) |[ ,]{1,2}(?:only|alone|\(only\))\.?$", _I)
_LOOKS_COMPOUND = re.compile(r"(?:both|either|neither|none|all of)\b|.{1,200} but not ", _I)
# These show that the coordination sits inside a sentence, whose other words belong to both parts.
_SENTENCE = re.compile(
    r"[,;:.?!] |\b(?:is|are|was|were|has|have|had|do|does|did|can|could|will|would|may|might|must"
    r"|should|if|because|when|depending|that|which|not|and|or|nor|but)\b",
    _I,
)
_VERB_WORDS = """
    agree agrees apply applies ate became become becomes began belong belongs bought broke brought
    built buy buys came caught cause causes chose come comes contain contains decrease decreases
    depend depends die dies drank drew drove eat eats exist exists fail fails fall falls fell felt
    flew flies fly forgot fought found gave get gets give gives go goes got grew grow grows heard
    held help helps hid hit increase increases kept knew know knows led left lie lies like likes
    live lives lose loses lost made make makes met need needs occur occurs owns paid ran read remain
    remains require requires rise rises rode rose said sang sat saw say says see sees sell sells
    sent slept sold speak speaks spoke stays stole stood swam take takes taught threw told took use
    uses want wants went win wins won wore work works wrote"""
_VERBS = frozenset(_VERB_WORDS.split())
_LINKS = frozenset({"of", "in", "on", "at", "for", "to", "with", "from", "by", "the", "a", "an"})
_ASKS_FOR_A_STATEMENT = re.compile(
    r"\b(?:follows?|true|false|correct|statements?|conclu\w{2,6}|infer\w{0,5}|deduced?|why"
    r"|happen\w{0,3}|found|shows?|suggests?|know|known|claims?|describes?|explains?|case"
    r"|indicates?|means?|impl(?:y|ies)|says?|tells?|learn|effects?|results?|outcomes?)\b",
    re.IGNORECASE,
)
_ASKS_FOR_A_THING = re.compile(
    r"\b(?:which|who|where|what(?! (?:is|was) the\b))(?: [^\s.?]{1,30}){2}", re.IGNORECASE
)
_SHORT_WORDS = "am an as at be by do go he if in is it me my no of on or ox so to up us we"
_ORDINARY = frozenset(_SHORT_WORDS.split())


@dataclass(frozen=True)
class Compound:
    kind: Kind
    parts: tuple[str, ...]
    is_sentence: bool

    @property
    def is_marked(self) -> bool:
        """Whether a word such as `both` marks it as logic, unlike `salt and pepper`."""
        return self.kind not in ("and", "or")

    @property
    def joins_phrases(self) -> bool:
        is_repetitive = len(set(map(words_of, self.parts))) < len(self.parts)
        return not is_repetitive and not any(map(_SENTENCE.search, self.parts))

    @property
    def has_standalone_parts(self) -> bool:
        """Whether it is marked as logic, and its parts can be answers on their own."""
        return self.is_marked and self.has_short_parts

    @property
    def has_short_parts(self) -> bool:
        lengths = [len(part.split()) for part in self.parts]
        is_balanced = max(lengths) <= _LONGEST_NEW_ATOM and lengths[-1] <= lengths[0] + 2
        return is_balanced and not self.is_sentence

    def may_share_words(self, question: str) -> bool:
        """Whether one part may hold words that belong to all, as `left` in `Ann and Bo left`."""
        # Only `x but not y` and bare joins can have the shared words in front.
        opens_bare = self.kind not in ("both", "either", "neither")
        parts = list(self.parts)
        if opens_bare:
            parts[0] = parts[0][:1].lower() + parts[0][1:]
        verbs = [has_verb(part) for part in parts]
        if any(verbs):
            return not all(verbs) and (verbs[-1] or opens_bare)
        first, last = words_of(parts[0]), words_of(parts[-1])
        if all(word.istitle() for part in self.parts for word in part.split()):
            return False
        if self.is_sentence or _ASKS_FOR_A_STATEMENT.search(question[-200:]):
            return len(last) > 1 or (opens_bare and len(first) > 1)
        if len(last) != len(first) + 1:
            return len(last) > len(first)
        # One word more: "both milk and orange juice", or "neither tea nor coffee soothes".
        may_be_a_verb = last[-1].endswith("s") and not first[-1].endswith("s")
        return may_be_a_verb or not _ASKS_FOR_A_THING.search(question[-200:])

    def joining(self, parts: Sequence[Formula]) -> Formula:
        if self.kind == "but not":
            return parts[0] & ~parts[1]
        return {"either": either, "or": either, "neither": neither}.get(self.kind, all_of)(*parts)


def looks_compound(text: str) -> bool:
    return bool(_LOOKS_COMPOUND.match(text))


def unclear_note(text: str) -> str:
    return f"{brief(text)} may be a compound, but its parts are unclear, so it is one atom."


def compounds_in(text: str) -> list[Compound]:
    """Every way to split the option into parts, which may hold an `and` of their own."""
    if len(text) > LONGEST:
        return []
    is_sentence = text[:1].isupper() and text.endswith(".")
    text = re.sub(r"(?<!\.\w)\.$", "", without_only(" ".join(text.split())))
    text = _VERDICT.sub("", text)
    for kind, (opening, joiner) in _FORMS.items():
        if not text.lower().startswith(opening):
            continue
        body, joint = text[len(opening) :], re.compile(rf",? (?:{joiner}) ", _I)
        cuts = [(body[: at.start()], body[at.end() :]) for at in joint.finditer(body)]
        *firsts, last = joint.split(body)
        listed = (*(part for side in firsts for part in side.split(", ")), last)
        ways = [*cuts[:4], listed] if cuts and kind != "but not" else cuts[:4]
        if ways:
            return [Compound(kind, way, is_sentence) for way in ways if all(map(words_of, way))]
    return []


def without_only(text: str) -> str:
    return _ONLY.sub("", text)


def words_of(text: str) -> Words:
    words = re.findall(r"\w+(?:[-'’.]\w+)*|[^\w\s.,]", text)
    words = [word if len(word) == 2 and is_symbol(word) else word.casefold() for word in words]
    return tuple([word for word in words if word not in _STOP_WORDS] or words[:1])


def options_named(compound: Compound, options: Mapping[int, Words]) -> list[int]:
    """The options that its parts repeat, perhaps sharing words: `both LC and RC circuits`."""
    parts = [words_of(part) for part in compound.parts]
    whole = {word for part in parts for word in part}
    within = {place: words for place, words in options.items() if whole.issuperset(words)}
    named = []
    for part in parts:
        same = [place for place, words in within.items() if words == part]
        fuller = [place for place, words in within.items() if set(part) < set(words) < whole]
        if same or len(fuller) == 1:
            named.append((same or fuller)[0])
    return named


def has_verb(text: str) -> bool:
    """Whether the words seem to be a clause rather than a phrase. It errs towards a clause."""
    words = text.split()
    return any(
        word.islower() and word not in _LINKS and before.lower() not in _LINKS
        for before, word in pairwise(words)
        if word in _VERBS or re.search(r"[^e]ed$", word) or _ends_a_subject(before)
    )


def _ends_a_subject(word: str) -> bool:
    """Whether the word is a name, a pronoun or a plural, which a verb usually follows."""
    is_plural = re.search(r"[^siu'’]s$", word) is not None
    return is_plural or word.istitle() or word in ("he", "she", "it", "we", "you", "they")


def is_symbol(word: str) -> bool:
    """Whether it is so short that its letter case may be its meaning, as in `Mg` and `mg`."""
    return len(word) <= 2 and word.lower() not in _ORDINARY
