"""Splits a statement that holds a plain list into one statement for each item.

Every atom of a rule goes through this with no review, so it splits only what it can read in one
way. The statement must be a short subject, a known verb, and a list that runs to its end.
"""

import re
from collections.abc import Sequence

from neithernor.drafting import vocabulary
from neithernor.drafting.vocabulary import MODIFIERS, singular
from neithernor.logic.formula import Atom, Formula, all_of, either

LONGEST_STATEMENT = 400
MOST_WORDS_IN_ITEM = 5

_AUXILIARY = "is|are|was|were|has|have|had|does|do|did"
_VERB = "|".join(sorted(vocabulary.verb_forms(vocabulary.DISTRIBUTING_VERBS), reverse=True))
_SUBJECT = (
    r"(?:it|they|he|she|you|we|I|there|this"
    r"|(?:the|this|their|your|its|his|her) [\w'’-]+(?: [\w'’-]+)??)"
)
# The words up to the first item, such as "the writer does not ask for " or "Are you in ".
_OPENING = (
    rf"(?i)(?:(?:{_AUXILIARY}) {_SUBJECT}|{_SUBJECT}(?= (?:{_AUXILIARY}|{_VERB}) ))"
    rf"(?: (?:{_AUXILIARY}))?(?: not| never)?(?: been)?"
    rf"(?: (?:have|had|{_VERB})(?: to (?:{_VERB}))?)?"
    r"(?: (?:about|for|in|on|at|from|to|with|by|(?:a )?(?:history|diagnosis) of))?(?: no)? "
)
_POPULATION = r"( (?:in|among) (?:adults|children|women|men|patients|humans|animals))?\.?(\??)$"
_NO_ITEM = vocabulary.FUNCTION_WORDS | vocabulary.QUANTIFYING | vocabulary.COMPARING
_DISEASE = ("itis", "osis", "emia", "onia", "aria", "pathy")
_Words = list[str]


def split_list(wording: str, *, guess: bool = False) -> Formula | None:
    """The statement or question as a formula over one for each item, or None to keep it whole.

    A negation stays in each part: "has no A or B" becomes "has no A" AND "has no B". With `guess`,
    the items of "A, B or C D" are taken to share no words, which someone must then check.
    """
    text = " ".join(wording.split())
    conjunctions = set(re.findall(r" (?:and/)?(or|and) ", text))
    if len(text) > LONGEST_STATEMENT or len(conjunctions) != 1:
        return None
    found = re.match(_OPENING, text)
    if not found or vocabulary.QUANTIFYING.intersection(found[0].lower().split()):
        return None
    opening = found[0]
    is_negated = bool(re.search(r"(?i)\b(?:not|never|no) ", opening))
    listed, population, mark = re.split(_POPULATION, text[found.end() :], maxsplit=1)[:3]
    # Without "both", an "and" often names one thing, or lists kinds.
    needs_each = conjunctions == {"and"}
    if needs_each and (is_negated or not listed.startswith("both ")):
        return None
    if not (items := _items(listed.removeprefix("both " if needs_each else "either "), guess)):
        return None
    atoms = [Atom(f"{opening}{item}{population or ''}{mark}") for item in dict.fromkeys(items)]
    return all_of(*atoms) if needs_each or is_negated else either(*atoms)


def _items(listed: str, guess: bool) -> list[str] | None:
    """The items, each with the words that it shares."""
    texts = re.split(r",? (?:and/or|or|and) |, ", listed)
    if len(texts) < 2 or listed.endswith(", " + texts[-1]):
        return None
    articles, items = zip(*map(_article_and_rest, texts), strict=True)
    if not all(map(_is_short_phrase, items)) or any(map(_may_be_a_verb, items[1:])):
        return None
    *earlier, last = items
    if len(last) > 1 and all(len(item) == 1 and _is_adjective(item[0]) for item in earlier):
        if not _is_adjective(last[0]) or any(articles[1:]):
            return None
        items = (*(item + last[1:] for item in earlier), last)  # "oral or topical steroids"
    elif not (_are_separate(articles, items) or (guess and len(items) > 2)):
        return None
    return [
        f"{article or _repeated_article(articles[0], item)} {' '.join(item)}".lstrip()
        for article, item in zip(articles, items, strict=True)
    ]


def _article_and_rest(item: str) -> tuple[str, _Words]:
    first, *rest = item.split(" ")
    return (first, rest) if rest and first in vocabulary.DETERMINERS else ("", [first, *rest])


def _repeated_article(article: str, item: _Words) -> str:
    """The first item's article, as a later item needs it: "a refund or (an) exchange"."""
    if article not in ("a", "an"):
        return article
    return vocabulary.indefinite_article(item[0]) if singular(item[-1]) == item[-1] else ""


def _is_short_phrase(item: _Words) -> bool:
    are_plain_words = all(re.fullmatch(r"[^\W\d_][\w'’-]*(?<!-)", word) for word in item)
    has_function_word = _NO_ITEM.intersection(map(str.lower, item))
    return are_plain_words and not has_function_word and len(item) <= MOST_WORDS_IN_ITEM


def _may_be_a_verb(item: _Words) -> bool:
    """As in "takes drugs or smokes" and "mentions drugs or glorifies violence"."""
    first, *rest = item
    if not rest:
        return vocabulary.VERB_OF.get(first) in vocabulary.OTHER_VERBS and first != "lost"
    return first in vocabulary.VERB_OF or (first.islower() and singular(first) != first)


def _are_separate(articles: Sequence[str], items: Sequence[_Words]) -> bool:
    """Whether no item borrows words from another, as in "chest or back pain"."""
    first, last = items[0], items[-1]
    if all(word[0].isupper() for item in items for word in item):
        # Not "North or South America", "Housing or Child Benefit", or "Type I or II".
        return len({sum(word.lower() not in MODIFIERS for word in item) for item in items}) == 1
    starts_anew = articles[-1] in ("another", "other") or (articles[-1] and not articles[0])
    for *_, end in items[:-1]:
        if len(last) > 1 and (_is_adjective(end) or not (starts_anew or _ends_a_phrase(end))):
            return False
    if len(first) == 1:
        return not first[0].startswith("non")  # "non-smokers or drinkers"
    # The first item's opening words may describe the others too: "severe pain or bleeding".
    return not _may_be_a_verb(first) and all(
        article or (first[0] not in MODIFIERS and (len(item) > 1 or item[0].endswith(_DISEASE)))
        for article, item in zip(articles[1:], items[1:], strict=True)
    )


def _is_adjective(word: str) -> bool:
    has_ending = word.endswith(("ical", "ial", "nal", "ral", "tal", "ic", "ous"))
    return word in MODIFIERS or (has_ending and word not in vocabulary.NOUNS_LIKE_ADJECTIVES)


def _ends_a_phrase(word: str) -> bool:
    """Whether the word is a noun that seldom describes another noun."""
    is_plural = singular(word) != word and word not in vocabulary.PLURAL_MODIFIERS
    return is_plural or word.endswith(_DISEASE) or word in vocabulary.HEAD_NOUNS
