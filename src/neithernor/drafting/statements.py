"""Words a clause or a bare phrase as a plain, positive statement about one row."""

import re

from neithernor.drafting import phrases, vocabulary
from neithernor.drafting.vocabulary import AUXILIARIES, SUBJECT_NOUNS, VERB_OF, singular

OBLIGATION = (
    r"(?:must|shall|should|(?:will )?(?:also |usually )?(?:needs?|ha(?:ve|s|d)) to"
    r"|(?:is|are) required to|(?:will )?(?:usually )?need(?= (?:an?|at least)\b))"
)
_ROWS = "|".join(f"{noun}|{vocabulary.third_person(noun)}" for noun in vocabulary.ROW_NOUNS)
_HELPER = re.compile(
    rf"(?i)(?:(?:also|only|usually|still) )?({OBLIGATION}|do|does) (not |never )?"
    r"(?:(?:also|usually|either|both) )?(?=\w)"
)
_NEGATED = re.compile(
    r"(?i)(can)not |(is|are|was|were|has|have|had|did|will|would) (?:not|never) (?!only)"
    r"|(has|have|is|are) no (?!longer|more|less)"
)
# A noun for people, and what is said of them up to the sentence's own verb.
_PEOPLE = (
    r"\b(?!offers|covers|numbers|orders|grants|plants)"
    r"(those|people|\w+(?= who )|\w{2,}(?:ers|ors|ants|ients|dents|ees))\b( who)?"
    r"(.*?)(?=,|(?<=s) to |(?<!who) (?:must|can|may|are)\b|$)"
)
_AFTER_A_NOUN = {"", "of", "and", "or", "that", "which", *AUXILIARIES}


def subject_and_predicate(text: str) -> tuple[str, str] | None:
    """The text cut before its main verb. None if it has no subject, or no verb that is known."""
    words = text.split(" ")
    lowered = [*map(str.lower, words), ""]
    if lowered[0] in vocabulary.PRONOUNS:
        return words[0], " ".join(words[1:])
    if duty := phrases.find(r"^(?:(?!,| and ).)+?(?<!that)(?<!which)(?= (?:must|shall)\b)", text):
        return text[: duty.end()], text[duty.end() + 1 :]
    if lowered[0] in vocabulary.PREPOSITIONS or is_verb(*lowered[:2]):
        return None
    for at, word in enumerate(lowered[1:-1][:12], 1):
        subject, before = " ".join(words[:at]), lowered[at - 1]
        if word in {"that", "which", "who", "whose", "where", "when", "to", *vocabulary.PRONOUNS}:
            return None
        if before in vocabulary.DETERMINERS or subject.count("(") > subject.count(")"):
            continue
        if word.endswith("ed"):
            is_main_verb = lowered[0] in ("the", "your", "their") and at < 7
        elif singular(before) in SUBJECT_NOUNS and at < 3 and lowered[at + 1]:
            is_main_verb = word in AUXILIARIES or (word in VERB_OF and not word.endswith("ing"))
        else:
            is_main_verb = singular(word) not in SUBJECT_NOUNS and is_verb(word, lowered[at + 1])
        if is_main_verb:
            return subject, " ".join(words[at:])
    return None


def is_verb(word: str, following: str) -> bool:
    """Whether the word is a finite verb. One like "work" needs a function word after it."""
    if word not in VERB_OF or word.endswith("ing"):
        return word in AUXILIARIES
    after_a_verb = (vocabulary.FUNCTION_WORDS | vocabulary.COMPARING) - _AFTER_A_NOUN
    return VERB_OF[word] not in vocabulary.VERBS_LIKE_NOUNS or following in after_a_verb


def as_clause(phrase: str, noun: str) -> str | None:
    """A clause for "studies that use mice" or "tests yoga". None for a plain noun phrase."""
    phrase = phrases.uncapitalised(phrase)
    if found := re.match(rf"(?:all |any |an? |the )?(?:{_ROWS}) (?:\w+ly )?(\w+) (.+)", phrase):
        link, rest = found[1], found[2].removeprefix("which ")
        if link == "where" or rest != found[2]:
            return rest
        verbs = {"that": "", "which": "", "with": "have ", "without": "have no "}
        verbs |= dict.fromkeys(["of", "on", "about", "for"], "are about ")
        if link in verbs:
            return f"they {verbs[link]}{rest}"
        if link.endswith(("ing", "ed")) or link in vocabulary.PREPOSITIONS:
            verb = VERB_OF.get(link) if link.endswith("ing") else None
            return f"they {verb or 'are ' + link} {rest}"
    first, _, after = phrase.partition(" ")
    second = after.partition(" ")[0]
    is_participle = first.endswith("ed") and second in vocabulary.PREPOSITIONS
    if is_participle or first in ("in", "about", "from"):
        return f"it {'was' if is_participle else 'is'} {phrase}"
    if first in ("has", "have") and noun == "study" and phrase.count(" ") == 1:
        return f"the participant has {second}"
    is_present = first in VERB_OF and not first.endswith(("ed", "ing"))
    if first in AUXILIARIES or (is_present and second not in _AFTER_A_NOUN):
        plural = "they" if noun else "you"
        return f"it {phrase}" if first.endswith("s") else f"{plural} {phrase}"
    return None


def who_is_meant(sentence: str) -> str | None:
    """A clause for the people that it names: "you are a farmer" for "It helps farmers"."""
    if re.match("If |You are ", sentence):
        return sentence
    if not (found := phrases.find(_PEOPLE, sentence)):
        return None
    kind = "" if found[1].lower() in ("those", "people") else f" a {singular(found[1].lower())}"
    return ("you" if found[2] else f"you are{kind}") + sentence[found.start(3) : found.end(3)]


def framed(phrase: str, noun: str) -> str:
    """A statement for a noun phrase: "the study is a review" for "Reviews"."""
    if not noun:
        return without_you(f"it is {phrase}")
    phrase = phrases.uncapitalised(phrase)
    head = re.split(r" (?:(?:of|on|in|with|that|which) |\()", phrase)[0].split(" ")[-1]
    if noun == "study" and singular(head.lower()) in vocabulary.STUDY_KINDS:
        kind = re.sub("^an? ", "", phrase.replace(head, singular(head), 1))
        return f"the study is {vocabulary.indefinite_article(kind)} {kind}"
    return f"the {noun} {'involves' if noun == 'study' else 'contains'} {phrase}"


def plain_statement(subject: str, predicate: str, noun: str) -> tuple[str, bool]:
    """The statement with no "must" and no "not", and whether the clause denies it."""
    is_denied = False
    if helper := _HELPER.match(predicate):
        verb = "have " if helper[1].endswith("need") else ""
        predicate, is_denied = verb + predicate[helper.end() :], bool(helper[2])
    if not is_denied and (negated := _NEGATED.match(predicate)):
        verb = negated[1] or negated[2] or negated[3]
        predicate, is_denied = f"{verb} {predicate[negated.end() :]}", True

    subject = phrases.uncapitalised(subject)
    generic = singular(re.sub("^(?:an?|all|the|each|every) ", "", subject))
    if subject == "you":
        subject = "the writer"
    elif generic in SUBJECT_NOUNS or (noun and subject in ("it", "they")):
        subject = f"the {generic if generic in SUBJECT_NOUNS else noun}"
    head = re.split(" (?:of|that|who|with|under|over|for|in) ", subject)[0]
    if subject == "they" or singular(head) != head or re.search(" (?:and|or) ", head):
        predicate = re.sub(r"^be\b", "are", predicate)
    elif helper or subject in ("the writer", f"the {noun}", f"the {generic}"):
        predicate = re.sub(r"^((?:\w{3,}[^p]ly |also |already )*)([a-z]+)", _inflected, predicate)
    return without_you(f"{subject} {predicate}"), is_denied


def _inflected(found: re.Match[str]) -> str:
    """Puts the verb that follows the adverbs in the third person singular."""
    adverbs, verb = found.groups()
    is_inflected = VERB_OF.get(verb, verb) != verb or re.search("[^e]ed$|[^s]s$|^no", verb)
    if is_inflected or verb in AUXILIARIES - {"are", "were", "have", "do", "be"}:
        return found[0]
    return adverbs + vocabulary.third_person(verb)


def without_you(statement: str) -> str:
    """Rewords "you", which in a policy means the row's writer, in the third person."""
    if "the writer" not in statement:
        statement = re.sub(r"\byour\b", "the writer's", statement, count=1)
    pronoun = "them" if "the writer" in statement else "the writer"
    as_object = r"\b(for|to|with|from|on|of|by|about) you\b| you(?= to | with |$)"
    statement = re.sub(as_object, rf"\1 {pronoun}", statement)
    for old, new in (("you", "they"), ("your", "their"), ("yourself", "themselves")):
        statement = re.sub(rf"\b{old}\b", new, statement)
    return statement
