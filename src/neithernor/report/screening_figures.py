"""The figures of a screened table's page: how its decisions compare with its labels."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from neithernor.evaluation.metrics import MarkedItem, attribute_misses, compare
from neithernor.evaluation.rules import RuleScores, rule_scores
from neithernor.evaluation.summary import Attribution, MethodSummary, Scores
from neithernor.logic.formula import atoms_of
from neithernor.parsing.rule_sections import UNSURE
from neithernor.parsing.rules import Rules
from neithernor.pipeline.deciding import DECISIONS
from neithernor.report.content import Forecast
from neithernor.report.screened_rows import UNKNOWN_RULE, SavedDecision


class MarkedDecision(NamedTuple):
    saved: SavedDecision
    answer: str
    """What is compared with the label."""

    @property
    def is_right(self) -> bool:
        return self.answer == self.saved.label


def marked_decisions(saved: Sequence[SavedDecision], rules: Rules) -> list[MarkedDecision]:
    """Where every label is yes or no, an unsure row counts by its likelier side."""
    labelled = [one for one in saved if one.label]
    has_two_answers = not rules.outcomes and all(one.label != UNSURE for one in labelled)
    return [
        MarkedDecision(one, "yes" if (one.probability or 0) >= 0.5 else "no")
        if has_two_answers and one.decision == UNSURE
        else MarkedDecision(one, one.decision)
        for one in labelled
    ]


def forecasts(marked: Sequence[MarkedDecision], rules: Rules) -> Iterator[Forecast]:
    for one in (one for one in marked if one.answer != UNSURE):
        chance, is_no = one.saved.probability or 0, one.answer == "no" and not rules.outcomes
        yield Forecast(1 - chance if is_no else chance, one.is_right)


def rule_figures(marked: Sequence[MarkedDecision]) -> Iterator[tuple[str, RuleScores]]:
    """For yes-or-no rules, on the rows with one of those two labels."""
    for rule, every in _by_rule([one for one in marked if one.saved.label != UNSURE]).items():
        own = [one.saved for one in every]
        chances = np.array([one.probability for one in own])
        decisions = np.array([DECISIONS.index(one.decision) for one in own])
        yield rule, rule_scores(chances, decisions, np.array([one.label == "yes" for one in own]))


def methods(marked: Sequence[MarkedDecision], rules: Rules) -> list[MethodSummary]:
    by_rule = _by_rule(marked)
    numbers: dict[str | None, tuple[int]] = {word: (n,) for n, word in enumerate(rules.answers)}
    commonest = {
        rule: Counter(one.saved.label for one in own).most_common(1)[0][0]
        for rule, own in by_rule.items()
    }

    def scores(own: Sequence[MarkedDecision]) -> list[Scores]:
        ours = [numbers[one.answer] for one in own]
        control = [numbers[commonest[one.saved.rule]] for one in own]
        keys = [numbers[one.saved.label] for one in own]
        return compare(keys, [one.saved.number for one in own], [[ours], [control]])

    overall, each = scores(marked), {rule: scores(own) for rule, own in by_rule.items() if rule}
    return [
        MethodSummary(
            name=name,
            model=None,
            overall=overall[place],
            by_operator={rule: found[place] for rule, found in each.items()},
            failed=0,
            unreadable=0,
            attribution=None if place else _attribution(marked, rules),
        )
        for place, name in enumerate(("structured", "commoner label"))
    ]


def _by_rule(marked: Sequence[MarkedDecision]) -> dict[str, list[MarkedDecision]]:
    by_rule = defaultdict(list)
    for one in marked:
        by_rule[one.saved.rule].append(one)
    return by_rule


def _attribution(marked: Sequence[MarkedDecision], rules: Rules) -> Attribution | None:
    has_labels = any(one.saved.row.atom_labels for one in marked)
    if not has_labels or UNKNOWN_RULE in rules.formulas.values():
        return None
    items = []
    for one in marked:
        saved, labels = one.saved, one.saved.row.atom_labels
        own = atoms_of(rules.formulas.values() if rules.outcomes else [rules.formulas[saved.rule]])
        asked = {atom: holds for atom, holds in saved.statuses.items() if atom in own}
        wrong = tuple(atom for atom, holds in asked.items() if labels.get(atom, holds) != holds)
        if wrong or asked.keys() <= labels.keys():
            items.append(MarkedItem(saved.number, saved.number, not one.is_right, wrong))
    return attribute_misses(items)
