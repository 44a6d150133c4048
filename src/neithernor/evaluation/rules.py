"""Scores rules against labels, beside the same model given each rule whole."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from neithernor.errors import NotAsked, RunError
from neithernor.evaluation.metrics import bootstrap, estimate
from neithernor.evaluation.rule_wordings import wordings_of
from neithernor.evaluation.summary import Estimate, flattened, interval
from neithernor.files.cells import text_of
from neithernor.judges.base import Evidence
from neithernor.logic.engine import Floats
from neithernor.parsing.rules import Rules
from neithernor.pipeline.fitting import warn_of_overlap
from neithernor.records.claim import Claim
from neithernor.records.display import FrameBackend, frame, html_table, shortened
from neithernor.records.result import Record
from neithernor.tables.columns import decided_by
from neithernor.tables.rows import TextRow
from neithernor.tables.screener import Screened, Screener

Labels = NDArray[np.bool_]


class RuleScores(Record):
    """One method's figures for a rule. Each is None if it lacks labels or decisions."""

    auc: Estimate | None = None
    balanced_accuracy: float | None = None
    """Like the next three, over the rows decided yes or no."""
    accuracy: float | None = None
    precision: float | None = None
    f1: float | None = None
    recall: float | None = None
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
            for rule, method, scores in self.scores()
        ]
        return frame(list(rows[0]) if rows else [], rows, backend)

    def __repr__(self) -> str:
        means = (f"{name} {auc:.3f}" for name, auc in self.mean_auc.items() if auc is not None)
        return f"<RuleEvaluation: mean AUC of {', '.join(means) or 'no method'}>"

    def _repr_html_(self) -> str:
        headers = ("rule", "method", "AUC", "precision", "recall", "unsure")
        rows = [
            (rule.name or rule.formula, method, interval(s.auc), s.precision, s.recall, s.unsure)
            for rule, method, s in self.scores()
        ]
        return html_table(headers, rows, len(rows))

    def scores(self) -> list[tuple[RuleSummary, str, RuleScores]]:
        """Each rule with the name and the scores of each method."""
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
        own = [one for one in judged if name in one.row.answers]
        ranked = [one for one in own if name in one.row.rule_labels and _is_ranked(one)]
        counts = Counter((one.row.answers[name], one.results[name].answer) for one in own)
        confusions = {
            label: {answer: counts[label, answer] for answer in rules.answers}
            for label in rules.answers
            if any(counts[label, answer] for answer in rules.answers)
        }
        recalls = [got[label] / sum(got.values()) for label, got in confusions.items()]
        summary = RuleSummary(
            name=name,
            formula=_written(rules, name),
            rows=len(own),
            positives=sum(confusions.get("yes", {}).values()),
            structured=_outcome_scores(counts) if rules.outcomes else _ranked_scores(name, ranked),
            direct=_direct_scores(screener, name, ranked, train) if direct else None,
            macro_accuracy=fmean(recalls) if recalls else None,
            confusions=confusions,
            wrong=tuple(_wrong_rows(name, rules, own)) if wrong else (),
        )
        summaries.append(summary)
    meter.stop_if_dry()
    mean_auc = {}
    for method in ("structured", "direct") if direct else ("structured",):
        aucs = [auc.value for one in summaries if (auc := getattr(one, method).auc)]
        mean_auc[method] = fmean(aucs) if aucs else None
    skipped = len(screened) - sum(map(_is_ranked, judged))
    return RuleEvaluation(rules=tuple(summaries), mean_auc=mean_auc, skipped=skipped)


def _written(rules: Rules, name: str) -> str:
    outcomes = (f"{n}: {'otherwise' if one is None else one}" for n, one in rules.outcomes.items())
    return "; ".join(outcomes) or str(rules.formulas[name])


def _outcome_scores(counts: Counter[tuple[str, str]]) -> RuleScores:
    unsure = sum(count for (_, answer), count in counts.items() if answer == "unsure")
    right = sum(count for (label, answer), count in counts.items() if label == answer != "unsure")
    return RuleScores(
        accuracy=_share(right, counts.total() - unsure), unsure=_share(unsure, counts.total()) or 0
    )


def _ranked_scores(name: str, rows: Sequence[Screened]) -> RuleScores:
    return rule_scores(
        [one.results[name].probability for one in rows],
        [one.results[name].answer for one in rows],
        [one.row.rule_labels[name] for one in rows],
    )


def _wrong_rows(name: str, rules: Rules, rows: Sequence[Screened]) -> Iterator[WrongRow]:
    for one in rows:
        decision = one.results[name]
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


def rule_scores(
    chances: Sequence[float], answers: Sequence[str], labels: Sequence[bool]
) -> RuleScores:
    """Computes the figures of a rule that is answered yes, no or unsure."""
    counts, positives = Counter(zip(answers, labels, strict=True)), sum(labels)
    hits, misses = counts["yes", True], counts["no", True]
    alarms, rejections = counts["yes", False], counts["no", False]
    auc = balanced_accuracy = None
    if 0 < positives < len(labels):
        auc = estimate(*bootstrap(_auc(np.array(chances), np.array(labels)), len(labels)))
    if hits + misses and rejections + alarms:
        balanced_accuracy = (hits / (hits + misses) + rejections / (rejections + alarms)) / 2
    return RuleScores(
        auc=auc,
        balanced_accuracy=balanced_accuracy,
        accuracy=_share(hits + rejections, hits + misses + alarms + rejections),
        precision=_share(hits, hits + alarms),
        f1=_share(2 * hits, 2 * hits + misses + alarms),
        recall=_share(positives - misses, positives),
        unsure=_share(answers.count("unsure"), len(labels)) or 0,
    )


def _direct_scores(
    screener: Screener, name: str, rows: Sequence[Screened], train: Sequence[TextRow]
) -> RuleScores:
    """Scores the direct baseline, with the wording and threshold that do best on `train`."""
    tested = (screener.plan.comparisons.get(atom) for atom in screener.rules.formulas[name].atoms)
    compared = (column for one in tested if one for column in one.columns)
    columns = list(dict.fromkeys([*compared, *screener.plan.columns.values()]))

    def passage(row: TextRow) -> str:
        """The text, after the cells that the rule tests."""
        cells = (f"{column}: {text_of(row.row.cells.get(column))}" for column in columns)
        return "\n".join([*cells, row.text])

    def judged(rows: Sequence[TextRow], wording: str) -> tuple[Floats, Labels]:
        scores, labels = [], []
        claims = [Claim(wording, passage=passage(row), kind="text") for row in rows]
        for row, found in zip(rows, screener.judges(claims), strict=True):
            if isinstance(found, Evidence):
                scores.append(found.score)
                labels.append(row.rule_labels[name])
            elif not isinstance(found, NotAsked):
                screener.panel.meter.on_failure(f"direct: {row.row.origin}: {found}")
        return np.array(scores), np.array(labels, bool)

    wordings = wordings_of(screener.rules.worded(name))
    best, best_auc, threshold = wordings[0], -1, 0.5
    for wording in wordings:
        scores, labels = judged([r for r in train if r.text and name in r.rule_labels], wording)
        (auc,) = _auc(scores, labels)(np.ones(len(labels)))
        if auc > best_auc:  # never so for NaN, where the labels are all alike
            best, best_auc, threshold = wording, auc, _best_threshold(scores, labels)
    scores, labels = judged([one.row for one in rows], best)
    answers = ["yes" if score >= threshold else "no" for score in scores]
    found = rule_scores(scores.tolist(), answers, labels.tolist())
    return found.model_copy(update={"wording": best})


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
    """The threshold with the highest balanced accuracy."""
    candidates = np.unique(scores)
    below = [
        np.sort(scores[side]).searchsorted(candidates) / side.sum() for side in (labels, ~labels)
    ]
    return float(candidates[np.argmax(below[1] - below[0])])


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None
