"""A statement as subject and predicate: finding its verb, its negation and its plain form."""

import re
from dataclasses import dataclass, replace

from neithernor.drafting import old_vocabulary as v
from neithernor.drafting.words import (
    Words,
    can_be_noun,
    inflected,
    is_adjective,
    is_adverb,
    is_plural,
    key,
    key_at,
    respelled,
    singular,
    verb_form,
    verb_of,
    with_article,
    written,
)

SEPARATORS = v.CONJUNCTIONS | {",", ";"}
_SUBJECT_NOUNS = v.ITEM_NOUNS | v.PARTICIPANTS | v.AGENTS
_OBJECT_STARTS = v.DETERMINERS | v.PRONOUNS
_SINGULAR_VERBS = {"are": "is", "were": "was", "have": "has", "be": "is"}
_PLURAL_VERBS = {"be": "are"}


@dataclass(frozen=True)
class Clause:
    subject: Words
    predicate: Words
    supplied: bool = False
    """The subject is ours, so the verb must be made to agree with it."""
    of_kinds: bool = False
    """Its lists name the kinds that qualify, so their "and" offers a choice."""

    @property
    def words(self) -> Words:
        return self.subject + self.predicate

    def saying(self, predicate: Words) -> "Clause":
        return replace(self, predicate=predicate)


def clause_of(words: Words) -> Clause | None:
    at = main_verb(words)
    while at and at > 1 and (is_adverb(words[at - 1]) or key(words[at - 1]) in v.CORRELATIVES):
        at -= 1
    return Clause(words[:at], words[at:]) if at else None


def main_verb(words: Words) -> int | None:
    """Where the finite verb stands, or None for a phrase that has none."""
    is_relative = False
    for at, word in enumerate(words):
        before = key_at(words, at - 1)
        if key(word) in v.RELATIVES and at:
            is_relative = True
        elif is_relative:
            if key(word) in ("must", "should", "shall") and before not in v.RELATIVES | SEPARATORS:
                return at
        elif (key(word) in v.FINITE_AUXILIARIES and before != "to" and word != "May") or (
            _is_finite(words, at) if at else _opens_with_verb(words)
        ):
            return at
    return None


def _opens_with_verb(words: Words) -> bool:
    form, after = verb_form(words[0]), key_at(words, 1)
    if not form or not after or form == "ing" or after in v.RELATIVES - {"that"}:
        return False
    if after in SEPARATORS:
        return form == "s" and any(
            verb_form(word) == "s" and not can_be_noun(word) for word in words[:5:2]
        )
    if after in _OBJECT_STARTS:
        return True
    if form == "past":
        is_object = after not in v.PREPOSITIONS and not is_adjective(words[1])
        names_kind = any(singular(word) in v.STUDY_KINDS | v.PEOPLE for word in words[1:3])
        return verb_of(words[0]) in v.COMMON_VERBS and is_object and not names_kind
    if not can_be_noun(words[0]):
        return not is_adjective(words[0])
    is_modified = verb_form(words[1]) in ("past", "ing", "base") and not can_be_noun(words[1])
    if form == "base" or after in v.PREPOSITIONS | v.FINITE_AUXILIARIES | {"that"}:
        return False
    is_item = singular(words[0]) in v.ITEM_NOUNS
    if is_item and (is_modified or is_adverb(words[1]) or verb_form(words[1]) == "ing"):
        return False
    return verb_of(words[0]) in v.COMMON_VERBS and not (is_item and _is_finite(words, 1))


def _is_finite(words: Words, at: int) -> bool:
    form, after = verb_form(words[at]), key_at(words, at + 1)
    last = at - 1
    while last and (is_adverb(words[last]) or key(words[last]) in v.CORRELATIVES):
        last -= 1
    noun = words[last]
    if form in (None, "ing") or not (can_be_noun(noun) or key(noun) in v.PRONOUNS):
        return False
    is_pronoun, is_common = key(noun) in v.PRONOUNS, verb_of(words[at]) in v.COMMON_VERBS
    is_known = singular(noun) in _SUBJECT_NOUNS
    is_definite = key(words[0]) in v.DETERMINERS - {"a", "an", "any", "all", "other"}
    if any(verb_form(word) == "ing" and not can_be_noun(word) for word in words[1:last]):
        return False
    if form == "past":
        if key(words[at]) in ("aged", "based", "related", "controlled") or is_adjective(noun):
            return False
        if not after or after in v.PREPOSITIONS | SEPARATORS or is_adverb(words[at + 1]):
            has_own_verb = any(key(word) in v.FINITE_AUXILIARIES for word in words[at : at + 6])
            is_active = verb_of(words[at]) in v.INTRANSITIVE or singular(noun) in v.AGENTS
            return is_pronoun or (is_active and after != "by" and not has_own_verb)
        is_passive = verb_form(words[at + 1]) == "ing" and not is_definite
        return not is_passive and (is_pronoun or is_known or is_definite or after in _OBJECT_STARTS)
    if is_plural(noun) != (form == "base") and not (SEPARATORS & {*words[:at]} and is_definite):
        return False
    if is_pronoun or after in _OBJECT_STARTS:
        return True
    if not can_be_noun(words[at]):
        is_complete = after or is_definite or verb_of(words[at]) in v.INTRANSITIVE
        return bool(is_complete) and not is_adjective(words[at])
    if after == "of" or after in v.FINITE_AUXILIARIES:
        return False
    if form == "base" and not after and verb_of(words[at]) in v.INTRANSITIVE - {"result", "work"}:
        return True
    if is_definite:
        return (is_known and at <= 3) or is_common
    has_object = after and after not in SEPARATORS | v.RELATIVES | v.PREPOSITIONS
    return bool(is_known and is_common and has_object and key(noun) not in ("case", "research"))


def without_negation(clause: Clause) -> Clause | None:
    """The positive clause, where the whole of this one is denied."""
    subject, predicate = clause.subject, clause.predicate
    if key_at(subject, 0) == "no" and len(subject) > 1:
        return replace(clause, subject=_any(subject[1:]))
    if key_at(subject, 0) in ("nobody", "nothing"):
        return replace(clause, subject=("some" + key(subject[0])[2:], *subject[1:]))
    verbs = 0
    for at, word in enumerate(predicate):
        before, after = predicate[:at], predicate[at + 1 :]
        if key(word) in ("not", "never") and after:
            return clause.saying(before + tuple(one for one in after if one != "yet"))
        if key(word) == "no" and after:
            if key(after[0]) == "longer":
                return clause.saying((*before, "still", *after[1:]))
            return clause.saying(before + _any(after))
        if key(word) in ("lack", "lacks", "lacked", "lacking") and after and not at:
            return clause.saying(("has" if key(word) == "lacks" else "have", *after))
        is_auxiliary = key(word) in v.FINITE_AUXILIARIES | v.BE | {"to"} or is_adverb(word)
        verbs += not is_auxiliary
        if not is_auxiliary and (verbs > 1 or not verb_of(word)):
            break
    return None


def _any(phrase: Words) -> Words:
    head = phrase[head_of(phrase)]
    is_bare = is_plural(head) or key(head) in v.MASS_NOUNS or key(phrase[0]) in v.DETERMINERS
    return phrase if is_bare else ("any", *phrase)


def head_of(phrase: Words) -> int:
    """Where the noun stands that the phrase is about: before whatever describes it from behind."""
    for at in range(1, len(phrase)):
        if key(phrase[at]) in SEPARATORS or starts_description(phrase, at):
            return at - 1
    return len(phrase) - 1


def starts_description(words: Words, at: int) -> bool:
    """Whether a phrase that describes the noun before it starts here."""
    word, before, after = words[at], words[at - 1], key_at(words, at + 1)
    if key(word) in v.PREPOSITIONS | v.RELATIVES | {"not", "aged"}:
        return True
    if key(before) in SEPARATORS | v.DETERMINERS - {"those"} or not after:
        return False
    if is_adverb(word):
        return verb_form(words[at + 1]) in ("past", "ing") and not is_adjective(before)
    follows_noun = is_plural(before) or singular(before) in v.STUDY_NOUNS | v.PEOPLE - {
        "adult",
        "human",
        "animal",
    }
    if verb_form(word) in ("past", "ing"):
        is_verb = after in v.PREPOSITIONS | _OBJECT_STARTS and not can_be_noun(word)
        return follows_noun or (is_verb and not is_adjective(before))
    if re.match(r"[<>≤≥]", word) or key(word).startswith(
        ("at\xa0", "in\xa0", "with\xa0", "on\xa0or")
    ):
        return follows_noun
    return follows_noun and is_adjective(word) and after in v.PREPOSITIONS


def plain(clause: Clause) -> str:
    """The clause as a statement of fact: no "must", no idle "does", and a verb that agrees."""
    subject, predicate = clause.subject, clause.predicate
    if not subject or not predicate:
        return written(clause.words)
    is_many = is_plural(subject[head_of(subject)]) or "and" in subject or "%" in subject[0]
    demand = _demand(predicate)
    tag = "VBD" if key(predicate[0]) == "did" and demand else "VBP" if is_many else "VBZ"
    predicate = tuple(word for word in predicate[demand:] if word != "also")
    at = next((at for at, word in enumerate(predicate) if not is_adverb(word)), 0)
    if demand or clause.supplied:
        verb = predicate[at]
        if key(verb) in v.BE | {"have"} and key(verb) != "being":
            spelling = (_PLURAL_VERBS if is_many else _SINGULAR_VERBS).get(key(verb), key(verb))
            verb = respelled(verb, "had" if (tag, key(verb)) == ("VBD", "have") else spelling)
        elif key(verb) == "being":
            verb = "are" if is_many else "is"
        elif verb_form(verb) in ("base", "ing") and key(verb) not in v.MODALS:
            verb = inflected(verb, tag)
        predicate = (*predicate[:at], verb, *predicate[at + 1 :])
        if key(verb) in ("is", "was") and singular(subject[-1]) in v.ITEM_NOUNS:
            predicate = predicate[: at + 1] + _one_of_a_kind(predicate[at + 1 :])
    return written(subject + predicate)


def _demand(predicate: Words) -> int:
    """How many words, such as "has to", stand before the verb that says something."""
    keys = [key(word) for word in predicate[:4]]
    length = 0
    if keys[0] in v.DO | {"must", "should", "shall", "may"} and keys[:2] != ["may", "have"]:
        length = 1
    elif keys[1:2] == ["to"] and verb_of(keys[0]) in ("have", "need"):
        length = 2
    elif keys[0] in v.BE and keys[1:3] == ["required", "to"]:
        length = 3
    verb = next((word for word in predicate[length:] if not is_adverb(word)), "")
    return length if verb_form(verb) == "base" else 0


def _one_of_a_kind(phrase: Words) -> Words:
    """ "case reports" as "a case report"."""
    if not phrase or key(phrase[0]) in v.PREPOSITIONS | v.DETERMINERS:
        return phrase
    at = head_of(phrase)
    head = phrase[at]
    if singular(head) in v.MASS_NOUNS or not (is_plural(head) or key(head) in v.STUDY_KINDS):
        return phrase
    keeps_stem = key(head).startswith(singular(head))
    one = respelled(head, head[: len(singular(head))] if keeps_stem else singular(head))
    return with_article((*phrase[:at], one, *phrase[at + 1 :]))


def is_demand(words: Words) -> bool:
    keys = [key(word) for word in words]
    return any(
        word in ("must", "should", "shall", "required")
        or (after == "to" and verb_of(word) in ("have", "need"))
        for word, after in zip(keys, [*keys[1:], ""], strict=False)
    )
