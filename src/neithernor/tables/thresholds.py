"""Chooses a rule's thresholds, to maximise a measure or to keep a guarantee."""

from collections.abc import Callable

import numpy as np
import scipy

from neithernor.calibration.profile import Thresholds
from neithernor.errors import RunError, warn
from neithernor.logic.engine import Floats
from neithernor.pipeline.case import Verdict, Verdicts
from neithernor.pipeline.fitting import Fit
from neithernor.pipeline.guarantees import Guarantees, recall_threshold
from neithernor.records.setup import Measure
from neithernor.tables.cases import RowCase

MeasureOfCounts = Callable[[Floats, Floats, float, float], Floats]
"""From hits and false alarms, and from the positives and negatives in all."""
MEASURES: dict[Measure, MeasureOfCounts] = {
    "balanced-accuracy": lambda hits, alarms, yes, no: hits / yes - alarms / no,
    "accuracy": lambda hits, alarms, yes, no: hits - alarms,
    "f1": lambda hits, alarms, yes, no: hits / (yes + hits + alarms),
    "f2": lambda hits, alarms, yes, no: hits / (4 * yes + hits + alarms),
}
"""Each is a monotone function of its measure, which is enough to find the best cut."""
EVEN_WEIGHT = 20
"""With this many labels of the rarer kind, a label counts as much as the row's probability."""
# How seldom a random sample would look as unlike the other rows as one that is refused.
UNLIKELY = 0.001
# A row exactly at the certified confidence was counted as answered, so it must be `no`.
_INCLUSIVE = 1e-12
_NEVER_ANSWERED = -1.0


def for_measure(verdicts: Verdicts, rule: int, measure: Measure) -> Thresholds:
    keys = [one.case.keys[rule] for one in verdicts]
    labels = np.array([np.nan if key is None else bool(key) for key in keys], float)
    chances = np.array([one.decisions[rule].probability for one in verdicts])
    if not ((labels == 0).any() and (labels == 1).any()):
        warn("a rule has the same label on every row, so its threshold is rough. Label more")
    cut = best_threshold(chances, labels, measure)
    return Thresholds(no_below=cut, yes_from=cut, measure=measure)


def best_threshold(chances: Floats, labels: Floats, measure: Measure) -> float:
    """The cut that maximises the measure. `labels` is NaN where a row has none.

    The best cut on a few labels is mostly noise, so each row counts as a blend of its label and its
    calibrated probability, by how many labels there are.
    """
    rarer = min((labels == 1).sum(), (labels == 0).sum())
    weight = rarer / (rarer + EVEN_WEIGHT)
    holds = np.where(np.isnan(labels), chances, weight * labels + (1 - weight) * chances)
    levels, places = np.unique(-chances, return_inverse=True)
    hits, alarms = (np.r_[0, np.bincount(places, side).cumsum()] for side in (holds, 1 - holds))
    best = MEASURES[measure](hits, alarms, max(hits[-1], 1e-9), max(alarms[-1], 1e-9)).argmax()
    edges = np.r_[1, -levels, 0]
    return float(edges[best : best + 2].mean())


def certified(fit: Fit[RowCase], rule: int, guarantees: Guarantees) -> Thresholds:
    _check_random(fit.verdicts, rule)
    plan, held = (
        [[one] for (one,) in groups if one.case.keys[rule] is not None]
        for groups in (fit.plan, fit.held)
    )
    for_recall, for_error = guarantees.share_out(held)
    cap, confidence = 0.5, 0.5
    if guarantees.min_recall:
        highest = [one.decisions[rule].bounds[1] for (one,) in for_recall if one.case.keys[rule]]
        found = recall_threshold(np.array(highest), guarantees.min_recall)
        if found == 0:
            raise RunError(
                f"--min-recall {guarantees.min_recall:g} cannot hold: too many rows where the rule "
                "holds are ruled out by a value that was read from their text. Check its "
                "question with `eval-rule --wrong`"
            )
        cap = min(cap, found or 0)

    def read(one: Verdict[RowCase]) -> tuple[float, bool]:
        """A row's confidence, and whether it is wrong. One kept for recall is never answered."""
        (lowest, highest), holds = one.decisions[rule].bounds, bool(one.case.keys[rule])
        if lowest >= 0.5:
            return lowest, not holds
        return 1 - highest if highest < cap else _NEVER_ANSWERED, holds

    if guarantees.max_error:
        confidence = max(0.5, guarantees.min_confidence(plan, for_error, read, "rows"))
    return Thresholds(
        no_below=min(cap, 1 - confidence + _INCLUSIVE),
        yes_from=confidence,
        max_error=guarantees.max_error,
        min_recall=guarantees.min_recall,
    )


def certified_for_outcomes(fit: Fit[RowCase], guarantees: Guarantees) -> Thresholds:
    """One threshold for all outcomes, since a row's answer is the likeliest of them."""

    def read(one: Verdict[RowCase]) -> tuple[float, bool]:
        lowest = [decision.bounds[0] for decision in one.decisions]
        best = max(lowest)
        return best if best >= 0.5 else _NEVER_ANSWERED, not one.case.keys[lowest.index(best)]

    plan, held = (
        [[one] for (one,) in groups if None not in one.case.keys] for groups in (fit.plan, fit.held)
    )
    cut = max(0.5, guarantees.min_confidence(plan, held, read, "rows"))
    return Thresholds(no_below=1 - cut, yes_from=cut, max_error=guarantees.max_error)


def _check_random(verdicts: Verdicts, rule: int) -> None:
    """Refuses labelled rows that seem chosen, unless the table says how each was drawn."""
    labelled = [one for one in verdicts if one.case.keys[rule] is not None]
    others = [one.decisions[rule].bounds[0] for one in verdicts if one.case.keys[rule] is None]
    if not others or any(one.case.picked for one in verdicts):
        return
    sample = [one.decisions[rule].bounds[0] for one in labelled]
    all_hold = all(one.case.keys[rule] for one in labelled)
    if all_hold or scipy.stats.ks_2samp(sample, others)[1] < UNLIKELY:
        raise RunError(
            "the labelled rows are unlike the rest, so they seem to be no random sample, and "
            "a guarantee would not hold. Label rows drawn at random, whatever they say"
        )
