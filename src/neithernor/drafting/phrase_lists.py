"""Finds a list of nouns, adjectives or prepositional phrases, and where it starts and ends."""

from dataclasses import replace
from itertools import pairwise

from neithernor.drafting import old_vocabulary as v
from neithernor.drafting.clauses import head_of, starts_description
from neithernor.drafting.coordination import (
    MIXED,
    Coordination,
    Cut,
    past_adverbs,
    pieces,
    separators,
    without_correlative,
)
from neithernor.drafting.sharing import shares_ending, with_shared_article, with_shared_head
from neithernor.drafting.verb_lists import verb_places
from neithernor.drafting.words import (
    GLUE,
    Words,
    can_be_noun,
    is_adjective,
    is_plural,
    key,
    key_at,
    singular,
    verb_form,
    verb_of,
)

SHARED_WORDS = "check which words the items of its list share"
_RELATES_TWO = frozenset(
    {"between", "combination", "combining", "combines", "combined", "mixture", "mix", "comparison"}
)
_NO_ITEMS = ("not", "namely", "etc", "etc.", "alone", "aged", f"with{GLUE}or{GLUE}without")
_SHORT = 12
"""Words of a predicate that is simple enough to hold several lists."""


def phrase_list(words: Words, *, has_verb: bool, bare_commas: bool) -> Coordination | None:
    """With `bare_commas`, a list needs no "and" or "or"."""
    cuts = separators(words)
    verbs = set(verb_places(words, len(words))) if has_verb else set()
    ends = [cut for cut in cuts if cut.conjunction] or cuts[-1:] * bare_commas
    if bare_commas and cuts and cuts[-1] not in ends and _is_item(words, cuts[-1], cuts[-1]):
        ends.append(cuts[-1])
    found = [one for cut in ends if (one := _list_ending_at(words, cuts, cut, verbs))]
    # The outermost first: a list's items may hold lists of their own.
    return min(found, key=_rank, default=None)


def _rank(found: Coordination) -> tuple[int, int, bool]:
    return len(found.before), len(found.after), found.conjunction == "and"


def _is_item(words: Words, cut: Cut, last: Cut) -> bool:
    """Whether the words after a comma are an item like the last, and no aside."""
    first = key(words[cut.end])
    if first in v.RELATIVES | v.FINITE_AUXILIARIES | v.CORRELATIVES or first in _NO_ITEMS:
        return False
    if first in v.PREPOSITIONS:
        return cut != last and key(words[last.end]) in v.PREPOSITIONS
    is_participle = verb_form(first) in ("past", "ing") and not can_be_noun(first)
    return not (is_participle and key_at(words, cut.end + 1) in v.PREPOSITIONS | v.DETERMINERS)


def _list_ending_at(
    words: Words, every: list[Cut], last: Cut, verbs: set[int]
) -> Coordination | None:
    if not last.conjunction and not _is_item(words, last, last):
        return None
    cuts, inner = [last], False
    for cut in reversed(every[: every.index(last)]):
        between = range(cut.end, cuts[0].start)
        if any(at in verbs and key(words[at]) in v.FINITE_AUXILIARIES for at in between):
            break
        if not cut.has_comma:
            is_simple = not any(at in verbs or key(words[at]) in v.PREPOSITIONS for at in between)
            if cut.conjunction == last.conjunction and is_simple and not cuts[0].has_comma:
                cuts.insert(0, cut)
            inner = inner or (cut.conjunction != last.conjunction and is_simple)
        elif cut.conjunction in ("", last.conjunction) and _is_item(words, cut, last):
            cuts.insert(0, cut)
        else:
            break
    end = _end_of_item(words, last.end, verbs, last.conjunction)
    start, doubt = _start_of_list(words, cuts, verbs, words[last.end : end])
    if start >= cuts[0].start or _relates_its_items(words, start, last.conjunction):
        return None
    items = pieces(words, cuts, start, end)
    if not shares_ending(items, words[end:]):
        rest = next((cut.start for cut in every if cut.start >= end and cut.has_comma), len(words))
        items[-1], end = words[last.end : rest], rest
    found = Coordination(words[:start], tuple(items), words[end:], last.conjunction, doubt=doubt)
    found = without_correlative(found)
    is_mixed = any(key(word) in {"and", "or"} - {last.conjunction} for word in words[start:end])
    if is_mixed and len(cuts) == 1 and not (last.has_comma or found.correlative):
        if last.conjunction == "and" and not {"either", "neither"} & {*words[start:end]}:
            return None
        found = replace(found, doubt=MIXED)
    found = replace(found, is_deep=_is_deep(words, start, verbs))
    if _is_compound(found) or _is_unsure(found, cuts, len(every), len(words)):
        return None
    return replace(found, items=with_shared_article(with_shared_head(found.items)))


def _is_deep(words: Words, start: int, verbs: set[int]) -> bool:
    return any(
        starts_description(words, at)
        and not (at - 1 in verbs or key(words[at - 1]) in v.PREPOSITIONS)
        for at in range(1, start)
        if at not in verbs or key(words[at - 1]) not in v.BE
    )


def _is_unsure(found: Coordination, cuts: list[Cut], separator_count: int, length: int) -> bool:
    """Deep in a sentence, a wrong split does more harm than a short list left whole."""
    openers = {key(item[past_adverbs(item, 0)]) in v.PREPOSITIONS for item in found.items}
    if len(openers) > 1 and length > _SHORT:
        return True
    if len(cuts) == 1 and cuts[0].has_comma and cuts[0].conjunction and found.is_deep:
        return True
    if length > _SHORT and separator_count > len(cuts) + ("namely" in found.before):
        has_mixed_items = any(separators(item) for item in found.items) and len(cuts) == 1
        if found.is_deep or has_mixed_items or "," in found.before:
            return True
    if not found.is_deep or found.correlative or len(cuts) > 1:
        return False
    are_people = all(singular(item[head_of(item)]) in v.PEOPLE for item in found.items)
    return bool(found.doubt) or (found.conjunction != "or" and not are_people)


def _end_of_item(words: Words, start: int, verbs: set[int], conjunction: str) -> int:
    for at in range(past_adverbs(words, start) + 1, len(words)):
        word = key(words[at])
        if key(words[start]) in v.RELATIVES and word not in (",", ";"):
            continue
        if word in (",", ";", "but", conjunction) or word in v.FINITE_AUXILIARIES:
            return at
        if key(words[at - 1]) not in v.PREPOSITIONS and starts_description(words, at):
            return at
    return len(words)


def _start_of_list(words: Words, cuts: list[Cut], verbs: set[int], last: Words) -> tuple[int, str]:
    """The first item reaches back as far as it looks like the others."""
    end = cuts[0].start
    starts = []
    for at in range(end - 1, -2, -1):
        word = key_at(words, at)
        if word in v.CORRELATIVES and (word == "both") == (cuts[-1].conjunction == "and"):
            return at, ""
        is_wall = at < 0 or at in verbs or word in v.RELATIVES | {",", ";", "but", "namely"}
        is_wall = is_wall or words[at].endswith(":")
        if (is_wall or word in v.PREPOSITIONS) and at + 1 < end:
            starts.append(at + 1)
        if is_wall and starts:
            break
    if not starts:
        return end, ""
    opener = key(last[past_adverbs(last, 0)])
    if opener in v.RELATIVES:
        return max((at for at in range(end) if key(words[at]) in v.RELATIVES), default=end), ""
    if opener in v.PREPOSITIONS:
        own = [at - 1 for at in starts if key_at(words, at - 1) in v.PREPOSITIONS]
        same = [at for at in own if key(words[at]) == opener]
        return (same or [at for at in own if key(words[at]) != "of"] or own or starts[-1:])[0], ""
    # "asks for": what follows the verb at once is part of it.
    starts = [at for at in starts if key(words[at]) not in v.PREPOSITIONS] or starts
    later = [key(word) for word in words[end:]]
    head = singular(last[head_of(last)])
    for at in starts:
        if singular(words[at + head_of(words[at:end])]) == head:
            return at, ""
    if key(words[starts[0]])[0].isdecimal() and not opener[0].isdecimal():
        starts = starts[1:] or starts  # In "age over 65 or frailty", the number is no item.
    others = pieces(words, cuts, end)[1:-1]
    is_wordy = sum(map(len, others)) >= 3 * len(others) > 3 or any(
        key(word) in v.PREPOSITIONS for item in others for word in item[1:]
    )
    if is_wordy and not any(key(words[at - 1]) in ("with", "of") for at in starts[:-1]):
        return starts[-1], ""  # Long items stand beside the whole first phrase.
    for at, outer in pairwise(starts):
        preposition, noun = key(words[at - 1]), singular(words[at - 2])
        is_parallel = preposition == "of" == key_at(words, cuts[-1].end + len(last)) or (
            preposition in later and preposition != "of"
        )
        wants_article = opener in ("a", "an") and key(words[at]) not in v.DETERMINERS
        if is_parallel or (wants_article and key(words[outer]) in ("a", "an")):
            continue
        if len(cuts) == 1 or preposition not in ("of", "at") or _wants_complement(noun):
            return at, ""
    return starts[-1], SHARED_WORDS * (len(starts) > 1)


def _wants_complement(noun: str) -> bool:
    return noun in v.WANT_A_COMPLEMENT or noun.endswith(("ation", "ence"))


def _relates_its_items(words: Words, start: int, conjunction: str) -> bool:
    """ "between A and B" and "compares A and B" say one thing about a pair."""
    if conjunction != "and":
        return False
    before = [key(word) for word in words[:start]]
    if "between" in before and "and" not in before[before.index("between") :]:
        return True
    near = before[-2:] if before[-1:] == ["of"] else before[-1:]
    return any(word in _RELATES_TWO or verb_of(word) == "compare" for word in near)


def _is_compound(found: Coordination) -> bool:
    """As in "a search and rescue team": two nouns that together name one thing."""
    if found.conjunction != "and" or len(found.items) > 2 or found.correlative:
        return False
    first, second = found.items
    is_short = len(first) == 2 and key(first[0]) in ("a", "an") and len(second) == 2
    are_nouns = all(can_be_noun(word) and not is_adjective(word) for word in (first[-1], *second))
    is_activity = key(first[-1]).endswith(("ing", "tion", "ment", "ance", "ence"))
    return is_short and are_nouns and is_activity and not is_plural(second[-1])
