"""Reads a whole text of criteria: which of them let a row in, and which keep it out."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from neithernor.drafting import old_vocabulary as v
from neithernor.drafting.clauses import clause_of, is_demand
from neithernor.drafting.counts import QUANTIFIER
from neithernor.drafting.criteria import Context, Reader
from neithernor.drafting.fragments import Topic
from neithernor.drafting.inline_lists import criteria_between_commas
from neithernor.drafting.outline import Item, outline
from neithernor.drafting.sources import Sources
from neithernor.drafting.splitting import joined, negated
from neithernor.drafting.verdicts import Verdict, sentences_of, verdict_of
from neithernor.drafting.words import is_too_long, lowered, singular, words_of
from neithernor.logic.formula import Formula

Side = Literal["all", "any", "none", "exempt"]
"""Where a criterion goes: all must hold, any is enough, none may hold, or it lifts the last."""
_ELIGIBILITY = re.compile(
    r"(?i)\b(?:(?:in|ex)clusions?|(?:in)?eligib\w+)\b|^\W*(?:in|ex)clude\b", re.M
)
_SAYS_NOTHING = re.compile(
    r"(?i)\W*(?:none|n/?a|not applicable|none specified|no restrictions?)?\W*"
)
_UNRESTRICTED = re.compile(
    r"(?i)(?:[\w ]{1,30}: )?(?:(?:there (?:was|were|is|are|will be)|we (?:\w+ )?\w+) )?"
    r"no (?:[\w,-]+ ){0,4}(?:restrictions?|limits?|limitations?)\b[^;]*|[\w ]{1,30}: (?:any|all)\.?"
)
_TITLE = re.compile(r"(?i)\b(?:criteria|rules?|polic(?:y|ies)|guidelines?|protocol|checklist)\b")
_OFTEN_NOT_THE_ROW = (
    "product",
    "request",
    "order",
    "item",
    "account",
    "ad",
    "image",
    "video",
    "call",
    "text",
)
_SEVERAL_ACTIONS = "the text names several actions. The rule says yes if any of them applies"


@dataclass
class Reading:
    sources: Sources
    include: list[Formula] = field(default_factory=list)
    exclude: list[Formula] = field(default_factory=list)
    action: str = ""
    """What the text says to do with a row for which the rule holds."""
    is_eligibility: bool = False


def read_prose(text: str) -> Reading:
    items = outline(text)
    verdicts = [found for sentence in _sentences(items) if (found := verdict_of(sentence))]
    document = _Document(Reader(Sources()), _topic(text, verdicts), _aim(verdicts))
    document.read(items, None)
    reading = document.finished()
    reading.is_eligibility = document.aim in (None, "keep") and (
        bool(_ELIGIBILITY.search(text)) or (document.topic.is_study and bool(verdicts))
    )
    return reading


def _sentences(items: list[Item]) -> Iterator[str]:
    """Those that may give a verdict: the items of a list under one only say when."""
    for item in items:
        sentences = sentences_of(item.text)
        yield from sentences
        if not (sentences and verdict_of(sentences[-1])) and not item.style:
            yield from _sentences(item.children)


def _topic(text: str, verdicts: list[Verdict]) -> Topic:
    nouns = Counter(singular(word) for word in re.findall(r"[A-Za-z]+", text))
    for weak in _OFTEN_NOT_THE_ROW:
        nouns[weak] = len(
            re.findall(rf"(?im)(?:^\W*|\. |if )(?:the|an?|each|all)? ?{weak}s?\b", text)
        )
    nouns["claim"] += nouns["claimant"]
    for verdict in verdicts:  # What a verdict is given on is surely the row.
        nouns.update(dict.fromkeys(map(singular, verdict.rest.split()[:2]), 3))
    rows = v.ITEM_NOUNS - v.STUDY_KINDS - {"case", "content", "question", "issue", "work"} | {
        "comment"
    }
    noun = max(sorted(rows), key=lambda noun: nouns[noun])
    studies = sum(
        nouns[word]
        for word in (*v.STUDY_NOUNS - {"work", "record"}, "participant", "patient", "rct")
    )
    has_headings = bool(_ELIGIBILITY.search(text))
    is_trade = any(nouns[agent] for agent in v.AGENTS - {"author", "user", "company", "reviewer"})
    if studies >= max(nouns[noun], 1) or (has_headings and not (nouns[noun] or is_trade)):
        noun = max(("study", "paper", "article"), key=nouns.__getitem__)
    elif not nouns[noun]:
        noun = next((other for other in ("review", "report", "case") if nouns[other] > 1), "text")
    return Topic(("the", noun), ("the", noun))


def _aim(verdicts: list[Verdict]) -> str | None:
    """The family of the verdict that "yes" stands for."""
    aims = [one.family for one in verdicts if one.family in ("keep", "refuse", "flag")]
    if not aims:
        return None
    return "keep" if aims[0] == "keep" or (aims[0] == "refuse" and "keep" in aims) else "flag"


@dataclass
class _Document:
    reader: Reader
    topic: Topic
    aim: str | None
    sides: dict[Side, list[Formula]] = field(
        default_factory=lambda: {"all": [], "any": [], "none": []}
    )
    actions: list[str] = field(default_factory=list)

    def read(self, items: list[Item], side: Side | None) -> Side | None:
        """Returns the side of the heading that is then in force."""
        if len(items) > 1 and any(item.conjunction for item in items) and side:
            self._criterion("", items, side, None)
            return side
        for item in items:
            sentences = sentences_of(item.text)
            for at, sentence in enumerate(sentences, 1):
                children = item.children if at == len(sentences) else []
                is_title = item.is_title or (not item.style and len(sentences) == 1 and not side)
                with self.reader.sources.reading(sentence):
                    side = self._sentence(
                        sentence, children, side, is_title and _is_title(item), item
                    )
        return side

    def _sentence(
        self, sentence: str, children: list[Item], side: Side | None, is_title: bool, item: Item
    ) -> Side | None:
        verdict = verdict_of(sentence)
        if verdict and side and item.style and not _overrides_heading(verdict):
            verdict = None
        if verdict is None:
            if is_title:
                return self.read(children, side)
            if _UNRESTRICTED.fullmatch(sentence) or _SAYS_NOTHING.fullmatch(sentence):
                return self.read(children, side)
            if children and not item.style and not _leads_in(sentence):
                self._criterion(sentence, [], side, None)
                return self.read(children, side)
            self._criterion(sentence, children, side, None)
            return side
        own = self._side(verdict)
        if own == "all" and self.sides["none"] and re.match(r"(?i)however|but\b", sentence):
            own = "exempt"
        if own in ("all", "any") and not verdict.is_denied and verdict.family != "allow":
            self.actions.append(verdict.action)
        if verdict.is_heading and not verdict.rest:
            self.read(children, own)
            return own
        listed = criteria_between_commas(verdict.rest) if verdict.is_heading else []
        if listed and not children:
            self.read(listed, own)
        else:
            self._criterion(verdict.rest, children, own, verdict)
        return own if verdict.is_heading else side

    def _side(self, verdict: Verdict) -> Side:
        if verdict.family == "drop":
            return "exempt" if verdict.is_denied else "none"
        is_favourable = (verdict.family in ("keep", "allow")) != verdict.is_denied
        if self.aim == "flag":
            return "none" if is_favourable else "any"
        if not is_favourable:
            return "none"
        is_exception = verdict.family != "keep"
        if is_exception and verdict.action.startswith("exce") and not self.sides["none"]:
            return "none"
        return "exempt" if is_exception else "all"

    def _criterion(
        self, text: str, children: list[Item], side: Side | None, verdict: Verdict | None
    ) -> None:
        if _SAYS_NOTHING.fullmatch(text) and not children:
            return
        is_order = verdict is not None and not verdict.is_heading
        context = Context(self.topic, side not in (None, "all"), has_verdict=is_order)
        formula = self.reader.sentence(text, children, context)
        if formula is None:
            return
        if side is None and self.aim == "flag":
            is_rule = is_demand(words_of(text)) or re.match(r"(?i)no |do not|don['’]t|never", text)
            side, formula = ("any", negated(formula)) if is_rule else ("all", formula)
        is_further = re.search(
            r"(?i)\balso\b(?! requir| need)", self.reader.sources.current.text.replace(text, "")
        )
        if (
            side == "all"
            and is_order
            and is_further
            and self.sides["all"]
            and not is_demand(words_of(text))
        ):
            formula = joined("or", [joined("and", self.sides["all"]), formula])
            self.sides["all"].clear()
            self.reader.sources.doubt("it was read as another way to qualify")
        if side == "exempt":
            self._exempt(formula, of_all=verdict is None or verdict.is_heading)
        else:
            self.sides[side or "all"].append(formula)
        if side == "any" and len({action[:4] for action in self.actions}) > 1 and verdict:
            self.reader.sources.doubt(_SEVERAL_ACTIONS)

    def _exempt(self, formula: Formula, *, of_all: bool) -> None:
        """A list of exceptions lifts every reason to exclude, and a sentence only the last."""
        excluded, required = self.sides["none"], self.sides["all"]
        start = 0 if of_all else -1
        if lifted := excluded[start:]:
            excluded[start:] = [joined("and", [joined("or", lifted), negated(formula)])]
        elif required:
            required[-1] = joined("or", [required[-1], formula])
        else:
            required.append(formula)
            return
        self.reader.sources.doubt("it was read as an exception to what stands before it")

    def finished(self) -> Reading:
        include = (
            self.sides["all"] + [joined("or", self.sides["any"])]
            if self.sides["any"]
            else self.sides["all"]
        )
        reading = Reading(self.reader.sources, include, self.sides["none"])
        return replace(
            reading, action=self.actions[0] if self.actions and self.aim == "flag" else ""
        )


def _overrides_heading(verdict: Verdict) -> bool:
    """Under a heading, "Report mortality" is a criterion, but "Reviews are excluded" a verdict."""
    return (
        verdict.is_heading
        or verdict.family in ("drop", "allow")
        or verdict.action[:6] in ("includ", "eligib")
        or verdict.is_denied
    )


def _leads_in(sentence: str) -> bool:
    return sentence.endswith(":") or bool(QUANTIFIER.search(sentence))


def _is_title(item: Item) -> bool:
    if is_too_long(item.text):
        return False
    words = lowered(words_of(item.text.rstrip(":")))
    if item.is_title:
        return not (item.text.endswith(":") and (clause_of(words) or QUANTIFIER.search(item.text)))
    is_short = len(words) <= 10 and not item.text.endswith(".") and not clause_of(words)
    return is_short and bool(_TITLE.search(item.text)) and not QUANTIFIER.search(item.text)
