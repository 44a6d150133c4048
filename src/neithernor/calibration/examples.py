"""Labelled items as flat arrays for fitting, and the loss of some logits on them."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import scipy
from numpy.typing import NDArray

from neithernor.calibration.calibrators import States, logit
from neithernor.logic.engine import Floats, Outcome
from neithernor.logic.inference import Problem

_TINY = 1e-300
AnswerKey = tuple[Problem, Outcome, NDArray[np.intp]]
"""A problem, exactly those of its options that are true, and the places of its atoms."""


@dataclass(frozen=True)
class Example:
    scores: Floats
    hidden: States
    """One state per atom, or none at all."""
    labels: Floats
    """NaN where an atom has no label."""
    group: Hashable
    keys: Sequence[AnswerKey] = ()
    fixed: Sequence[int] = ()
    """The atoms whose scores are not the judge's, so that no calibrator will touch them."""


@dataclass(frozen=True)
class Examples:
    items: Sequence[Example]

    @cached_property
    def places(self) -> list[NDArray[np.intp]]:
        """Where each item's atoms stand in the arrays below."""
        ends = np.cumsum([len(item.scores) for item in self.items])
        return np.split(np.arange(ends[-1]), ends[:-1])

    @cached_property
    def scores(self) -> Floats:
        return np.concatenate([item.scores for item in self.items])

    @cached_property
    def labels(self) -> Floats:
        return np.concatenate([item.labels for item in self.items])

    @cached_property
    def states(self) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
        """The distinct hidden states, and each atom's row among them."""
        rows: dict[bytes, int] = {}
        states = (state.tobytes() for item in self.items for state in item.hidden)
        places = np.array([rows.setdefault(state, len(rows)) for state in states])
        return np.frombuffer(b"".join(rows), np.float32).reshape(len(rows), -1), places

    @cached_property
    def free(self) -> NDArray[np.bool_]:
        free = np.ones(len(self.scores), bool)
        for item, places in zip(self.items, self.places, strict=True):
            free[places[list(item.fixed)]] = False
        return free

    @cached_property
    def groups(self) -> NDArray[np.intp]:
        """Each item's group as a number, in a shuffled order that is the same on every run."""
        names = sorted({item.group for item in self.items}, key=repr)
        order = np.random.default_rng(0).permutation(len(names))
        numbers = dict(zip(names, order, strict=True))
        return np.array([numbers[item.group] for item in self.items])

    def folds(self, count: int) -> Iterator[tuple["Examples", "Examples", NDArray[np.bool_]]]:
        """Examples to fit on, examples held out, and which atoms are theirs. Groups stay whole."""
        for fold in np.unique(self.groups % count):
            held = self.groups % count == fold
            fit, tested = (Examples(list(compress(self.items, one))) for one in (~held, held))
            yield fit, tested, np.repeat(held, [len(item.scores) for item in self.items])

    def loss(self, logits: Floats) -> tuple[float, Floats]:
        """The negative log-likelihood of the labels and the answer keys, and its gradient."""
        logits = np.where(self.free, logits, self._raw_logits)
        of_atoms = float(np.nansum(np.logaddexp(0, logits) - self.labels * logits))
        atom_slopes = np.nan_to_num(scipy.special.expit(logits) - self.labels)
        chances = scipy.special.expit(logits.clip(-30, 30))
        of_keys, key_slopes = 0.0, np.zeros_like(logits)
        for problem, valid, places in self._keys:
            likelihood, gradient = problem.outcome_probability(chances[places], valid)
            likelihood = np.maximum(likelihood, _TINY)
            of_keys -= np.log(likelihood).sum()
            key_slopes[places] -= gradient / likelihood[:, None]
        return of_atoms + of_keys, (atom_slopes + key_slopes * chances * (1 - chances)) * self.free

    @cached_property
    def _raw_logits(self) -> Floats:
        return logit(self.scores)

    @cached_property
    def _keys(self) -> list[AnswerKey]:
        """The answer keys that add to the atoms' labels, batched by the problem's shape."""
        problems, rows = {}, defaultdict(list)
        for item, places in zip(self.items, self.places, strict=True):
            for problem, valid, own in item.keys:
                if np.isnan(item.labels[own]).any():
                    problems[problem.shape] = problem
                    rows[problem.shape, valid].append(places[own])
        return [(problems[shape], valid, np.array(own)) for (shape, valid), own in rows.items()]
