"""Cuts a statement into words, and tells what part each can play.

A word carries whatever must never be parted from it: the brackets or examples after it, or the
rest of a fixed phrase.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal

from lemminflect import getAllInflections, getAllLemmas

from neithernor.drafting import old_vocabulary as v
from neithernor.records.text import normal_wording

Words = tuple[str, ...]
VerbForm = Literal["base", "s", "past", "ing"]
GLUE = "\xa0"
"""Joins the words of a fixed phrase, until the statement is written."""

LIST = "\ue000"
"""Stands in a sentence for the list that the sentence leads in to."""

MOST_WORDS, MOST_LETTERS = 200, 100

_COMPARATIVE = (
    "more|less|fewer|older|younger|over|under|above|below|greater|higher|lower|later|earlier"
    "|longer|shorter|larger|smaller|newer|better|worse|after|before|up|so"
)
_NAME = r"(?-i:[A-Z][a-z]+)"
_FIXED = re.compile(
    "|".join(
        [
            *(rf"\b{phrase.replace(' ', ',? ')}\b" for phrase in v.FIXED_PHRASES),
            rf"\b(?:or|and) (?:{_COMPARATIVE})\b(?= ?$| ?[,;.(]| (?:than|of|and|or|with|who|in)\b)",
            r"(?:\d\S*|\bone|\btwo|\bthree)(?: \w+)?(?: old| of age)? (?:or"
            rf"|and) (?:{_COMPARATIVE})\b",
            r"\b\w+ of age\b|(?<=of |at |in )any (?:[\w-]+, )*[\w-]+ or (?!any|an? )[\w-]+\b",
            r"\b(?:on|at) or (?:before|after|above|below|about)\b|\bthan or equal to\b",
            r"\bequal to or \w+ than\b|\b(?:no|not) (?:more|less|fewer|later|earlier"
            r"|longer) than\b",
            r"\bat (?:least|most)\b|\b\d[\d.,]* (?:or|to) \d[\d.,]*\b|\bnot only\b|\b\w+ & \w+\b",
            r"\b(?:january|february|march|april|may|june|july|august|\w+ember"
            r"|october) \d\d?, \d{4}",
            rf"(?<= )(?:{_NAME} (?:of |for )?)+and {_NAME} (?:{_NAME} )?(?-i:Administration|Act"
            r"|Agency|Association|Department|Institute|Manual|Scale|Services|Survey|Council)\b",
        ]
    ),
    re.IGNORECASE,
)
_EXAMPLES = re.compile(
    r"(?i),? (?:such as|e\.?g\.?,?|i\.?e\.?,?|for example,?|for instance,?|(?:(?<=, )"
    r"|(?<=\) ))including"
    r"|(?<=, )(?:like|meaning|as(?! well| long)|either(?= \w+ or \w+(?:,|$))|defined as)"
    r"|regardless of|irrespective of|independent of) .*?"
    r"(?=$|;|,? (?:unless|except|but|(?:and )?only if|if|where)\b|, (?:who|which|that|as well as)\b"
    r"|,? (?:and|or) (?:is|are|was|were|has|have|does|do|did|must|it|they|the \w+ (?:is|was|has))\b"
    r"|(?<!that)(?<!which)(?<!who),? (?:is|are|was|were|must|will)\b)"
)
_QUOTED = re.compile(r"""(?<!\w)(?:"[^"]{1,200}"|“[^”]{1,200}”|['‘][^'’]{1,80}['’](?!\w))""")
_REPEATED_IF = re.compile(
    r"(?i)(?:,? (and|or)|,(?=.* (?:and|or) (?:if|when) )) (?:if|when) (?!.*\b(?:then|must"
    r"|should)\b)"
)
_INCLUDING = re.compile(r"(\w+) including (?=.*,)")
_CONTRACTION = re.compile(r"(?i)\b(?:(can)not|(ca|wo|\w+?)n['’]t)\b")
_SPACE, _COMMA, _SEMICOLON, _COLON = "\x01", "\x02", "\x03", "\x04"
_HIDE = str.maketrans(" ,;:", _SPACE + _COMMA + _SEMICOLON + _COLON)
_SHOW = str.maketrans(_SPACE + _COMMA + _SEMICOLON + _COLON, " ,;:")
_ADJECTIVE_ENDING = re.compile(r"(?:al|ive|ic|ous|ary|ory|less|ful|[ai]ble|ar|ant|ent|ed|ish|-)$")


def protect(text: str) -> str:
    """Hides the spaces and punctuation of brackets and quotations from every later search."""
    text = _QUOTED.sub(lambda found: found[0].translate(_HIDE), text)
    depth, kept = 0, []
    for at, character in enumerate(text):
        depth += character in "(["
        joins_bracket = text[at : at + 2] in (" (", " [") and text[at - 1 : at] != ":"
        kept.append(character.translate(_HIDE) if depth or joins_bracket else character)
        depth -= character in ")]" and depth > 0
    return "".join(kept)


def reveal(text: str) -> str:
    return text.translate(_SHOW)


def words_of(text: str) -> Words:
    text = re.sub(r"(?i)\band ?/ ?or\b", "or", protect(text))
    if first := re.search(r"(?i)\b(?:if|when|unless) ", text):
        text = text[: first.end()] + _REPEATED_IF.sub(r", \1 ", text[first.end() :])
    text = _INCLUDING.sub(_as_examples, text)
    text = _EXAMPLES.sub(lambda found: found[0].translate(_HIDE), text)
    text = _FIXED.sub(lambda found: found[0].replace(" ", GLUE).translate(_HIDE), text)
    text = _CONTRACTION.sub(_in_full, text)
    text = re.sub(r"(?i)\bas well as\b", "and", text)
    return tuple(map(reveal, re.findall(r"(?:[^ ,;]|,(?=\d{3}\b))+|[,;]", text)))


def _as_examples(found: re.Match[str]) -> str:
    """ "models including A, B and C" gives examples, and "studies including A" a criterion."""
    is_subject = singular(found[1]) in v.STUDY_KINDS | v.ITEM_NOUNS
    return found[0] if is_subject or not is_plural(found[1]) else f"{found[1]}, including "


def _in_full(found: re.Match[str]) -> str:
    verb = found[1] or found[2]
    return {"ca": "can", "wo": "will"}.get(verb.lower(), verb) + " not"


def written(words: Iterable[str]) -> str:
    return normal_wording(re.sub(r" ([,;])(?= |$)", r"\1", " ".join(words))).strip(" ,;")


def key(word: str) -> str:
    """The word itself, in lower case, without what it carries."""
    own = word.partition(" ")[0].rstrip(",") or word
    return own if own == "A" else own.lower()  # "vitamin A" has no article.


def key_at(words: Sequence[str], at: int) -> str:
    return key(words[at]) if 0 <= at < len(words) else ""


def respelled(word: str, spelling: str) -> str:
    """The word in another form, with what it carries."""
    return spelling + word[len(key(word)) :]


@lru_cache(maxsize=10_000)
def _lemmas(word: str) -> dict[str, tuple[str, ...]]:
    return dict(getAllLemmas(word))


def verb_of(word: str) -> str:
    """The base form, or nothing if the word cannot be a verb."""
    if key(word) in v.PREPOSITIONS | v.DETERMINERS | v.ADVERBS | v.RELATIVES:
        return ""
    return next(iter(_lemmas(key(word)).get("VERB", ())), "")


def verb_form(word: str) -> VerbForm | None:
    spelling, base = key(word), verb_of(word)
    if not base:
        return None
    if spelling == base or spelling == "are":
        return "base"
    if spelling.endswith("ing"):
        return "ing"
    return "s" if spelling.endswith("s") and spelling != "was" else "past"


def inflected(word: str, tag: str) -> str:
    """The verb in the form of a Penn Treebank tag."""
    forms = getAllInflections(verb_of(word), "VERB").get(tag) if verb_of(word) else None
    return respelled(word, forms[0]) if forms else word


def singular(word: str) -> str:
    """Of the word alone, in lower case."""
    spelling = key(word)
    first, hyphen, last = spelling.rpartition("/" if "/" in spelling else "-")
    if known := _lemmas(last).get("NOUN"):
        return first + hyphen + known[0]
    is_plural = re.search(r"[^isu'’]s$", last) and not _lemmas(last) and GLUE not in spelling
    return spelling[:-1] if is_plural and spelling not in _FUNCTION_WORDS else spelling


def is_plural(word: str) -> bool:
    return singular(word) != key(word) or key(word) in ("they", "we", "you", "people", "data")


def can_be_noun(word: str) -> bool:
    classes = _lemmas(key(word))
    return key(word) not in _FUNCTION_WORDS and ("NOUN" in classes or not classes)


def is_adverb(word: str) -> bool:
    classes = _lemmas(key(word))
    return key(word) in v.ADVERBS or (key(word).endswith("ly") and {*classes} <= {"ADV"})


def is_adjective(word: str) -> bool:
    spelling = key(word)
    if spelling in _FUNCTION_WORDS or spelling in v.STUDY_KINDS | v.ITEM_NOUNS or GLUE in spelling:
        return False
    if spelling in v.LANGUAGES or spelling.endswith("-"):
        return True
    last = spelling.rpartition("-")[2]
    classes = _lemmas(last)
    if "NOUN" not in classes and ("ADJ" in classes or verb_form(last) == "past"):
        return True
    if "ADJ" in classes and len(getAllInflections(last, "ADJ")) > 1:  # It has a comparative.
        return True
    if last.endswith(("ional", "inal", "ical")) and last not in ("professional", "terminal"):
        return True
    return ("ADJ" in classes or not classes) and bool(_ADJECTIVE_ENDING.search(last))


def with_article(words: Words) -> Words:
    """The phrase with the right one of "a" and "an", in place of any that it has."""
    words = words[1:] if key_at(words, 0) in ("a", "an") else words
    sounds_vowel = re.match(
        r"(?i:[aeio](?<!eu)(?!ne\b)|u(?!ni|s[eu]|ri|ti)|hour|hones|8|1[18]\b)|[FHLMNRSX][A-Z]",
        words[0],
    )
    return ("an" if sounds_vowel else "a", *words)


def lowered(words: Words) -> Words:
    """Without the capital that only starts a sentence. Names and acronyms keep theirs."""
    first = words[0].partition(" ")[0] if words else ""
    stem = re.split(f"[-{GLUE}]", first.lower())[0]
    is_common = bool(_lemmas(stem)) or stem in _FUNCTION_WORDS or stem in ("non", "quasi", "meta")
    starts_name = stem not in _FUNCTION_WORDS and all(word[0].isupper() for word in words[1:3])
    if starts_name and len(words) > 2:
        return words
    if is_common and re.match(r"[A-Z][a-z]|A$", first):
        return (words[0][0].lower() + words[0][1:], *words[1:])
    return words


def is_too_long(sentence: str) -> bool:
    """Finding a sentence's lists takes time that grows faster than its length."""
    words = sentence.split()
    return len(words) > MOST_WORDS or max(map(len, words), default=0) > MOST_LETTERS


def is_english(text: str) -> bool:
    letters = [character for character in text if character.isalpha()]
    if sum(not character.isascii() for character in letters) > len(letters) / 3:
        return False
    foreign = r"\b(?:und|oder|nicht|mit|der|une|les|des|avec|ou|sont|que|los|las|con|een|het|não)\b"
    return len(re.findall(foreign, text)) < 2


_FUNCTION_WORDS = (
    v.DETERMINERS | v.PRONOUNS | v.PREPOSITIONS | v.RELATIVES | v.CONJUNCTIONS | v.CORRELATIVES
) | (v.FINITE_AUXILIARIES | v.BE | v.ADVERBS | {",", ";", ""})
