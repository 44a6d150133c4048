"""The fitted maps from an item's raw scores to its atoms' probabilities, as plain data."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from neithernor.errors import RunError
from neithernor.logic.engine import Floats
from neithernor.records.question import Probability
from neithernor.records.stored import Stored

States = Sequence[NDArray[np.float32]]
Atoms = Sequence[str]
# Scores beyond this are all "certain". Unbounded, one of them could flatten a whole fit.
_LOGIT_LIMIT = 14.0
_DIGITS = 15
# With fewer atoms beside it, an atom's own score is much of its item's mean.
_ATOMS_FOR_A_SHIFT = 4
_MILD_LOGIT, _MILD_LEAD = 2.0, 1.5


def logit(scores: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return _bounded(np.log(scores) - np.log1p(-scores))


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-_bounded(logits))))


def platt(scores: Floats, slope: Floats | float, intercept: Floats | float) -> Floats:
    return sigmoid(slope * logit(scores) + intercept)


def _bounded(logits: Floats) -> Floats:
    return np.asarray(np.clip(logits, -_LOGIT_LIMIT, _LOGIT_LIMIT))


def relative_features(scores: Floats) -> Floats:
    """Each score's logit, z-score, rank (0 the highest, 1 the lowest) and gap to the top."""
    spread = scores.std()
    z = (scores - scores.mean()) / spread if spread > 1e-9 else np.zeros_like(scores)
    ordered = np.sort(-scores)
    tied = ordered.searchsorted(-scores, "left"), ordered.searchsorted(-scores, "right") - 1
    rank = (tied[0] + tied[1]) / 2 / max(len(scores) - 1, 1)
    return np.column_stack([logit(scores), z, rank, scores.max() - scores])


def centred_features(scores: Floats, shifts: tuple[float, float, float]) -> Floats:
    """Each score's logit, and its item's mean logit, clipped and shrunk towards the median."""
    logits, (lowest, median, highest) = logit(scores), shifts
    mean = logits.mean()
    trust = min(1, (len(scores) - 1) / _ATOMS_FOR_A_SHIFT)
    shift = median + trust * (min(max(mean, lowest), highest) - median)
    return np.column_stack([logits, np.full_like(logits, shift)])


def hedged_features(scores: Floats) -> Floats:
    """Each logit, its part beyond the mild ones, and how far it trails its item's highest."""
    logits = logit(scores)
    clear = logits - logits.clip(-_MILD_LOGIT, _MILD_LOGIT)
    return np.column_stack([logits, clear, np.minimum(logits - logits.max() + _MILD_LEAD, 0)])


def gate_features(scores: Floats, atoms: Atoms) -> tuple[float, float]:
    """How clear an item's scores are, and how long its atoms are: the root mean square of the
    logits, and the logarithm of the mean number of words."""
    words = np.mean([max(1, len(atom.split())) for atom in atoms or [""]])
    return float(np.sqrt(np.mean(logit(scores) ** 2))), float(np.log(words))


class Platt(Stored):
    kind: Literal["platt"] = "platt"
    slope: float
    intercept: float

    def __call__(self, scores: Floats, _hidden: States = (), _atoms: Atoms = ()) -> Floats:
        return platt(scores, self.slope, self.intercept)


class Isotonic(Stored):
    kind: Literal["isotonic"] = "isotonic"
    points: tuple[tuple[Probability, Probability], ...] = Field(min_length=1)
    """Score and probability. The map is linear between points and level beyond them."""

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if any(left > right for left, right in pairwise(self.points)):
            raise ValueError("the points must be in rising order")
        return self

    def __call__(self, scores: Floats, _hidden: States = (), _atoms: Atoms = ()) -> Floats:
        known, levels = np.transpose(self.points)
        # Rounded, no two points are so close that the slope between them overflows.
        return sigmoid(logit(np.interp(scores.round(_DIGITS), known.round(_DIGITS), levels)))


class Relative(Stored):
    kind: Literal["relative"] = "relative"
    logit: float
    z_score: float
    rank: float
    gap_to_top: float
    intercept: float

    def __call__(self, scores: Floats, _hidden: States = (), _atoms: Atoms = ()) -> Floats:
        weights = self.logit, self.z_score, self.rank, self.gap_to_top
        return sigmoid(relative_features(scores) @ weights + self.intercept)


class Centred(Stored):
    """Subtracts the item's mean logit, clipped to its usual range so that atoms which are all
    clearly false stay false."""

    kind: Literal["centred"] = "centred"
    shifts: tuple[float, float, float]
    """Of an item's mean logit: the lowest that is usual, the median and the highest."""
    logit: float
    shift: float
    intercept: float

    def __call__(self, scores: Floats, _hidden: States = (), _atoms: Atoms = ()) -> Floats:
        weights = self.logit, self.shift
        return sigmoid(centred_features(scores, self.shifts) @ weights + self.intercept)


class Hedged(Stored):
    """Gives mild scores less weight than clear ones, for a judge that often does not know."""

    kind: Literal["hedged"] = "hedged"
    logit: float
    clear: float
    behind: float
    intercept: float

    def __call__(self, scores: Floats, _hidden: States = (), _atoms: Atoms = ()) -> Floats:
        weights = self.logit, self.clear, self.behind
        return sigmoid(hedged_features(scores) @ weights + self.intercept)


class Gated(Stored):
    """A mixture of two logits: the raw one where the judge knows the subject, and a nearly flat
    one where it guesses. Clear scores and short atoms are the signs that it knows."""

    kind: Literal["gated"] = "gated"
    clarity: float
    length: float
    bias: float
    """With the two weights above, a logistic regression for the chance that the judge knows."""
    guess: Platt

    def __call__(self, scores: Floats, _hidden: States = (), atoms: Atoms = ()) -> Floats:
        clarity, length = gate_features(scores, atoms)
        knows = sigmoid(np.array(self.clarity * clarity + self.length * length + self.bias))
        return sigmoid(knows * logit(scores) + (1 - knows) * logit(self.guess(scores)))


class Familiarity(Stored):
    """Tells whether an item's hidden states are like those that a probe was fitted on."""

    means: tuple[float, ...]
    deviations: tuple[Annotated[float, Field(gt=0)], ...]
    limit: float
    """The largest distance of a familiar item."""
    fallback: Centred
    """For unfamiliar items, unless the judge has a general calibration."""

    @model_validator(mode="after")
    def _matches(self) -> Self:
        if len(self.means) != len(self.deviations):
            raise ValueError("there must be as many means as deviations")
        return self

    def distance(self, hidden: States) -> float:
        """The mean squared z-score of an item's states."""
        states = [state for state in hidden if len(state) == len(self.means)]
        return (
            float(np.mean(((np.array(states) - self.means) / self.deviations) ** 2))
            if states
            else 0
        )


class Probe(Stored):
    kind: Literal["probe"] = "probe"
    relative: Relative
    logit: float
    intercept: float
    weights: tuple[float, ...]
    """One for each dimension of the hidden state."""
    familiarity: Familiarity | None = None

    def __call__(self, scores: Floats, hidden: States = (), _atoms: Atoms = ()) -> Floats:
        return self.relative(self.probed(scores, hidden))

    def probed(self, scores: Floats, hidden: States) -> Floats:
        """The probe's own scores. An atom with an empty state keeps the score it has."""
        weights, probed = np.array(self.weights), scores.copy()
        for index, (raw, state) in enumerate(zip(logit(scores), hidden, strict=True)):
            if len(state) not in (0, len(weights)):
                raise RunError("the profile's probe is for another model. Fit the profile again")
            if len(state):
                probed[index] = sigmoid(state @ weights + self.logit * raw + self.intercept)
        return probed


class Weighting(Stored):
    """For several judges: how much the logit of each counts."""

    weights: tuple[float, ...]
    intercept: float

    def __call__(self, parts: Sequence[float]) -> Floats:
        return sigmoid(logit(np.array(parts)) @ self.weights + self.intercept)


Calibrator = Annotated[
    Platt | Isotonic | Relative | Centred | Hedged | Gated | Probe, Field(discriminator="kind")
]
