"""Each atom's probability on the rows that the judge has not read."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit
from sklearn.linear_model import Ridge

from neithernor.logic.engine import Floats
from neithernor.review.words import wording_matches

_SUREST = 0.01


class Estimator:
    """It guesses from each atom's wording, and learns how the judge differs from that guess."""

    def __init__(self, texts: Sequence[str], wordings: Sequence[str]) -> None:
        self._matches = standardised(wording_matches(texts, wordings))

    def __call__(self, known: Floats, meanings: NDArray[np.float32] | None) -> Floats:
        """Fills in the NaNs. `meanings` has the texts' vectors, and then the wordings'."""
        guesses, vectors = self._matches, np.empty((len(known), 0), np.float32)
        if meanings is not None:
            vectors, wordings = meanings[: len(known)], meanings[len(known) :]
            guesses = standardised(guesses + standardised((vectors @ wordings.T).astype(float)))
        filled = known.copy()
        for column, guess in zip(filled.T, guesses.T, strict=True):
            unknown, logits = np.isnan(column), guess
            if unknown.any() and not unknown.all():
                features = np.column_stack([guess, vectors])
                gaps = logit(np.clip(column[~unknown], _SUREST, 1 - _SUREST)) - guess[~unknown]
                logits = guess + Ridge().fit(features[~unknown], gaps).predict(features)
            column[unknown] = expit(logits[unknown])
        # No atom is so sure that the others stop mattering to the order.
        return np.clip(filled, _SUREST, 1 - _SUREST)


def standardised(values: Floats) -> Floats:
    standard: Floats = (values - values.mean(0)) / (values.std(0) + 1e-12)
    return standard
