"""A local model's distribution over the first token of its reply, with its hidden state."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from neithernor.backends.base import Judgement
from neithernor.backends.labels import normalise


@dataclass(frozen=True)
class FirstToken:
    probabilities: NDArray[np.float32]
    """Over the whole vocabulary, which shows whether the labels matter at all."""
    hidden: NDArray[np.float32]
    """The last layer's state, and after it the mean of an encoder's final states."""
    favourite: str

    def judge(self, labels: Sequence[str], ids: list[list[int]], *, hidden: bool) -> Judgement:
        masses = [float(self.probabilities[spellings].sum(dtype=float)) for spellings in ids]
        shares = normalise(masses, labels, self.favourite, float(self.probabilities.max()))
        return Judgement(shares, self.hidden.copy() if hidden else None)
