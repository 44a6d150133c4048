"""Combines a policy's criteria into the conditions under which the answer is yes."""

import re
from dataclasses import dataclass

from neithernor.drafting import phrases, vocabulary
from neithernor.drafting.passages import YES, Draft, Passage, joined, negated
from neithernor.drafting.vocabulary import ADVERSE, FAVOURABLE
from neithernor.logic.formula import Formula

ELIGIBLE = "the row is eligible"
"""The consequence of a criterion that names none, such as "Posts must be in English"."""
ABOUT_ELIGIBILITY = r"\b(?:(?:in)?eligib|qualif|(?:in|ex)clu[ds])"
_NEUTRAL = vocabulary.FUNCTION_WORDS | {"able", "also", "still", "only", "usually", "need"}
_DENIALS = frozenset(["not", "no", "never", "cannot", "none", "neither", "ignore", "ignored"])


@dataclass(frozen=True)
class Criterion:
    condition: Formula
    consequence: str
    is_necessary: bool
    """Whether the consequence follows only if the condition holds, and not just if it does."""
    passage: Passage

    @property
    def action(self) -> str:
        """What the reader is told to do, as "escalate" in "Escalate if …"."""
        first = self.consequence.partition(" ")[0].lower()
        return first if first in vocabulary.ACTIONS - {"include", "exclude"} else ""


def is_verdict(consequence: str) -> bool:
    """Whether it has a word that grants or denies, such as "eligible" or "rejected"."""
    return bool((ADVERSE | FAVOURABLE).intersection(phrases.words_of(consequence)))


def agrees(consequence: str, meaning: str) -> bool:
    """Whether the consequence answers yes to what `meaning` says or asks."""
    consequence = re.sub(r", not .*", "", consequence)  # "a pension, not a lump sum" grants one.
    texts = [phrases.words_of(phrases.masked(text)) for text in (consequence, meaning)]
    flips = sum(not turning.isdisjoint(words) for turning in (ADVERSE, _DENIALS) for words in texts)
    return flips % 2 == 0


def combined(criteria: list[Criterion], passages: list[Passage], question: str, last: str) -> Draft:
    """Combines the criteria into a draft. `last` is the action after "otherwise", if any."""
    actions = {criterion.action for criterion in criteria} - {""}
    if len((actions | {last}) - {""}) > 2 and not question:
        return _with_outcomes(criteria, passages, last)
    # A condition in the question, as in "Can I apply if I do not work?", is not what it asks.
    meaning = re.sub(r" (?:if|when) .*", "", question) or _meaning(criteria)
    required: list[Formula] = []
    sufficient: dict[Criterion, Formula] = {}
    for criterion in _relevant(criteria, meaning, bool(question)):
        condition, consequence = criterion.condition, criterion.consequence
        # Each "We included …" narrows a review, where each "Escalate if …" widens a rule.
        narrows = phrases.find(r"^(?!.*\balso\b).*\bincluded?\b", consequence)
        if agrees(consequence, meaning) and (criterion.is_necessary or narrows):
            required.append(condition)
        elif agrees(consequence, meaning):
            sufficient[criterion] = condition
        elif consequence == ELIGIBLE and criterion.is_necessary:
            sufficient[criterion] = negated(condition)  # Breaking it is what "yes" stands for.
        else:
            required.append(negated(condition))
            if criterion.action and len(actions) > 1:
                criterion.passage.doubt("it was made to win where both actions apply")
    for criterion in sufficient:
        if len(sufficient) > 1 and not criterion.action:
            criterion.passage.doubt("it was read as one of several ways to get yes")
        if required and phrases.find(r"\balso\b", criterion.passage.text):
            criterion.passage.doubt("the other requirements were applied to it too")
    ways = [joined("or", list(sufficient.values()))] if sufficient else []
    return Draft(passages, {YES: joined("and", [*ways, *required])}, meaning=meaning)


def _meaning(criteria: list[Criterion]) -> str:
    """What "yes" stands for where no question says so: the first consequence, with no "not"."""
    first = next((one for one in criteria if one.action), criteria[0]).consequence
    if phrases.find(ABOUT_ELIGIBILITY, first) or (first.startswith("it ") and is_verdict(first)):
        return ELIGIBLE
    return re.sub(r"(?i)(?<=\bcan)not\b| only$|\b(?:(?:do )?not|never|no longer) ", "", first)


def _relevant(criteria: list[Criterion], meaning: str, is_question: bool) -> list[Criterion]:
    """Keeps the criteria whose consequence bears on the meaning of yes, marking any guess."""
    shares = [phrases.share_found(meaning, within=one.consequence) for one in criteria]
    has_general = any(phrases.find(ABOUT_ELIGIBILITY, one.consequence) for one in criteria)
    least, kept = max(*shares, 0.4 if has_general else 0) / 2, []
    for criterion, share in zip(criteria, shares, strict=True):
        consequence = criterion.consequence
        is_general = phrases.find(ABOUT_ELIGIBILITY, consequence)
        if is_question and share < least and not is_general:
            criterion.passage.doubt("it was left out, since it seems to answer another question")
            continue
        are_verdicts = not is_question and is_verdict(consequence) and is_verdict(meaning)
        is_plain = is_general and ADVERSE.isdisjoint(phrases.words_of(meaning))
        if not (are_verdicts or is_plain or _restates(consequence, meaning)):
            answer = "yes" if agrees(consequence, meaning) else "no"
            criterion.passage.doubt(f'"{consequence}" was read as the answer {answer}')
        kept.append(criterion)
    return kept


def _restates(consequence: str, meaning: str) -> bool:
    """Whether it uses only the meaning's words. Another, such as "waived", might reverse it."""
    words = [word for word in phrases.words_of(consequence) if word not in _NEUTRAL]
    deciding = words[:1] if consequence.lower().startswith("you ") else words
    return phrases.share_found(" ".join(deciding), within=meaning) == 1


def _with_outcomes(criteria: list[Criterion], passages: list[Passage], last: str) -> Draft:
    conditions: dict[str, list[Formula]] = {}
    for criterion in criteria:
        if criterion.action:
            conditions.setdefault(criterion.action, []).append(criterion.condition)
        else:
            criterion.passage.doubt("it was left out, since it names none of the outcomes")
    outcomes = {action: joined("or", parts) for action, parts in conditions.items()}
    doubt = "the outcomes are in the text's order, and the first that holds wins"
    return Draft(passages, outcomes, "other" if last in ("", *outcomes) else last, doubts=[doubt])
