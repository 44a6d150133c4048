"""Fits each kind of calibrator, to atom labels or through a formula's exact probability."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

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
    platt,
    relative_features,
    sigmoid,
)
from neithernor.calibration.examples import Examples
from neithernor.calibration.profile import AtomFit
from neithernor.errors import RunError
from neithernor.logic.engine import Floats
from neithernor.records.setup import CalibratorName

# Wide enough not to matter, except that it keeps the weights finite on a handful of examples.
WEIGHT_SPREAD = 5.0
PROBE_FOLDS = 4
# How much of a logit the hidden state is expected to add. The folds choose among these.
PROBE_SPREADS = (0.5, 1.0, 2.0, 4.0)
FAMILIAR_SHARE = 0.95
# How far labels are expected to move an atom's own slope and intercept, and those of all atoms.
OWN_SPREADS = (0.3, 1.0)
SHARED_SPREADS = (0.5, 2.0)
_QUANTILES = 41
_UNCHANGED = Relative(logit=1, z_score=0, rank=0, gap_to_top=0, intercept=0)


def fit_platt(examples: Examples) -> Platt:
    slope, intercept = _regress(logit(examples.scores)[:, None], examples)
    return Platt(slope=slope, intercept=intercept)


def fit_isotonic(examples: Examples) -> Isotonic:
    # An atom with no label counts by its probability given the answer key, under Platt's fit.
    estimates = fit_platt(examples)(examples.scores)
    inferred = estimates - examples.loss(logit(estimates))[1]
    labels = np.where(np.isnan(examples.labels), inferred.clip(0, 1), examples.labels)
    labels, scores = labels[examples.free], examples.scores[examples.free]
    scores, bins, counts = np.unique(scores, return_inverse=True, return_counts=True)
    fitted = scipy.optimize.isotonic_regression(np.bincount(bins, labels) / counts, weights=counts)
    corners = np.unique([fitted.blocks[:-1], fitted.blocks[1:] - 1])
    # The outermost steps are often all true or all false, which is never proof of certainty.
    margin = 1 / (len(labels) + 2)
    levels = fitted.x[corners].clip(margin, 1 - margin)
    return Isotonic(points=tuple(zip(scores[corners], levels, strict=True)))


def fit_relative(examples: Examples, scores: Floats | None = None) -> Relative:
    """Fits the relative calibrator on `scores`, by default the examples' own."""
    scores = examples.scores if scores is None else scores
    features = np.concatenate([relative_features(scores[places]) for places in examples.places])
    raw, z, rank, gap, intercept = _regress(features, examples)
    return Relative(logit=raw, z_score=z, rank=rank, gap_to_top=gap, intercept=intercept)


def fit_centred(examples: Examples) -> Centred:
    items = [item.scores for item in examples.items]
    lowest, median, highest = np.quantile([logit(one).mean() for one in items], (0.1, 0.5, 0.9))
    shifts = lowest, median, highest
    features = np.concatenate([centred_features(one, shifts) for one in items])
    raw, shift, intercept = _regress(features, examples)
    return Centred(shifts=shifts, logit=raw, shift=shift, intercept=intercept)


def fit_hedged(examples: Examples) -> Hedged:
    features = np.concatenate([hedged_features(item.scores) for item in examples.items])
    raw, clear, behind, intercept = _regress(features, examples)
    return Hedged(logit=raw, clear=clear, behind=behind, intercept=intercept)


def fit_probe(examples: Examples) -> Probe:
    """Fits the probe, and then the relative step on its out-of-fold scores."""
    if examples.groups.max() + 1 < 2 * PROBE_FOLDS:
        raise RunError(
            f"the probe needs at least {2 * PROBE_FOLDS} different questions, and pays from a few "
            "hundred. Use --calibrator relative"
        )
    folds = list(examples.folds(PROBE_FOLDS))
    lowest_loss = np.inf
    for tried in PROBE_SPREADS:
        scores = np.empty_like(examples.scores)
        for fit, held, places in folds:
            states = [state for item in held.items for state in item.hidden]
            scores[places] = _probe(fit, tried).probed(held.scores, states)
        if (loss := examples.loss(logit(scores))[0]) >= lowest_loss:
            break
        lowest_loss, spread, unseen = loss, tried, scores
    steps = {"relative": fit_relative(examples, unseen), "familiarity": fit_familiarity(examples)}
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
    """Fits the judges' weights. `parts` has a row for each atom and a column for each judge."""
    *weights, intercept = _regress(logit(parts), examples, averaged=parts.shape[1])
    return Weighting(weights=tuple(weights), intercept=intercept)


FITTERS: dict[CalibratorName, Callable[[Examples], Calibrator]] = {
    "platt": fit_platt,
    "isotonic": fit_isotonic,
    "relative": fit_relative,
    "centred": fit_centred,
    "hedged": fit_hedged,
    "probe": fit_probe,
}


def fit_atoms(
    examples: Examples, base_rates: Sequence[float | None], are_facts: Sequence[bool]
) -> list[AtomFit]:
    """A calibrator for each atom of some rules, which starts from its base rate and is moved by
    any labels. Every example has the same atoms, one for each of `base_rates`."""
    rows, atoms = len(examples.items), len(base_rates)
    scores, free = examples.scores.reshape(rows, atoms), examples.free.reshape(rows, atoms)
    stated = [column[is_free] for column, is_free in zip(scores.T, free.T, strict=True)]
    starts = np.array(list(map(_base_rate_shift, stated, base_rates, are_facts)))
    logits = logit(platt(scores, 1, starts)).reshape(-1, 1)
    # The features are a slope and an intercept that all atoms share, and then each atom's own.
    own = scipy.sparse.eye_array(atoms, format="csr")[np.tile(np.arange(atoms), rows)]
    shared = scipy.sparse.csr_array(np.column_stack([logits, np.ones_like(logits)]))
    features = scipy.sparse.hstack([shared, own * logits, own], format="csr")
    spreads = np.r_[SHARED_SPREADS, np.repeat(OWN_SPREADS, atoms)]
    found = fit_weights(features, examples, np.eye(len(spreads))[0], spreads)
    slopes, shifts = found[:2, None] + found[2:].reshape(2, atoms)
    intercepts, levels = slopes * starts + shifts, np.linspace(0, 1, _QUANTILES)
    quantiles = np.quantile(platt(scores, slopes, intercepts), levels, axis=0).round(6)
    return [
        AtomFit(slope=slope, intercept=intercept, quantiles=tuple(column))
        for slope, intercept, column in zip(slopes, intercepts, quantiles.T, strict=True)
    ]


def fit_weights(
    features: Any,
    examples: Examples,
    prior: Floats,
    spread: Floats,
    rows: NDArray[np.intp] | None = None,
) -> Floats:
    """The likeliest weights, each with a normal prior. Atom `i` has the features `rows[i]`."""
    rows = np.arange(features.shape[0]) if rows is None else rows
    # In these units the curvature is about equal in every direction, so that the search is short.
    sizes = np.asarray((features * features).sum(0), np.float64) * len(rows) / features.shape[0]
    unit = (sizes / 4 + spread**-2) ** -0.5

    def objective(steps: Floats) -> tuple[float, Floats]:
        shift = steps * unit
        logits = features @ (prior + shift).astype(features.dtype)
        loss, slopes = examples.loss(logits.astype(np.float64)[rows])
        gradient = np.bincount(rows, slopes, len(logits)).astype(features.dtype) @ features
        return loss + ((shift / spread) ** 2).sum() / 2, (gradient + shift / spread**2) * unit

    found = scipy.optimize.minimize(
        objective, np.zeros_like(prior), jac=True, method="L-BFGS-B", options={"ftol": 1e-7}
    )
    return np.asarray(prior + found.x * unit)


def _base_rate_shift(scores: Floats, base_rate: float | None, is_fact: bool) -> float:
    """What to add to an atom's logits so that their mean probability is its base rate. With
    none given, that is the share of rows that the judge is sure of.

    Models say yes to much that is only possible, so a hesitant yes counts for little. For a
    fact they say "not stated" instead, so it needs no shift.
    """
    if not len(scores) or (is_fact and base_rate is None):
        return 0.0
    logits = logit(scores)
    rate = float(np.clip((scores**4).mean() if base_rate is None else base_rate, 1e-4, 1 - 1e-4))
    return float(scipy.optimize.brentq(lambda x: sigmoid(logits + x).mean() - rate, -40, 40))


def _regress(features: Floats, examples: Examples, averaged: int = 1) -> Floats:
    """Logistic regression, with a weak prior for the mean of the first `averaged` features."""
    features = np.column_stack([features, np.ones(len(features))])
    prior = np.eye(features.shape[1])[:averaged].mean(0)
    return fit_weights(features, examples, prior, np.full_like(prior, WEIGHT_SPREAD))


def _probe(examples: Examples, spread: float) -> Probe:
    states, rows = examples.states
    raw = np.empty(len(states))
    raw[rows] = logit(examples.scores)
    mean, deviation = states.mean(0), np.maximum(states.std(0), 1e-6)
    width = states.shape[1]
    features = np.column_stack([raw, np.ones_like(raw), (states - mean) / deviation])
    spreads = np.r_[WEIGHT_SPREAD, WEIGHT_SPREAD, np.full(width, spread / np.sqrt(width))]
    prior = np.r_[1.0, np.zeros(width + 1)]
    found = fit_weights(features.astype(np.float32), examples, prior, spreads, rows)
    weights = found[2:] / deviation
    return Probe(
        relative=_UNCHANGED,
        logit=found[0],
        intercept=found[1] - weights @ mean,
        weights=tuple(float(f"{weight:.7g}") for weight in weights),
    )
