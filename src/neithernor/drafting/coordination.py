"""A list in a clause: its separators, its items, and the words around it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from neithernor.drafting import old_vocabulary as v
from neithernor.drafting.clauses import SEPARATORS
from neithernor.drafting.words import (
    Words,
    is_adverb,
    key,
)

MIXED = 'it mixes "and" with "or". Check the grouping'


@dataclass(frozen=True)
class Cut:
    """The separator between two items: the words from `start` up to `end`."""

    start: int
    end: int
    conjunction: str
    """ "and", "or" or "nor". A bare comma has none."""
    has_comma: bool


@dataclass(frozen=True)
class Coordination:
    before: Words
    items: tuple[Words, ...]
    after: Words
    conjunction: str
    correlative: str = ""
    doubt: str = ""
    of_verbs: bool = False
    is_deep: bool = False
    """It stands inside a description of the verb's object, and is not that object."""

    def spelled_out(self) -> list[Words]:
        return [self.before + item + self.after for item in self.items]


def separators(words: Words) -> list[Cut]:
    cuts: list[Cut] = []
    for at, word in enumerate(words[1:-1], 1):
        if key(word) in SEPARATORS:
            joined = cuts.pop() if cuts and cuts[-1].end == at else Cut(at, at, "", False)
            conjunction = {"but": "and", ",": "", ";": ""}.get(key(word), key(word))
            has_comma = joined.has_comma or not conjunction
            cuts.append(Cut(joined.start, at + 1, conjunction or joined.conjunction, has_comma))
    return cuts


def loosest(words: Words, cuts: Sequence[Cut]) -> tuple[list[Cut], str, str]:
    """The cuts to make first, their conjunction, and any doubt about that."""
    if not cuts[-1].conjunction:  # Nothing says that what follows is one more choice.
        cuts = [*cuts[:-1], replace(cuts[-1], conjunction="and")]
    marked = [cut for cut in cuts if cut.conjunction]
    kinds = {cut.conjunction for cut in marked}
    if len(kinds) < 2:
        return list(cuts), next(iter(kinds), "and"), ""
    with_comma = [cut.conjunction for cut in marked if cut.has_comma]
    openers = {key(word) for word in words} & v.CORRELATIVES
    if with_comma:
        conjunction, doubt = with_comma[-1], MIXED * (len({*with_comma}) > 1)
    elif len(openers) == 1 and kinds == {"and", "or"}:
        conjunction, doubt = "or" if "both" in openers else "and", ""
    else:
        conjunction, doubt = "or" if "or" in kinds else "and", MIXED
    chosen = [
        cut
        for cut in cuts
        if next((one for one in marked if one.start >= cut.start), marked[-1]).conjunction
        == conjunction
    ]
    return chosen, conjunction, doubt


def pieces(
    words: Words, cuts: Sequence[Cut], start: int = 0, end: int | None = None
) -> list[Words]:
    starts, ends = [start, *(cut.end for cut in cuts)], [*(cut.start for cut in cuts), end]
    return [words[first:last] for first, last in zip(starts, ends, strict=True)]


def past_adverbs(words: Words, at: int) -> int:
    while at < len(words) - 1 and (is_adverb(words[at]) or key(words[at]) in v.CORRELATIVES):
        at += 1
    return at


def without_correlative(found: Coordination) -> Coordination:
    first, before = found.items[0], found.before
    wanted = {"and": "both", "or": "either", "nor": "neither"}.get(found.conjunction)
    if key(first[0]) == wanted and len(first) > 1:
        return replace(found, items=(first[1:], *found.items[1:]), correlative=wanted or "")
    if before and key(before[-1]) == wanted:
        return replace(found, before=before[:-1], correlative=wanted or "")
    return found
