"""A calibrator for each atom of some rules: from base rates, atom labels or rule labels."""

from collections.abc import Sequence

import numpy as np
import scipy

from neithernor.calibration.calibrators import Platt, logit, sigmoid
from neithernor.calibration.examples import Examples
from neithernor.calibration.profile import AtomFit
from neithernor.calibration.regression import fit_weights
from neithernor.calibration.targets import Target
from neithernor.logic.engine import Floats

# How far labels are expected to move an atom's own slope and intercept, and those of all atoms.
OWN_SPREADS = (0.3, 1.0)
SHARED_SPREADS = (0.5, 2.0)
_QUANTILES = 41


def fit_atoms(
    examples: Examples, base_rates: Sequence[float | None], are_facts: Sequence[bool]
) -> list[AtomFit]:
    """Every example has the same atoms, one for each of `base_rates`. Some may have no label."""
    scores = examples.scores.reshape(-1, len(base_rates))
    stated = [
        column[free]
        for column, free in zip(scores.T, examples.free.reshape(scores.shape).T, strict=True)
    ]
    start = list(map(_label_free, stated, base_rates, are_facts))
    return list(map(_with_quantiles, _from_labels(scores, start, examples.target), scores.T))


def _label_free(scores: Floats, base_rate: float | None, is_fact: bool) -> Platt:
    """Centred on the base rate or, with none given, on the share of rows that it is sure of.

    Models say yes to much that is only possible, so a hesitant yes counts for little. For a
    fact they say "not stated" instead, so it needs no shift.
    """
    if not len(scores) or (is_fact and base_rate is None):
        return Platt(slope=1, intercept=0)
    logits = logit(scores)
    rate = float(np.clip((scores**4).mean() if base_rate is None else base_rate, 1e-4, 1 - 1e-4))
    intercept = scipy.optimize.brentq(lambda shift: sigmoid(logits + shift).mean() - rate, -40, 40)
    return Platt(slope=1, intercept=intercept)


def _from_labels(scores: Floats, start: Sequence[Platt], target: Target) -> list[Platt]:
    """`target` is over `scores`, a row per text and a column per atom, read row by row."""
    rows, atoms = scores.shape
    started = np.column_stack(
        [logit(fit(column)) for fit, column in zip(start, scores.T, strict=True)]
    ).ravel()
    own = scipy.sparse.csr_array(
        scipy.sparse.kron(np.ones((rows, 1)), scipy.sparse.eye_array(atoms))
    )
    terms = np.column_stack([started, np.ones_like(started)])
    blocks = [scipy.sparse.csr_array(block) for block in (terms, own * started[:, None], own)]
    features = scipy.sparse.hstack(blocks, format="csr")
    spreads = np.r_[SHARED_SPREADS, np.repeat(OWN_SPREADS, atoms)]
    found = fit_weights(features, target, np.eye(len(spreads))[0], spreads)
    slopes, intercepts = found[:2, None] + found[2:].reshape(2, atoms)
    return [
        Platt(slope=slope * fit.slope, intercept=slope * fit.intercept + intercept)
        for fit, slope, intercept in zip(start, slopes, intercepts, strict=True)
    ]


def _with_quantiles(fit: Platt, scores: Floats) -> AtomFit:
    quantiles = np.quantile(fit(scores), np.linspace(0, 1, _QUANTILES)).round(6)
    return AtomFit(slope=fit.slope, intercept=fit.intercept, quantiles=tuple(quantiles))
