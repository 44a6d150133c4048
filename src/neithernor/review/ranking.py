"""Ranks rows by the rule's probability and the labels so far."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import logit
from sklearn.svm import LinearSVC

from neithernor.logic.engine import Floats
from neithernor.review.estimates import standardised

# ASReview's settings for its own SVM: a soft margin, and the included class far the heavier.
_SVM_COST, _INCLUDED_WEIGHT = 0.11, 9.8
# The rest were chosen on the five reviews in docs/review.md.
_PRESUMED_ROWS, _PRESUMED_WEIGHT = 100, 0.3
_RULE_WEIGHT = 0.25
_SHORT_SHARE, _SHORT_BONUS = 0.25, 0.4
_MARGIN = 1e-9


class Ranker:
    def __init__(
        self, texts: Sequence[str], words: sparse.csr_matrix, shuffled: NDArray[np.intp]
    ) -> None:
        self._features, self._shuffled = words, shuffled
        lengths = np.array([len(text) for text in texts])
        # A title with no abstract matches little, which is no evidence against it.
        self._bonus = _SHORT_BONUS * (lengths < _SHORT_SHARE * np.median(lengths))

    def __call__(self, labels: Floats, chances: Floats) -> Floats:
        """Higher for a likelier row. `labels` is NaN where unread; `chances` are the rule's."""
        scores = standardised(logit(np.clip(chances, _MARGIN, 1 - _MARGIN)))
        if (labels == 1).any() and (labels != 1).any():
            scores = standardised(self._svm_scores(labels)) + _RULE_WEIGHT * scores + self._bonus
        return scores

    def _svm_scores(self, labels: Floats) -> Floats:
        """Some unread rows count as excluded, since those read are no sample of the table."""
        unread = np.isnan(labels)
        presumed = self._shuffled[unread[self._shuffled]][:_PRESUMED_ROWS]
        rows = np.concatenate([np.flatnonzero(~unread), presumed])
        included, weights = labels[rows] == 1, np.where(unread[rows], _PRESUMED_WEIGHT, 1.0)
        weights[included] *= _INCLUDED_WEIGHT * weights[~included].sum() / included.sum()
        svm = LinearSVC(C=_SVM_COST, random_state=0)
        svm.fit(self._features[rows], included, sample_weight=weights / weights.mean())
        return np.asarray(svm.decision_function(self._features))
