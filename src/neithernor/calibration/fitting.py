"""Fitting each kind of calibrator."""

from collections.abc import Callable

import numpy as np
import scipy

from neithernor.calibration.calibrators import (
    Calibrator,
    Centred,
    Familiarity,
    Hedged,
    Isotonic,
    Platt,
    Probe,
    Relative,
    Weighting,
    centred_features,
    hedged_features,
    logit,
    relative_features,
)
from neithernor.calibration.examples import Examples
from neithernor.calibration.regression import fit_weights
from neithernor.calibration.targets import Target
from neithernor.errors import RunError
from neithernor.logic.engine import Floats
from neithernor.records.setup import CalibratorName

# Wide enough not to matter, except that it keeps the weights finite on a handful of examples.
WEIGHT_SPREAD = 5.0
PROBE_FOLDS = 4
# How much of a logit the hidden state is expected to add. The folds choose among these.
PROBE_SPREADS = (0.5, 1.0, 2.0, 4.0)
FAMILIAR_SHARE = 0.95
_UNCHANGED = Relative(logit=1, z_score=0, rank=0, gap_to_top=0, intercept=0)


def fit_platt(examples: Examples) -> Platt:
    slope, intercept = _regress(logit(examples.scores)[:, None], examples.target)
    return Platt(slope=slope, intercept=intercept)


def fit_isotonic(examples: Examples) -> Isotonic:
    # An atom with no label counts by its probability given the answer key, under Platt's fit.
    estimates = fit_platt(examples)(examples.scores)
    inferred = estimates - examples.target.loss(logit(estimates))[1]
    labels = np.where(np.isnan(examples.labels), inferred.clip(0, 1), examples.labels)
    labels, scores = labels[examples.free], examples.scores[examples.free]
    scores, bins, counts = np.unique(scores, return_inverse=True, return_counts=True)
    fitted = scipy.optimize.isotonic_regression(np.bincount(bins, labels) / counts, weights=counts)
    corners = np.unique([fitted.blocks[:-1], fitted.blocks[1:] - 1])
    # The outermost steps are often all true or all false, which is never proof of certainty.
    margin = 1 / (len(labels) + 2)
    levels = fitted.x[corners].clip(margin, 1 - margin)
    return Isotonic(points=tuple(zip(scores[corners], levels, strict=True)))


def fit_relative(examples: Examples) -> Relative:
    return _relative(examples.scores, examples)


def fit_centred(examples: Examples) -> Centred:
    items = [examples.scores[places] for places in examples.places]
    lowest, median, highest = np.quantile([logit(one).mean() for one in items], (0.1, 0.5, 0.9))
    shifts = lowest, median, highest
    features = np.concatenate([centred_features(one, shifts) for one in items])
    raw, shift, intercept = _regress(features, examples.target)
    return Centred(shifts=shifts, logit=raw, shift=shift, intercept=intercept)


def fit_hedged(examples: Examples) -> Hedged:
    features = np.concatenate([hedged_features(examples.scores[at]) for at in examples.places])
    raw, clear, behind, intercept = _regress(features, examples.target)
    return Hedged(logit=raw, clear=clear, behind=behind, intercept=intercept)


def fit_probe(examples: Examples) -> Probe:
    """Fits the probe, and then the relative step on its out-of-fold scores."""
    if examples.groups.max() + 1 < 2 * PROBE_FOLDS:
        raise RunError(
            f"the probe needs at least {2 * PROBE_FOLDS} different questions, and pays from a few "
            "hundred. Use --calibrator relative"
        )
    folds = list(examples.folds(PROBE_FOLDS))
    best: tuple[float, float, Floats] | None = None
    for spread in PROBE_SPREADS:
        unseen = np.empty_like(examples.scores)
        for fit, held, chosen in folds:
            places = np.concatenate([examples.places[index] for index in np.flatnonzero(chosen)])
            states = [state for item in held.items for state in item.hidden]
            unseen[places] = _probe(fit, spread).probed(held.scores, states)
        loss = examples.target.loss(logit(unseen))[0]
        if best and loss >= best[0]:
            break
        best = loss, spread, unseen
    assert best
    _, spread, unseen = best
    steps = {"relative": _relative(unseen, examples), "familiarity": fit_familiarity(examples)}
    return _probe(examples, spread).model_copy(update=steps)


def fit_familiarity(examples: Examples) -> Familiarity:
    """Fits the states' means and deviations, and a limit on out-of-fold distances from them."""
    fallback = fit_centred(examples)

    def around(part: Examples, limit: float = 0) -> Familiarity:
        states = part.states[0]
        means, deviations = (
            tuple(float(f"{value:.4g}") for value in values)
            for values in (states.mean(0), np.maximum(states.std(0), 1e-6))
        )
        return Familiarity(means=means, deviations=deviations, limit=limit, fallback=fallback)

    distances: list[float] = []
    for fit, held, _ in examples.folds(PROBE_FOLDS):
        distances += map(around(fit).distance, (item.hidden for item in held.items))
    return around(examples, float(np.quantile(distances, FAMILIAR_SHARE)))


def fit_weighting(parts: Floats, examples: Examples) -> Weighting:
    """`parts` has a row for each atom and a column for each judge."""
    *weights, intercept = _regress(logit(parts), examples.target, averaged=parts.shape[1])
    return Weighting(weights=tuple(weights), intercept=intercept)


FITTERS: dict[CalibratorName, Callable[[Examples], Calibrator]] = {
    "platt": fit_platt,
    "isotonic": fit_isotonic,
    "relative": fit_relative,
    "centred": fit_centred,
    "hedged": fit_hedged,
    "probe": fit_probe,
}


def _relative(scores: Floats, examples: Examples) -> Relative:
    features = np.concatenate([relative_features(scores[places]) for places in examples.places])
    raw, z, rank, gap, intercept = _regress(features, examples.target)
    return Relative(logit=raw, z_score=z, rank=rank, gap_to_top=gap, intercept=intercept)


def _regress(features: Floats, target: Target, averaged: int = 1) -> Floats:
    """Logistic regression, with a weak prior for the mean of the first `averaged` features."""
    features = np.column_stack([features, np.ones(len(features))])
    prior = np.eye(features.shape[1])[:averaged].mean(0)
    return fit_weights(features, target, prior, np.full_like(prior, WEIGHT_SPREAD))


def _probe(examples: Examples, spread: float) -> Probe:
    states, rows = examples.states
    raw = np.empty(len(states))
    raw[rows] = logit(examples.scores)
    mean, deviation = states.mean(0), np.maximum(states.std(0), 1e-6)
    width = states.shape[1]
    features = np.column_stack([raw, np.ones_like(raw), (states - mean) / deviation])
    spreads = np.r_[WEIGHT_SPREAD, WEIGHT_SPREAD, np.full(width, spread / np.sqrt(width))]
    prior = np.r_[1.0, np.zeros(width + 1)]
    found = fit_weights(features.astype(np.float32), examples.target, prior, spreads, rows)
    weights = found[2:] / deviation
    return Probe(
        relative=_UNCHANGED,
        logit=found[0],
        intercept=found[1] - weights @ mean,
        weights=tuple(float(f"{weight:.7g}") for weight in weights),
    )
