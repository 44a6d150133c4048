"""Rules scored against labels, beside the same model given each rule whole."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from neithernor.errors import NotAsked, RunError
from neithernor.evaluation.metrics import bootstrap, estimate
from neithernor.evaluation.rule_wordings import WORDINGS
from neithernor.evaluation.summary import Estimate, flattened, interval
from neithernor.files.cells import text_of
from neithernor.judges.base import Evidence
from neithernor.logic.engine import Floats
from neithernor.parsing.rules import Rules
from neithernor.pipeline.case import Decision
from neithernor.pipeline.deciding import DECISIONS
from neithernor.pipeline.fitting import warn_of_overlap
from neithernor.records.claim import Claim
from neithernor.records.display import FrameBackend, frame, html_table, shortened
from neithernor.records.result import Record
from neithernor.tables.columns import decided_by
from neithernor.tables.rows import TextRow
from neithernor.tables.screener import Screened, Screener

Labels = NDArray[np.bool_]


class RuleScores(Record):
    """A figure is None where the labels or decisions that it needs are lacking."""

    auc: Estimate | None
    balanced_accuracy: float | None
    """Like the next three, over the rows decided yes or no."""
    accuracy: float | None
    precision: float | None
    f1: float | None
    recall: float | None
    """The share of the rows where the rule holds that were not decided no."""
    unsure: float
    wording: str | None = None
    """For the direct prompt, how it put the rule."""


class WrongRow(Record):
    origin: str
    text: str
    label: str
    decision: str
    decided_by: str | None
    atoms: dict[str, float]
    """The probabilities of the atoms that decided it."""


class RuleSummary(Record):
    name: str
    formula: str
    rows: int
    positives: int
    structured: RuleScores
    direct: RuleScores | None = None
    macro_accuracy: float | None = None
    """The mean, over the labels that occur, of the share of their rows that got that decision."""
    confusions: dict[str, dict[str, int]] = {}  # noqa: RUF012
    """How many rows of each label got each decision."""
    wrong: tuple[WrongRow, ...] = ()
    """The rows whose decision is not their label, if they were asked for."""


class RuleEvaluation(Record):
    version: Literal[1] = 1
    rules: tuple[RuleSummary, ...]
    mean_auc: dict[str, float | None]
    skipped: int
    """Rows that failed or have no text. The latter count as `unsure` in the confusions alone."""

    def to_frame(self, backend: FrameBackend = "pandas") -> Any:
        """One row for each rule and method."""
        rows = [
            {"rule": rule.name or rule.formula, "method": method}
            | {"rows": rule.rows, "positives": rule.positives}
            | flattened("auc", scores.auc)
            | scores.model_dump(exclude={"auc", "wording"})
            | {"macro_accuracy": rule.macro_accuracy if method == "structured" else None}
            for rule, method, scores in self._scores()
        ]
        return frame(list(rows[0]) if rows else [], rows, backend)

    def __repr__(self) -> str:
        means = (f"{name} {auc:.3f}" for name, auc in self.mean_auc.items() if auc is not None)
        return f"<RuleEvaluation: mean AUC of {', '.join(means) or 'no method'}>"

    def _repr_html_(self) -> str:
        headers = ("rule", "method", "AUC", "precision", "recall", "unsure")
        rows = [
            (rule.name or rule.formula, method, interval(s.auc), s.precision, s.recall, s.unsure)
            for rule, method, s in self._scores()
        ]
        return html_table(headers, rows, len(rows))

    def _scores(self) -> list[tuple[RuleSummary, str, RuleScores]]:
        return [
            (rule, method, scores)
            for rule in self.rules
            for method, scores in (("structured", rule.structured), ("direct", rule.direct))
            if scores
        ]


def evaluate_rules(
    screener: Screener,
    rows: Sequence[TextRow],
    *,
    direct: bool = False,
    wrong: bool = False,
    train: Sequence[TextRow] = (),
) -> RuleEvaluation:
    if train and not direct:
        raise RunError("--train is for --compare direct. To calibrate the rule, use `fit-rule`")
    rules, meter = screener.rules, screener.panel.meter
    if direct and rules.outcomes:
        raise RunError("--compare direct puts one yes-or-no rule to the model. Outcomes have none")
    for name in rules.decided:
        if not any(name in row.answers for row in rows):
            raise RunError(
                f"no row has a label for the rule {name}".strip()
                + ". Name its column with --label, or give a column for each of its atoms"
            )
    screened = list(screener(row for row in rows if row.answers or row.error))
    for one in screened:
        if one.error:
            meter.on_failure(one.error)
    judged = [one for one in screened if not one.error]
    warn_of_overlap(screener.profile, (screener.case(one.row) for one in judged if one.has_text))
    summaries = []
    for name in rules.decided:
        own = [(one, one.results[name]) for one in judged if name in one.row.answers]
        summary = _summary(name, rules, own)
        if direct:
            labelled = [
                one.row for one, _ in own if name in one.row.rule_labels and _is_ranked(one)
            ]
            scores = _DirectBaseline(screener, name).evaluate(labelled, train)
            summary = summary.model_copy(update={"direct": scores})
        if wrong:
            summary = summary.model_copy(update={"wrong": tuple(_wrong_rows(name, rules, own))})
        summaries.append(summary)
    meter.stop_if_dry()
    mean_auc = {}
    for method in ("structured", "direct") if direct else ("structured",):
        aucs = [auc.value for one in summaries if (auc := getattr(one, method).auc)]
        mean_auc[method] = fmean(aucs) if aucs else None
    skipped = len(screened) - sum(map(_is_ranked, judged))
    return RuleEvaluation(rules=tuple(summaries), mean_auc=mean_auc, skipped=skipped)


def _summary(name: str, rules: Rules, rows: Sequence[tuple[Screened, Decision]]) -> RuleSummary:
    counts = Counter((one.row.answers[name], decision.answer) for one, decision in rows)
    confusions = {
        label: {answer: counts[label, answer] for answer in rules.answers}
        for label in rules.answers
        if any(counts[label, answer] for answer in rules.answers)
    }
    recalls = [own[label] / sum(own.values()) for label, own in confusions.items()]
    if rules.outcomes:
        formula = "; ".join(
            f"{outcome}: {'otherwise' if one is None else one}"
            for outcome, one in rules.outcomes.items()
        )
        scores = _outcome_scores(counts)
    else:
        formula = str(rules.formulas[name])
        decided = [
            (one.row.rule_labels[name], d)
            for one, d in rows
            if name in one.row.rule_labels and _is_ranked(one)
        ]
        scores = rule_scores(
            np.array([decision.probability for _, decision in decided]),
            np.array([DECISIONS.index(decision.answer) for _, decision in decided], np.intp),
            np.array([label for label, _ in decided], bool),
        )
    return RuleSummary(
        name=name,
        formula=formula,
        rows=len(rows),
        positives=sum(confusions.get("yes", {}).values()),
        structured=scores,
        macro_accuracy=fmean(recalls) if recalls else None,
        confusions=confusions,
    )


def _outcome_scores(counts: Counter[tuple[str, str]]) -> RuleScores:
    decided = Counter({pair: count for pair, count in counts.items() if pair[1] != "unsure"})
    right = sum(count for (label, answer), count in decided.items() if label == answer)
    return RuleScores(
        **dict.fromkeys(("auc", "balanced_accuracy", "precision", "f1", "recall")),
        accuracy=_share(right, decided.total()),
        unsure=_share(counts.total() - decided.total(), counts.total()) or 0,
    )


def _wrong_rows(
    name: str, rules: Rules, rows: Sequence[tuple[Screened, Decision]]
) -> Iterator[WrongRow]:
    for one, decision in rows:
        if decision.answer != one.row.answers[name]:
            chances = dict(zip(rules.atoms, one.atoms.tolist(), strict=True))
            yield WrongRow(
                origin=one.row.row.origin,
                text=shortened(one.row.text),
                label=one.row.answers[name],
                decision=decision.answer,
                decided_by=decided_by(decision, is_outcome=bool(rules.outcomes)),
                atoms={atom: chances[atom] for atom in decision.deciding},
            )


def _is_ranked(screened: Screened) -> bool:
    """Whether it has a probability, which takes a text or a decision without one."""
    return screened.has_text or any(decision.answer != "unsure" for decision in screened.decisions)


def rule_scores(chances: Floats, decisions: NDArray[np.intp], labels: Labels) -> RuleScores:
    no, unsure, yes = (decisions == place for place in range(len(DECISIONS)))
    hits, misses = (yes & labels).sum(), (no & labels).sum()
    alarms, rejections = (yes & ~labels).sum(), (no & ~labels).sum()
    sides = _share(hits, hits + misses), _share(rejections, rejections + alarms)
    both = 0 < labels.sum() < len(labels)
    return RuleScores(
        auc=estimate(*bootstrap(_auc(chances, labels), len(labels))) if both else None,
        balanced_accuracy=None
        if sides[0] is None or sides[1] is None
        else (sides[0] + sides[1]) / 2,
        accuracy=_share(hits + rejections, (yes | no).sum()),
        precision=_share(hits, hits + alarms),
        f1=_share(2 * hits, 2 * hits + misses + alarms),
        recall=_share(labels.sum() - misses, labels.sum()),
        unsure=_share(unsure.sum(), len(labels)) or 0,
    )


class _DirectBaseline:
    """The model given the whole rule, in the wording and at the threshold that suit `train`."""

    def __init__(self, screener: Screener, name: str) -> None:
        self._name, self._on_failure = name, screener.panel.meter.on_failure
        self._judge = screener.judges
        tested = [
            screener.plan.comparisons.get(atom) for atom in screener.rules.formulas[name].atoms
        ]
        compared = (column for one in tested if one for column in one.columns)
        self._columns = list(dict.fromkeys([*compared, *screener.plan.columns.values()]))
        formula = screener.rules.worded(name)
        self._wordings = list(dict.fromkeys(word(formula) for word in WORDINGS))

    def evaluate(self, rows: Sequence[TextRow], train: Sequence[TextRow]) -> RuleScores:
        wording, threshold = self._wordings[0], 0.5
        train = [row for row in train if row.text and self._name in row.rule_labels]
        tried = {one: self._scores(train, one) for one in self._wordings}
        tried = {one: pair for one, pair in tried.items() if 0 < pair[1].sum() < len(pair[1])}
        if tried:
            wording = max(tried, key=lambda one: _auc(*tried[one])(np.ones(len(tried[one][1])))[0])
            threshold = _best_threshold(*tried[wording])
        scores, labels = self._scores(rows, wording)
        decisions = np.where(scores >= threshold, DECISIONS.index("yes"), DECISIONS.index("no"))
        return rule_scores(scores, decisions, labels).model_copy(update={"wording": wording})

    def _scores(self, rows: Sequence[TextRow], wording: str) -> tuple[Floats, Labels]:
        scores, labels = [], []
        claims = [Claim(wording, passage=self._passage(row), kind="text") for row in rows]
        for row, found in zip(rows, self._judge(claims), strict=True):
            if isinstance(found, Evidence):
                scores.append(found.score)
                labels.append(row.rule_labels[self._name])
            elif not isinstance(found, NotAsked):
                self._on_failure(f"direct: {row.row.origin}: {found}")
        return np.array(scores), np.array(labels, bool)

    def _passage(self, row: TextRow) -> str:
        """The text, after the cells that the rule tests."""
        cells = (f"{column}: {text_of(row.row.cells.get(column))}" for column in self._columns)
        return "\n".join([*cells, row.text])


def _auc(scores: Floats, labels: Labels) -> Callable[[Floats], Floats]:
    """The area under the ROC curve, as a function of the rows' weights."""
    ranks = np.unique(scores, return_inverse=True)[1]

    def weighted(weights: Floats) -> Floats:
        positive, negative = (np.bincount(ranks, weights * side) for side in (labels, ~labels))
        pairs = positive.sum() * negative.sum()
        return np.array(
            [positive @ (negative.cumsum() - negative / 2) / pairs if pairs else np.nan]
        )

    return weighted


def _best_threshold(scores: Floats, labels: Labels) -> float:
    """For balanced accuracy."""
    candidates = np.unique(scores)
    below = [
        np.sort(scores[side]).searchsorted(candidates) / side.sum() for side in (labels, ~labels)
    ]
    return float(candidates[np.argmax(below[1] - below[0])])


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
