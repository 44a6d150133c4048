"""Makes statements of criteria that have no subject or no verb, such as "Trials in adults"."""

import re
from dataclasses import dataclass, replace

from neithernor.drafting import old_vocabulary as v
from neithernor.drafting.clauses import SEPARATORS, Clause, head_of, starts_description
from neithernor.drafting.coordination import Cut, separators
from neithernor.drafting.words import (
    LIST,
    Words,
    can_be_noun,
    is_adjective,
    is_adverb,
    is_plural,
    key,
    key_at,
    singular,
    verb_form,
    verb_of,
    with_article,
)

PARTICIPANTS: Words = ("the", "participants")
# What a criterion's label, as in "Outcomes: pain", says of the phrase after it.
_LABELS = {
    r"language": "is written in",
    r"outcome|endpoint": "measures",
    r"compar|control": "has a comparison with",
    r"intervention|treatment|exposure|drug|index test": "tests",
    r"participant|population|patient|subject|people": "has participants with",
    r"setting|countr|location": "took place in",
    r"stud|design|publication type|(?:article|document|paper) type": "is",
    r"topic|condition|disease|phenomen|domain|scope": "is about",
    r"reference standard|method": "uses",
}
_MEASURES = re.compile(
    r"(?i)\b(?:age|date|year|amount|status|priority|duration|size|follow-up|length|value|type"
    r"|category|severity|sex|gender|tone|period|dose|cause|channel|product|region|plan)$"
)
_OF_PEOPLE = re.compile(
    r"(?:aged|diagnosed|treated|admitted|hospitali[sz]ed|pregnant|older|younger|able|unable|willing"
    r"|unwilling|taking|undergoing|receiving|living|suffering)\b"
)
_HOLDS_TEXT = ("post", "comment", "message", "email", "content", "reply", "review")
_EMPTY_MODIFIERS = v.DETERMINERS - {"no", "other", "another", "multiple"} | {
    *("only", "eligible", "included", "excluded", "selected", "relevant", "incoming", "support")
}


@dataclass(frozen=True)
class Topic:
    """What a criterion speaks of when it does not say."""

    item: Words
    """What each row is, such as "the study"."""
    subject: Words
    """What "it" or "they" stands for."""
    verb: Words = ()
    """What joins the item to a bare phrase. It comes from the criterion's label."""

    @property
    def is_study(self) -> bool:
        return self.item[-1] in v.STUDY_NOUNS

    def labelled(self, label: str) -> "Topic":
        label = re.sub(r"\(.*", "", label).strip().lower()
        for pattern, verb in _LABELS.items():
            if re.search(pattern, label) and (self.is_study or verb.startswith("is ")):
                return replace(self, verb=tuple(verb.split()))
        if _MEASURES.search(label):
            return replace(self, subject=("the", *label.split()), verb=("is",))
        return self


def generic_subject(words: Words, topic: Topic) -> Words | None:
    """The one subject for "studies", "a paper", "each claim", "they" and their like."""
    if len(words) == 1 and key(words[0]) in ("it", "this", "anything"):
        is_thing = not is_plural(topic.subject[-1]) and topic.subject[-1] not in v.PEOPLE | v.AGENTS
        return topic.subject if is_thing else topic.item
    if len(words) == 1 and key(words[0]) in ("they", "those"):
        return topic.subject
    if len(words) == 1 and key(words[0]) in ("you", "anyone", "someone") and not topic.is_study:
        return ("the", "author")
    if not words or any(key(word) not in _EMPTY_MODIFIERS for word in words[:-1]):
        return None
    noun = singular(words[-1])
    if " " in words[-1]:
        return None
    if noun in v.PARTICIPANTS and topic.is_study:
        keeps_its_word = noun == "patient" or not (is_plural(words[-1]) or noun == "anyone")
        return ("the", key(words[-1])) if keeps_its_word else PARTICIPANTS
    if noun in v.STUDY_NOUNS - {"trial"} and topic.is_study:
        return topic.item
    is_kind = topic.is_study and noun != topic.item[-1]
    if noun in v.AGENTS | v.PARTICIPANTS or (noun in v.ITEM_NOUNS and not is_kind):
        return ("the", "person" if noun == "people" else noun)
    return None


def _is_kind(phrase: Words, topic: Topic) -> bool:
    noun = singular(phrase[head_of(phrase)])
    kinds = v.STUDY_KINDS if topic.is_study else {topic.item[-1]}
    return noun in kinds or noun.rpartition("-")[2] in kinds


def _is_people(phrase: Words) -> bool:
    return singular(phrase[head_of(phrase)]).rpartition("-")[2] in v.PEOPLE


def names_own_subject(phrase: Words, topic: Topic) -> bool:
    return _is_kind(phrase, topic) or _is_people(phrase)


def alternatives(words: Words, topic: Topic) -> list[Cut]:
    """The cuts in "reviews, trials of drugs and studies in mice" that start another kind."""
    test = _is_people if _is_people(words) else lambda phrase: _is_kind(phrase, topic)
    cuts = separators(words)
    described = description_start(words)
    if described == len(words):
        return []
    # In "letters and studies without controls", the description is of the studies alone.
    for cut in cuts:
        if cut.end < described and generic_subject(words[cut.end : described], topic) == topic.item:
            return [cut] * names_own_subject(words[: cut.start], topic)
    starts_kind = [
        cut
        for cut in cuts
        if cut.start > described
        and (test(words[cut.end :]) or key(words[cut.end]) == "those")
        and key(words[cut.end]) not in v.PREPOSITIONS | v.RELATIVES | v.FINITE_AUXILIARIES
        and not _continues(words, cut, test(words[cut.start - 1 : cut.start]))
    ]
    earlier = [cut for cut in cuts if cut.start < described and cut.has_comma]
    return earlier + starts_kind if starts_kind and test(words[: described + 1]) else starts_kind


def _continues(words: Words, cut: Cut, follows_its_like: bool) -> bool:
    """As in "trials of case reports or reviews", where the list is inside the description."""
    rest = words[cut.end :]
    opens_with_verb = verb_form(rest[0]) == "past" and verb_of(rest[0]) in v.COMMON_VERBS
    is_bare = description_start(rest) == len(rest)
    is_topic = is_bare and not is_plural(rest[head_of(rest)]) and key(rest[0]) not in v.ARTICLES
    return opens_with_verb or is_topic or (follows_its_like and is_bare and not cut.has_comma)


def description_start(words: Words) -> int:
    return next(
        (at for at in range(1, len(words)) if words[at] == LIST or starts_description(words, at)),
        len(words),
    )


def statements(words: Words, topic: Topic) -> list[Clause]:
    """What the phrase says, all of which must hold. "Studies" alone says nothing."""
    if _opens_description(words):
        is_of_people = topic.is_study and (
            _OF_PEOPLE.match(words[0]) or "participants" in topic.verb
        )
        return [described(PARTICIPANTS if is_of_people else topic.subject, words, topic)]
    end = description_start(words)
    head = words[: end - (key(words[end - 1]) in SEPARATORS)]
    rest = words[end:]
    clauses = []
    last = head[separators(head)[-1].end :] if separators(head) else head
    subject = generic_subject(head, topic)
    if len(words) == 1 and subject != topic.item and singular(words[0]) in v.ITEM_NOUNS:
        subject = None  # "Reviews" by itself names a kind of row.
    if not subject:
        kind = tuple(word for at, word in enumerate(head) if at or key(word) not in ("all", "only"))
        if (_is_people(last) or _is_people(head)) and (topic.is_study or rest):
            subject = PARTICIPANTS if topic.is_study else ("the", "person")
            clauses.append(Clause(subject, ("are", *kind), supplied=True, of_kinds=True))
        elif _is_kind(last, topic) or (topic.verb == ("is",) and topic.subject == topic.item):
            subject = topic.item
            if key_at(rest, 0) == "to" or not can_be_noun(head[-1]):
                kind, rest = kind + rest, ()
            clauses.append(_kind(kind, topic))
        else:
            return [_bare(words, topic)]
    if not rest:
        return clauses
    is_on_people = key(rest[0]) in ("of", "in", "on", "with", "among") and topic.is_study
    if is_on_people and subject == topic.item and rest[1:] and _is_people(rest[1:]):
        return clauses + statements(rest[1:], topic)
    return [*clauses, described(subject, rest, topic)]


def _kind(kind: Words, topic: Topic) -> Clause:
    language = re.fullmatch(r"(non-?)?(\w+?)(?:-language)?", key(kind[0]))
    is_only_modifier = generic_subject(kind[1:][key_at(kind, 1) == "language" :], topic)
    if language and language[2] in v.LANGUAGES and is_only_modifier:
        denial = ("not",) * bool(language[1])
        return Clause(topic.item, ("is", *denial, "written", "in", language[2].title()), True)
    return Clause(topic.item, ("is", *kind), supplied=True, of_kinds=True)


def _bare(words: Words, topic: Topic) -> Clause:
    """A phrase that names no kind of row and no people: "Spam", "A history of stroke"."""
    language = re.fullmatch(r"(non-?)?(\w+?)(?:[- ]language)?(?: only)?", " ".join(map(key, words)))
    if language and language[2] in v.LANGUAGES:
        return _kind((words[0], topic.item[-1]), topic)
    if len(words) > 2 and key(words[-2]) == "not" and is_adjective(words[-1]):
        return Clause(words[:-2], ("are" if is_plural(words[-3]) else "is", *words[-2:]))
    subject, verb = topic.subject, topic.verb
    is_of_people = topic.is_study and key(words[head_of(words)]) in ("diagnosis", "history")
    if is_of_people and not verb:
        subject, verb = PARTICIPANTS, ("have",)
        words = words if key(words[0]) in v.DETERMINERS else with_article(words)
    elif verb[:2] == ("has", "participants"):
        subject, verb = PARTICIPANTS, ("have",)
    elif verb and verb != ("is",):
        subject = topic.item
    elif not verb:
        is_text = subject[-1] in _HOLDS_TEXT
        is_person = singular(subject[-1]) in v.PEOPLE | v.AGENTS
        verb = ("contains",) if is_text else ("have",) if is_person else ("involves",)
    return Clause(subject, verb + words, supplied=True, of_kinds=bool(topic.verb) or "," in words)


def _opens_description(words: Words) -> bool:
    """As in "written in English", "not peer reviewed" or "over 18"."""
    at = next((at for at, word in enumerate(words) if not is_adverb(word)), 0)
    first, after = words[at], key_at(words, at + 1)
    if key(first) in v.PREPOSITIONS | v.RELATIVES | {"aged", LIST} or key(words[0]) == "not":
        return True
    ends_phrase = (
        not after or after in v.PREPOSITIONS | {LIST} or after.startswith(("at\xa0", "in\xa0"))
    )
    if verb_form(first) in ("past", "ing"):
        takes_object = after in v.DETERMINERS | v.PRONOUNS or (
            verb_form(first) == "ing" and verb_of(first) in v.COMMON_VERBS and bool(after)
        )
        if (ends_phrase and not can_be_noun(first)) or (takes_object and after != "of"):
            return True
    are_adjectives = all(is_adjective(word) or key(word) in SEPARATORS for word in words[at:])
    is_adjective_first = is_adjective(first) and not can_be_noun(first) and ends_phrase
    return key(first) not in v.LANGUAGES | v.PEOPLE and (are_adjectives or is_adjective_first)


def described(subject: Words, rest: Words, topic: Topic) -> Clause:
    """The statement that a description such as "with asthma" or "that use mice" makes."""
    is_person = singular(subject[-1]) in v.PEOPLE | v.AGENTS
    denial: Words = ("not",) if key(rest[0]) == "not" and len(rest) > 1 else ()
    rest = rest[len(denial) :]
    word = key(rest[0])
    verb = next((one for one in rest if not is_adverb(one)), rest[0])
    has = "have" if is_person or subject[-1] not in _HOLDS_TEXT else "contain"
    predicate: Words
    if word in ("that", "which", "who"):
        predicate = rest[1:]
    elif word == LIST:
        predicate = rest
    elif word == "with":
        predicate = (has, *rest[1:])
    elif word == "without":
        predicate = ("do", "not", has, *rest[1:])
    elif word in ("on", "of", "regarding", "concerning") and not is_person:
        predicate = ("are", "about", *rest[1:])
    elif word in ("in", "among") and v.LANGUAGES.intersection(map(key, rest[1:5])):
        predicate = ("are", "written", *rest)
    elif word in ("in", "among") and topic.is_study and not is_person:
        predicate = ("were", "done", *rest)
    elif denial and (word == "be" or (verb_form(word) == "base" and not is_adjective(word))):
        return Clause(subject, ("must", "not", *rest), supplied=True)
    elif verb_form(verb) == "ing":
        predicate = rest
    elif verb_form(verb) == "past" and word != "aged" and not is_plural(verb):
        is_state = verb_of(verb) in ("write", "relate", "base", "focus", "concern", "limit")
        predicate = ("are" if is_state or is_person else "were", *rest)
    else:
        predicate = ("are", *rest)
    if denial:
        is_auxiliary = key(predicate[0]) in v.BE
        predicate = (predicate[0], "not", *predicate[1:]) if is_auxiliary else ("not", *predicate)
    is_about = predicate[1:2] in (("about",), ("done",))
    return Clause(subject, predicate, supplied=True, of_kinds=is_about or bool(topic.verb))
