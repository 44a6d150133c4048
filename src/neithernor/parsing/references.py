"""Reads options that name or count other things: `1 and 3 only`, `All of the above`.

Each word becomes one letter for its part of speech, and clauses are matched in that short string.
A single word from outside the vocabulary means that the option is not a reference.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from neithernor.logic.formula import Formula, all_of, at_least, at_most, either, exactly
from neithernor.parsing.labels import with_plain_numerals

Quantifier = Literal["each", "any", "exactly", "at least", "at most"]
LONGEST = 300
"""An option with more characters is read as a plain answer."""
_COUNTS = {"exactly": exactly, "at least": at_least, "at most": at_most}


@dataclass(frozen=True)
class ReferenceClause:
    places: tuple[int, ...] = ()
    """The items that it names, in the order written. Empty for the whole list."""
    value: bool = True
    quantifier: Quantifier = "each"
    number: int = 0
    size: int | None = None
    """The length of the list that it implies: 2 for `both`, 4 for `all four`."""
    explains: int | None = None
    """Set where the claim is about explaining the statement at this place."""

    def conjuncts(self, items: Sequence[Formula]) -> list[Formula]:
        """The formulas that it requires of the given items."""
        literals = [literal(item, self.value) for item in items]
        if self.quantifier == "each":
            return literals
        if self.quantifier == "any":
            return [either(*literals)]
        return [_COUNTS[self.quantifier](self.number, *literals)]


@dataclass(frozen=True)
class Reference:
    clauses: tuple[ReferenceClause, ...]
    rest: bool | None = None
    """The value of whatever no clause names. None leaves it open."""
    has_verdict: bool = False
    """Whether it says true or false itself, rather than picking what the question asks for."""
    is_bare: bool = False
    """Whether it holds only labels or a number, which an ordinary answer might too."""

    @property
    def places(self) -> tuple[int, ...]:
        return tuple(place for clause in self.clauses for place in clause.places)

    @property
    def counts(self) -> bool:
        return any(clause.quantifier not in ("each", "any") for clause in self.clauses)

    def fits(self, size: int) -> bool:
        """Whether it makes sense for a list of that size: `all four` does not for three."""
        for clause in self.clauses:
            spoken_of = len(clause.places) or size - (clause.explains is not None)
            if clause.size not in (None, spoken_of) or clause.number > spoken_of:
                return False
        return True

    def formula(
        self,
        items: Mapping[int, Formula],
        negated: bool,
        explanation: Callable[[int, int], Formula] | None = None,
    ) -> Formula:
        """Builds its formula. With `negated`, it picks the items that do not hold.

        `explanation` gives the atom for "the statement at the first place explains the second".
        """
        settled: dict[int, bool] = {}
        if self.rest is not None and self.places:
            settled = dict.fromkeys(items.keys() - set(self.places), self.rest)
        others = []
        for clause in self.clauses:
            places = clause.places or tuple(place for place in items if place != clause.explains)
            if clause.explains is not None and explanation:
                others += clause.conjuncts(
                    [explanation(place, clause.explains) for place in places]
                )
            elif clause.quantifier == "each":
                settled |= dict.fromkeys(places, clause.value)
            else:
                others += clause.conjuncts([literal(items[place], not negated) for place in places])
        literals = [literal(items[place], settled[place] != negated) for place in sorted(settled)]
        return all_of(*literals, *others)


_NUMBERS = "zero one two three four five six seven eight nine ten"
_NUMBER_OF = {word: number for number, word in enumerate(_NUMBERS.split())} | {"nil": 0}
_PARTS_OF_SPEECH = {
    "T": "true correct correctly right valid accurate follow follows implicit yes t",
    "F": "false incorrect incorrectly wrong wrongly untrue invalid inaccurate f",
    "!": "not",
    "&": "and & , ; plus",
    ";": "but while whereas however although though yet",
    "|": "or",
    "r": "nor",
    "~": "to through",
    "o": "only alone just exactly",
    "b": "both",
    "n": "neither",
    "e": "either any",
    "A": "all each every",
    "Z": "none no",
    "X": "except excepting",
    "E": "explains",
    "+": "atleast",
    "-": "atmost",
    ">": "morethan",
    "": "the of is are was were be do does if that it its them these those above below given"
    " also following listed mentioned stated for individually independently matched necessarily"
    " statement statements option options choice choices answer answers alternative alternatives"
    " pair pairs item items scenario scenarios conclusion conclusions assumption assumptions"
    " argument arguments claim claims proposition propositions case cases sentence sentences"
    " s st nd rd th ( ) [ ] . : = - – — \" ' ‘ ’ “ ”",
}
_LETTER_OF = {word: letter for letter, words in _PARTS_OF_SPEECH.items() for word in words.split()}
_TOKEN = re.compile(r"\d+(?:\.\d+)?|[^\W\d]+|\S")
_GOOD = "(?:correct|right|true|proper|valid)"
_PHRASES = [
    (re.compile(rf"(?<!\S)(?:{phrase})(?!\S)"), word)
    for phrase, word in {
        r"(?:is|are|does|do)n ['’] t": "not",
        r"is / are|\( s \)(?= (?:is|are|above|given))": "",
        rf"(?:an? )?(?:{_GOOD} )?explanations?|(?:correctly )?explains?(?: correctly)?": "explains",
        rf"(?:an? )?(?:{_GOOD} )?reason (?:for|of|why)|{_GOOD} reason(?= \.$|$)": "explains",
        r"as well as|but also": "and",
        r"not only": "",
        r"justif(?:y|ies)": "explains",
        r", (?:only|alone)(?= \.$|$)": "only",
        r"all but|(?<=above )but(?: not)?": "all except",
        r"at least|or more": "atleast",
        r"at most|or fewer|or less|not? more than": "atmost",
        r"more than": "morethan",
        r"[spc](?= \d)|no \.(?= \d)": "",
        r"(?<=\w )ones|(?:(?<=first )|(?<=second )|(?<=third ))one": "",
    }.items()
]
_DIGITS_COUNT = re.compile(
    r"\D*\b(?:(?:all|all the|atleast|atmost|morethan|exactly) \d+\b|\d+ (?:of|statements|pairs))\D*"
)
# "1-2-3" is an order or a match, and "(1, 2)" is a point or a pair.
_NOT_A_SET = re.compile(r"L[-–—:=]L|\(L,L|^[-–—]")
# In "All are II" and "None of them is 2" the label is a value.
_GIVES_A_VALUE = re.compile(
    r"(?:all|none|both|neither|each)(?:of(?:them|these))?(?:is|are|was|were)L"
)
_LIST = r"L(?:[&|r~]*L)*"
_CLAUSE = re.compile(
    rf"[&;]*(?P<not>!)?o?(?P<quantifier>AN?A?X|[+>-]?e?N[+-]?|[AZ]N?|[bne])?o?(?P<list>{_LIST})?"
    r"(?P<exclusive>[&;]{0,2}!b)?[obA]?(?P<denied>!(?!L))?(?P<verdict>[TF]|EL?)?o?"
)
_BOUNDS: dict[str, Quantifier] = {"+": "at least", ">": "at least", "-": "at most"}


def literal(item: Formula, holds: bool) -> Formula:
    return item if holds else ~item


def read_reference(
    text: str, labels: Mapping[str, int], *, counting: bool = False
) -> Reference | None:
    """Parses a reference, or returns None. With `counting`, a lone digit is a count."""
    if len(text) > LONGEST:
        return None
    words = " ".join(_TOKEN.findall(with_plain_numerals(text).casefold()))
    for phrase, word in _PHRASES:
        words = phrase.sub(word, words)
    tokens = words.split()
    outline = "".join("L" if token in labels else token for token in tokens)
    if _NOT_A_SET.search(outline.replace("(L)", "L")) or _GIVES_A_VALUE.match(outline):
        return None
    lone_digit = sum(map(str.isdecimal, tokens)) == 1
    digits_count = lone_digit and (counting or bool(_DIGITS_COUNT.fullmatch(words)))
    shape, values = "", list[int]()
    for token in tokens:
        if digits_count and token.isdecimal():
            letter, value = "N", int(token)
        elif token in labels:
            letter, value = "L", labels[token]
        elif token in _NUMBER_OF:
            letter, value = "N", _NUMBER_OF[token]
        elif token in _LETTER_OF:
            letter, value = _LETTER_OF[token], 0
        else:
            return None
        repeats_label = letter == shape[-1:] == "L" and value == values[-1]  # "Assertion (A)"
        if letter and not repeats_label:
            shape += letter
            values.append(value)
    has_noun = any(len(token) > 3 and _LETTER_OF.get(token) == "" for token in tokens)
    return _parse(shape.rstrip("&"), values, is_bare=set(shape) <= set("LN&|~") and not has_noun)


def _parse(shape: str, values: list[int], is_bare: bool) -> Reference | None:
    clauses: list[ReferenceClause] = []
    position, said = 0, True
    while position < len(shape):
        match = _CLAUSE.match(shape, position)
        if not match or not (match["quantifier"] or match["list"] or "E" in match[0]):
            return None
        if match["verdict"]:
            said = match["verdict"] != "F"
        # "I is false but II is not" denies the verdict before it.
        value = said if match["verdict"] or match["denied"] else True
        clauses.append(_clause(match, values, value, clauses[-1] if clauses else None))
        position = match.end()
    truths = [clause for clause in clauses if clause.explains is None]
    named = [place for clause in truths for place in clause.places]
    whole_list_among_others = len(truths) > 1 and not all(clause.places for clause in truths)
    if not clauses or len(named) > len(set(named)) or whole_list_among_others:
        return None
    has_verdict = "T" in shape or "F" in shape
    rest = _value_of_the_rest(shape, clauses, has_verdict)
    return Reference(tuple(clauses), rest, has_verdict, is_bare)


def _clause(
    match: re.Match[str], values: list[int], value: bool, last: ReferenceClause | None
) -> ReferenceClause:
    shape, word = match.string, match["quantifier"] or ""
    listed = match["list"] or ""
    places: list[int] = []
    for index in range(*match.span("list")):
        if shape[index] == "L":
            if places and shape[index - 1] == "~":
                places += range(places[-1] + 1, values[index])
            places.append(values[index])
    flips = bool(match["not"]) + bool(match["denied"]) + (word[:1] in ("Z", "n")) + ("X" in word)
    clause = ReferenceClause(tuple(places), value ^ (flips % 2 == 1))
    number = values[match.start("quantifier") + word.index("N")] if "N" in word else None
    if word[:1] in ("A", "Z", "b", "n"):
        size = 2 if word in ("b", "n") else number
        clause = replace(clause, size=None if places else size)
    elif number is not None:
        bound = _BOUNDS.get(word.strip("eN")[:1], "exactly")
        clause = replace(clause, quantifier=bound, number=number + (">" in word))
    elif match["exclusive"]:
        clause = replace(clause, quantifier="exactly", number=1)
    elif word == "e" or "|" in listed:
        clause = replace(clause, quantifier="any", number=1)
    if "E" not in match[0]:
        return clause
    if last and not word and not listed:  # "Only one of II and III is true and that explains I"
        clause = replace(last, value=clause.value, size=None)
    target = values[match.end("verdict") - 1] if match["verdict"] == "EL" else 0
    return replace(clause, places=tuple(p for p in clause.places if p != target), explains=target)


def _value_of_the_rest(
    shape: str, clauses: list[ReferenceClause], has_verdict: bool
) -> bool | None:
    """The value of the items that the option does not name. `neither 1 nor 2` leaves it open."""
    values = {clause.value for clause in clauses}
    if "X" in shape:
        return not clauses[0].value
    if set(shape) & set("ENnZ") or (len(values) > 1 and has_verdict):
        return None
    if True in values:
        return False
    return True if has_verdict else None


def read_verdicts(text: str, size: int, asked: str) -> Reference | None:
    """Parses one verdict for each statement: `True, False`, `TFT`, `Wrong, Not wrong`."""
    if len(text) > LONGEST:
        return None
    words = re.findall(r"not \w+|\w+", " ".join(text.casefold().split()))
    words = [word for word in words if word not in ("and", "respectively")]
    if len(words) == 1 and set(words[0]) <= {"t", "f"}:
        words = list(words[0])
    verdicts = [_verdict(word, asked) for word in words]
    if len(verdicts) != size or None in verdicts:
        return None
    clauses = (ReferenceClause((place,), bool(verdict)) for place, verdict in enumerate(verdicts))
    return Reference(tuple(clauses), has_verdict=True)


def _verdict(word: str, asked: str) -> bool | None:
    """Whether a word affirms. `asked` is the word that the question asks about, like `wrong`."""
    if word.startswith("not "):
        verdict = _verdict(word[4:], asked)
        return None if verdict is None else not verdict
    if word == asked:
        return True
    verdict = {"T": True, "F": False, "Z": False}.get(_LETTER_OF.get(word, ""))
    return not verdict if word == "right" and asked == "wrong" else verdict
