"""Labelled items, laid end to end for fitting."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from neithernor.calibration.targets import AtomTarget, Outcome, OutcomeTarget, Target, Targets
from neithernor.logic.engine import Floats
from neithernor.logic.inference import Problem


@dataclass(frozen=True)
class Example:
    scores: Floats
    hidden: Sequence[NDArray[np.float32]]
    """One state per atom, or none at all."""
    labels: Floats
    """NaN where an atom has no label."""
    problem: Problem
    outcomes: Problem
    """The same with any number of valid options."""
    key: tuple[int, ...] | None
    group: Hashable
    given: Mapping[str, float] = field(default_factory=dict)
    """Scores that the question gave, which an answer uses without calibration."""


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
    def target(self) -> Target:
        """Atom labels where there are some, and the answer key of items that lack any."""
        outcomes = [
            Outcome(item.outcomes, item.key, places[None])
            for item, places in zip(self.items, self.places, strict=True)
            if item.key is not None and np.isnan(item.labels).any()
        ]
        return Targets([AtomTarget(self.labels), OutcomeTarget(outcomes)])

    @cached_property
    def groups(self) -> NDArray[np.intp]:
        """Each item's group as a number, in a shuffled order that is the same on every run."""
        names = sorted({item.group for item in self.items}, key=repr)
        order = np.random.default_rng(0).permutation(len(names))
        numbers = dict(zip(names, order, strict=True))
        return np.array([numbers[item.group] for item in self.items])

    def where(self, chosen: NDArray[np.bool_]) -> "Examples":
        return Examples(list(compress(self.items, chosen)))

    def folds(self, count: int) -> Iterator[tuple["Examples", "Examples", NDArray[np.bool_]]]:
        """Examples to fit on, examples held out, and which items those are. Groups stay whole."""
        for fold in np.unique(self.groups % count):
            held = self.groups % count == fold
            yield self.where(~held), self.where(held), held
