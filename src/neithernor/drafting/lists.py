"""Splits a statement that holds a plain list into one statement for each item.

Every atom of a rule goes through this with no review, so it splits only what it can read in one
way. The statement must be a short subject, a known verb, and a list that runs to its end.
"""

import re
from collections.abc import Sequence

from neithernor.drafting import vocabulary
from neithernor.drafting.vocabulary import MODIFIERS
from neithernor.logic.formula import Atom, Formula, all_of, either

LONGEST_STATEMENT = 400
LONGEST_ITEM = 5
"""In words."""

_AUXILIARY = "is|are|was|were|has|have|had|does|do|did"
_VERB = "|".join(sorted(vocabulary.verb_forms(vocabulary.DISTRIBUTING_VERBS), reverse=True))
_SUBJECT = (
    r"(?:it|they|he|she|you|we|I|there|this"
    r"|(?:the|this|their|your|its|his|her) [\w'’-]+(?: [\w'’-]+)??)"
)
_PREPOSITION = r"(?:about|for|in|on|at|from|to|with|by|(?:a )?(?:history|diagnosis) of)"
_DENIAL = r"(?:not|never|no)"
# The words up to the first item, such as "the writer does not ask for " or "Are you in ".
_OPENING = re.compile(
    rf"(?:(?:{_AUXILIARY}) {_SUBJECT}|{_SUBJECT}(?= (?:{_AUXILIARY}|{_VERB}) ))"
    rf"(?: (?:{_AUXILIARY}))?(?: (?:not|never))?(?: been)?"
    rf"(?: (?:have|had|{_VERB})(?: to (?:{_VERB}))?)?(?: {_PREPOSITION})?(?: no)? ",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r",? (?:and/or|or|and) |, ")
_POPULATION = re.compile(r" (?:in|among) (?:adults|children|women|men|patients|humans|animals)$")
_WORD = re.compile(r"[^\W\d_][\w'’-]*")
_NO_ITEM = vocabulary.FUNCTION_WORDS | vocabulary.QUANTIFYING | vocabulary.COMPARING
_VERB_FORMS = vocabulary.verb_forms(vocabulary.DISTRIBUTING_VERBS | vocabulary.OTHER_VERBS)


def split_list(wording: str) -> Formula | None:
    """The statement or question as a formula over one for each item, or None to keep it whole.

    A negation stays in each part: "has no A or B" becomes "has no A" AND "has no B".
    """
    text = " ".join(wording.split())
    mark = "?" if text.endswith("?") else ""
    text = text.removesuffix(mark or ".")
    conjunctions = set(re.findall(r" (and/or|or|and) ", text))
    if len(text) > LONGEST_STATEMENT or len(conjunctions) != 1:
        return None
    if not (found := _OPENING.match(text)):
        return None
    opening = found.group()
    is_negated = bool(re.search(rf"\b{_DENIAL} ", opening, re.IGNORECASE))
    if vocabulary.QUANTIFYING.intersection(opening.lower().split()):
        return None
    population = _POPULATION.search(text)
    ending = population.group() if population else ""
    listed = text[found.end() :].removesuffix(ending)

    is_conjunction = conjunctions == {"and"}
    if is_conjunction and (is_negated or not _requires_each(opening, listed)):
        return None
    listed = listed.removeprefix("both " if is_conjunction else "either ")
    if not (items := _items(listed)):
        return None
    atoms = [Atom(opening + item + ending + mark) for item in dict.fromkeys(items)]
    return all_of(*atoms) if is_conjunction or is_negated else either(*atoms)


def _requires_each(opening: str, listed: str) -> bool:
    """Whether "and" asks for every item. It often names one thing, or lists kinds."""
    counts_things = all(re.match("an? ", item) for item in _SEPARATOR.split(listed))
    return listed.startswith("both ") or (counts_things and opening.endswith((" has ", " have ")))


def _items(listed: str) -> list[str] | None:
    """The items, each with the words that it shares, if the list has only one reading."""
    separators = _SEPARATOR.findall(listed)
    if not separators or separators[-1] == ", ":
        return None
    articles, items = zip(*map(_without_article, _SEPARATOR.split(listed)), strict=True)
    if not all(map(_is_short_phrase, items)) or any(map(_may_be_a_verb, items[1:])):
        return None
    first_article, last = articles[0], items[-1]

    if all(len(item) == 1 and _is_adjective(item[0]) for item in items[:-1]) and len(last) > 1:
        if not _is_adjective(last[0]) or any(articles[1:]):
            return None
        phrases = [item + last[1:] for item in items[:-1]] + [last]  # "oral or topical steroids"
    elif _are_separate(articles, items):
        phrases = list(items)
    else:
        return None
    return [
        " ".join([*(article or _carried_article(first_article, phrase)), *phrase])
        for article, phrase in zip(articles, phrases, strict=True)
    ]


def _without_article(item: str) -> tuple[list[str], list[str]]:
    words = item.split()
    length = int(len(words) > 1 and words[0] in vocabulary.DETERMINERS)
    return words[:length], words[length:]


def _carried_article(article: list[str], phrase: list[str]) -> list[str]:
    """The first item's article, as a later item needs it: "a refund or (an) exchange"."""
    if article not in (["a"], ["an"]):
        return article
    if _is_plural(phrase[-1]):
        return []
    return ["an" if re.match(r"[aeio]|u(?!ni|s)", phrase[0], re.IGNORECASE) else "a"]


def _is_short_phrase(words: list[str]) -> bool:
    return 0 < len(words) <= LONGEST_ITEM and all(
        _WORD.fullmatch(word) and not word.endswith("-") and word.lower() not in _NO_ITEM
        for word in words
    )


def _may_be_a_verb(words: list[str]) -> bool:
    """As in "takes drugs or smokes" and "mentions drugs or glorifies violence"."""
    first = words[0]
    if len(words) > 1:
        return first in _VERB_FORMS or (first.islower() and _is_plural(first))
    return first in vocabulary.verb_forms(vocabulary.OTHER_VERBS)


def _are_separate(articles: Sequence[list[str]], items: Sequence[list[str]]) -> bool:
    """Whether no item borrows words from another, as in "chest or back pain"."""
    first, last = items[0], items[-1]
    if all(word[0].isupper() for item in items for word in item):
        return _are_separate_names(items)
    starts_anew = articles[-1] in (["another"], ["other"]) or (articles[-1] and not articles[0])
    for item in items[:-1]:
        may_lack_its_noun = len(last) > 1 and not (starts_anew or _ends_a_phrase(item[-1]))
        if may_lack_its_noun or (len(last) > 1 and _is_adjective(item[-1])):
            return False
    if len(first) == 1:
        return not first[0].startswith("non")  # "non-smokers or drinkers"
    if _may_be_a_verb(first):
        return False
    # The first item's opening words may describe the others too: "severe pain or bleeding".
    return all(
        article or (first[0] not in MODIFIERS and (len(item) > 1 or _is_disease(item[0])))
        for article, item in zip(articles[1:], items[1:], strict=True)
    )


def _are_separate_names(items: Sequence[list[str]]) -> bool:
    """False for "North or South America", "Housing or Child Benefit" and "Type I or II"."""
    if any(item[-1].lower() in MODIFIERS for item in items):
        return False
    return len({sum(word.lower() not in MODIFIERS for word in item) for item in items}) == 1


def _is_adjective(word: str) -> bool:
    has_ending = re.search(r"(?:ical|ial|nal|ral|tal|ic|ous)$", word) is not None
    return word in MODIFIERS or (has_ending and word not in vocabulary.NOUNS_LIKE_ADJECTIVES)


def _is_plural(word: str) -> bool:
    return word.endswith("s") and not word.endswith(("ss", "is", "us", "'s", "’s"))


def _is_disease(word: str) -> bool:
    return word.endswith(("itis", "osis", "emia", "onia", "aria", "pathy"))


def _ends_a_phrase(word: str) -> bool:
    """Whether the word is a noun that seldom describes another noun."""
    is_plain_plural = _is_plural(word) and word not in vocabulary.PLURAL_MODIFIERS
    return is_plain_plural or _is_disease(word) or word in vocabulary.HEAD_NOUNS
