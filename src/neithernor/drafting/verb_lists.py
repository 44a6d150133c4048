"""Finds a list of verbs, as in "insults or threatens someone"."""

from collections.abc import Iterator
from itertools import pairwise

from neithernor.drafting import old_vocabulary as v
from neithernor.drafting.clauses import SEPARATORS, starts_description
from neithernor.drafting.coordination import (
    Coordination,
    Cut,
    loosest,
    past_adverbs,
    pieces,
    separators,
    without_correlative,
)
from neithernor.drafting.words import (
    Words,
    can_be_noun,
    is_adjective,
    is_adverb,
    key,
    key_at,
    singular,
    verb_form,
    verb_of,
)


def verb_list(predicate: Words) -> Coordination | None:
    by_anchor: dict[int, list[Cut]] = {}
    for cut in separators(predicate):
        anchor = _parallel_verb(predicate, cut)
        if anchor is not None:
            # A verb that is itself an item stands for the first of its list.
            anchor = next(
                (
                    a
                    for a, cuts in by_anchor.items()
                    if past_adverbs(predicate, cuts[-1].end) == anchor
                ),
                anchor,
            )
            by_anchor.setdefault(anchor, []).append(cut)
    for anchor, cuts in sorted(by_anchor.items()):
        cuts = _with_bare_verbs(predicate, anchor, cuts)
        if anchor and (separators(predicate[: anchor + 1]) or not any(c.conjunction for c in cuts)):
            continue
        is_finite = verb_form(predicate[past_adverbs(predicate, cuts[0].end)]) != "past"
        if not (is_finite or any(cut.conjunction for cut in cuts)):
            continue  # ", given at night" describes, and is no second verb.
        cuts, conjunction, doubt = loosest(predicate, cuts)
        while anchor and is_adverb(predicate[anchor - 1]) and key(predicate[anchor - 1]) != "not":
            anchor -= 1
        before, items = predicate[:anchor], pieces(predicate, cuts, anchor)
        verb = past_adverbs(items[-1], 0)
        complement = items[-1][verb + 1 :]
        is_shared = key(items[-1][verb]) not in v.FINITE_AUXILIARIES
        items = [item + complement * (is_shared and _wants_object(item)) for item in items[:-1]] + [
            items[-1]
        ]
        found = Coordination(before, tuple(items), (), conjunction, doubt=doubt, of_verbs=True)
        return without_correlative(found)
    return None


def _with_bare_verbs(words: Words, anchor: int, cuts: list[Cut]) -> list[Cut]:
    """In "promotes, mocks or praises it", a lone word between two verbs is one too."""
    every = separators(words)
    lone = [
        cut
        for cut, following in pairwise(every)
        if anchor < cut.start < cuts[-1].start
        and following.start == cut.end + 1
        and every[0].start == anchor + 1
    ]
    return sorted({*cuts, *lone}, key=lambda cut: cut.start)


def _wants_object(item: Words) -> bool:
    verbs = [word for word in item if not is_adverb(word) and key(word) not in v.CORRELATIVES]
    return len(verbs) == 1 and verb_of(verbs[0]) not in v.INTRANSITIVE


def _parallel_verb(words: Words, cut: Cut) -> int | None:
    """The earlier verb that the word after the cut stands beside, if that word is a verb."""
    at = past_adverbs(words, cut.end)
    word, form, first = words[at], verb_form(words[at]), past_adverbs(words, 0)
    is_auxiliary = key(word) in v.FINITE_AUXILIARIES
    verbs = list(verb_places(words, cut.start))
    follows_bare_verb = cut.start - 1 in verbs and verb_form(words[cut.start - 1]) == form
    if not (is_auxiliary or (form and (follows_bare_verb or _acts_as_verb(words, at)))):
        return None
    for anchor in reversed(verbs):
        is_finite = anchor == first or key(words[_before_adverbs(words, anchor)]) in v.RELATIVES
        if is_auxiliary:
            is_singular = key(word) in ("is", "has", "does", "was")
            clashes = is_singular and verb_form(words[anchor]) == "base"
            if is_finite and not clashes and key(word) not in v.MODALS:
                return 0 if anchor == first else anchor
        elif verb_form(words[anchor]) == form:
            has_object = key_at(words, at + 1) in v.DETERMINERS
            is_passive = key(words[_before_adverbs(words, anchor)]) in v.BE and form == "past"
            is_reduced = not is_finite and form == "past" and anchor > first + 2
            if not ((is_passive or is_reduced) and has_object):
                return 0 if anchor == first else anchor
    if form == "ing" or (form == "base" and not is_auxiliary and can_be_noun(word)):
        return None
    is_participle = (
        form == "past" and not is_auxiliary and key_at(words, at + 1) not in v.DETERMINERS
    )
    is_described = key(words[first]) in v.BE or key_at(words, at + 1) in v.PREPOSITIONS
    is_present = verb_form(words[first]) != "past"
    return None if is_participle and (is_described or is_present) else 0


def _before_adverbs(words: Words, at: int) -> int:
    at -= 1
    while at > 0 and (is_adverb(words[at]) or key(words[at]) in v.CORRELATIVES):
        at -= 1
    return max(at, 0)


def _acts_as_verb(words: Words, at: int) -> bool:
    word, after = words[at], key_at(words, at + 1)
    is_common = verb_of(word) in v.COMMON_VERBS
    if key(word) in v.BE or after in v.DETERMINERS | v.PRONOUNS:
        return True
    if (
        after in v.CONJUNCTIONS
        and is_common
        and verb_form(key_at(words, at + 2)) == verb_form(word)
    ):
        return key_at(words, at + 3) in v.DETERMINERS | v.PRONOUNS
    if verb_form(word) in ("past", "ing"):
        return after in v.PREPOSITIONS - {"of"} or (is_common and after not in ("", "of", ","))
    if not can_be_noun(word):
        return not is_adjective(word)
    if f"{verb_of(word)} {after}" in v.VERBS_WITH_PREPOSITION:
        return True
    if verb_form(word) == "base" and after and singular(words[at + 1]) in v.STUDY_KINDS:
        return False
    return is_common and bool(after) and after not in v.PREPOSITIONS | SEPARATORS | v.RELATIVES


def verb_places(words: Words, end: int) -> Iterator[int]:
    """Where the verbs of a predicate stand, up to `end`."""
    first = past_adverbs(words, 0)
    for at in range(first, end):
        form, before = verb_form(words[at]), key(words[_before_adverbs(words, at)])
        if at == first or key(words[at]) in v.FINITE_AUXILIARIES | v.BE:
            yield at
        elif not form:
            continue
        elif before in v.MODALS | v.DO | {"who", "which", "that"}:
            yield at
        elif before == "to":
            is_infinitive = key_at(words, at - 2) in ("able", "unable", "willing", "unwilling")
            is_common = verb_of(words[at]) in v.COMMON_VERBS
            if form == "base" and (is_infinitive or is_common or _acts_as_verb(words, at)):
                yield at
        elif before in v.BE | {"has", "have", "had"}:
            is_attribute = at + 1 < end and (
                can_be_noun(words[at + 1]) or is_adjective(words[at + 1])
            )
            if form in ("past", "ing") and (
                not is_attribute or verb_of(words[at]) in v.COMMON_VERBS
            ):
                yield at
        elif (form in ("past", "ing") and starts_description(words, at)) or (
            before in SEPARATORS and _acts_as_verb(words, at)
        ):
            yield at
