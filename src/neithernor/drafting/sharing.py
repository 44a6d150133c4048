"""Gives each item of a list the words that are said only once for all of them."""

import re

from neithernor.drafting import old_vocabulary as v
from neithernor.drafting.clauses import SEPARATORS, head_of
from neithernor.drafting.coordination import (
    separators,
)
from neithernor.drafting.words import (
    Words,
    can_be_noun,
    is_adjective,
    is_adverb,
    is_plural,
    key,
    key_at,
    singular,
    verb_form,
    with_article,
)

_LABEL = re.compile(r"[A-Z]|[IVX]{1,4}[ab]?|[A-Z]?\d{1,2}[a-c]?")
_SUBSTANCE = re.compile(r"(?:ium|[^aeo]in|[^lh]ine|[^oc]ol|ia|itis|osis|ness|ism)$")
_BIND_TIGHTLY = ("of", "to", "about", "as", "than")


def shares_ending(items: list[Words], after: Words) -> bool:
    """Whether what follows the last item is said of the others too."""
    if not after or key(after[0]) in SEPARATORS | v.FINITE_AUXILIARIES:
        return True
    if any(head_of(item) < len(item) - 1 and not separators(item) for item in items[:-1]):
        return False
    is_purpose = key(after[0]) == "to" and verb_form(key_at(after, 1)) == "base"
    if key(after[0]) in _BIND_TIGHTLY and not (is_purpose and len(after) > 2):
        return all(
            singular(item[-1]) in v.WANT_A_COMPLEMENT or is_adjective(item[-1])
            for item in items[:-1]
        )
    return len(items) < 5 or all(len(item) < 3 for item in items)


def with_shared_head(items: tuple[Words, ...]) -> tuple[Words, ...]:
    """ "oral or topical steroids" are oral steroids or topical steroids."""
    first, last = items[0], items[-1]
    if len(first) > 1 and _LABEL.fullmatch(first[-1]):  # "phase II or III trials"
        whole = [first[:-1] + item if _LABEL.fullmatch(item[0]) else item for item in items]
        is_parallel = len(whole[-1]) >= len(first) and whole[-1][: len(first) - 1] == first[:-1]
        if is_parallel:
            return (*(item + whole[-1][len(first) :] for item in whole[:-1]), whole[-1])
    end = head_of(last) + 1
    at = next((at for at in range(end) if not is_adverb(last[at])), 0)
    at += key(last[at]) in v.ARTICLES
    if at >= end or (at + 1 == end and "-" not in key(last[at])):
        return items
    modifier, head = last[at], last[at + 1 :]
    if at + 1 < end and is_adjective(last[end - 1]) and not can_be_noun(last[end - 1]):
        return items
    shared = []
    for item in items[:-1]:
        word = item[-1]
        if word.endswith("-") and "-" in modifier:
            shared.append((*item[:-1], word + modifier.partition("-")[2], *head))
        elif at + 1 < end and _stand_side_by_side(item, last[: at + 1]):
            shared.append(item + head)
        else:
            shared.append(item)
    return (*shared, last)


def _stand_side_by_side(item: Words, modifiers: Words) -> bool:
    word, modifier = item[-1], modifiers[-1]
    if all(re.search(r"['’]s?$", one) for one in (word, modifier)):
        return True
    if any(key(word) in group and key(modifier) in group for group in v.CLASSIFIERS):
        return True
    if key_at(item, -2 % len(item)) == key(modifier) or key(modifier) in v.DETERMINERS:
        return key(modifier) == "other" and is_adjective(word) and key(word) not in v.PEOPLE
    if (
        key(word) in v.PEOPLE
        and key(modifier) not in v.PEOPLE
        and key(word) not in ("adult", "human")
    ):
        return False
    is_modifier = is_adjective(word) or key(word) in ("adult", "human", "animal")
    is_like_it = is_adjective(modifier) or "-" in key(modifier) or key(modifier) in v.PEOPLE
    is_like_it = is_like_it or key(modifier).endswith("ing")
    has_own_article = key(modifiers[0]) in v.ARTICLES
    if has_own_article and can_be_noun(word):
        return False
    needs_noun = not can_be_noun(word) and key(item[0]) in v.DETERMINERS
    return is_modifier and (is_like_it or needs_noun) and has_own_article <= needs_noun


def with_shared_article(items: tuple[Words, ...]) -> tuple[Words, ...]:
    """ "a refund or replacement" is a refund or a replacement."""
    article = key(items[0][0])
    if any(" " in word for word in items[0]):  # After examples, a list starts afresh.
        return items
    if article not in v.ARTICLES | {"any", "its", "their", "his", "her", "our", "your"}:
        return items
    shared = [items[0]]
    for item in items[1:]:
        head = item[head_of(item)]
        is_complete = key(item[0]) in v.DETERMINERS | v.PREPOSITIONS | v.PRONOUNS | v.ADVERBS
        if is_complete or key(item[0]) in v.CORRELATIVES:
            shared.append(item)
        elif article not in ("a", "an"):
            shared.append((items[0][0], *item))
        else:
            is_mass = key(head) in v.MASS_NOUNS or _SUBSTANCE.search(key(head))
            is_countable = can_be_noun(head) and not (is_plural(head) or is_mass)
            shared.append(with_article(item) if is_countable else item)
    return tuple(shared)
