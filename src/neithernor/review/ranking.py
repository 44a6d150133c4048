"""Ranks a review's rows: estimates the atoms that are not judged, and learns from labels."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, logit
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from neithernor.backends.onnx.embedder import REVISION, WIDTH
from neithernor.errors import RunError, warn
from neithernor.judges.cache import Entry, key_of
from neithernor.judges.student.features import Floats, Scaling, TextFeatures, count_words
from neithernor.judges.student.training import ridge_weights
from neithernor.pipeline.panel import Panel

# Chinese, Japanese and Thai put no spaces between words, so each character counts as one.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_WINDOW = 256  # tokens, as the embedder was published with
_TEXTS_AT_ONCE = 64
_MARGIN = 0.01  # no atom is so sure that the others stop mattering to the order

# ASReview's settings for its own SVM: a soft margin, and the included class far the heavier.
_SVM_COST, _INCLUDED_WEIGHT = 0.11, 9.8
# The rest were chosen on the five reviews in docs/review.md.
_PRESUMED_ROWS, _PRESUMED_WEIGHT = 100, 0.3
_RULE_WEIGHT = 0.25
_SHORT_SHARE, _SHORT_BONUS = 0.25, 0.4
_RULE_MARGIN = 1e-9


class Estimator:
    """Estimates unjudged atoms from text similarity, corrected by a ridge fit to the judge."""

    def __init__(self, texts: Sequence[str], wordings: Sequence[str]) -> None:
        self._texts, self._rows = [*texts, *wordings], len(texts)
        self._counts = count_words([_UNSPACED.sub(r" \g<0> ", text) for text in self._texts])
        words = normalize(self._scaled(np.zeros((len(self._texts), WIDTH), np.float32)))
        self.words = words[: self._rows]
        """The rows' TF-IDF."""
        self._features = self.words
        self._guesses = _standardised((self.words @ words[self._rows :].T).toarray().astype(float))

    def __call__(self, known: Floats) -> Floats:
        """Replaces the NaNs in a matrix of rows by atoms with estimates."""
        filled, features = known.copy(), self._features
        for column, guess in zip(filled.T, self._guesses.T, strict=True):
            judged, logits = ~np.isnan(column), guess
            if judged.any() and not judged.all():
                gaps = logit(np.clip(column[judged], _MARGIN, 1 - _MARGIN)) - guess[judged]
                centred = guess - guess[judged].mean()
                taught = sparse.hstack([features[judged], sparse.csr_matrix(centred[judged, None])])
                weights = ridge_weights(taught.tocsr(), gaps - gaps.mean())
                logits = guess + gaps.mean() + features @ weights[:-1] + centred * weights[-1]
            column[~judged] = expit(logits[~judged])
        return np.clip(filled, _MARGIN, 1 - _MARGIN)

    def embed(self, panel: Panel) -> Iterator[bool]:
        """Embeds a few texts in each step. After the last, the estimates use the embeddings."""
        vectors = np.empty((len(self._texts), WIDTH), np.float32)
        for start in range(0, len(vectors), _TEXTS_AT_ONCE):
            part = slice(start, start + _TEXTS_AT_ONCE)
            try:
                vectors[part] = _cached_embeddings(self._texts[part], panel)
            except RunError as error:
                warn(f"rows are ranked by their words, without their meaning: {error}")
                return
            yield True
        cosines = (vectors[: self._rows] @ vectors[self._rows :].T).astype(np.float64)
        self._guesses = _standardised(self._guesses + _standardised(cosines))
        self._features = self._scaled(vectors)[: self._rows]

    def _scaled(self, vectors: NDArray[np.float32]) -> Any:
        features = TextFeatures(self._counts, vectors)
        scaled = Scaling.fit([features], len(vectors))(features)
        return scaled[:, np.unique(np.append(scaled.indices, 0))]  # most buckets are empty


def _standardised(values: Floats) -> Floats:
    standard: Floats = (values - values.mean(0)) / (values.std(0) + 1e-12)
    return standard


def _cached_embeddings(texts: Sequence[str], panel: Panel) -> NDArray[np.float32]:
    cache, embed = panel.resources.cache(panel.settings), panel.resources.embedder()
    keys = {text: key_of("vector", REVISION, _WINDOW, text) for text in texts}
    known = {text: entry.hidden or b"" for text, key in keys.items() if (entry := cache.get(key))}
    missing = [text for text in keys if len(known.get(text, b"")) != 4 * WIDTH]
    for text, vector in zip(missing, embed(missing, window=_WINDOW), strict=True):
        known[text] = vector.astype("<f4").tobytes()
        cache.put(keys[text], Entry("null", known[text]))
    return np.stack([np.frombuffer(known[text], "<f4") for text in texts])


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
        scores = _standardised(logit(np.clip(chances, _RULE_MARGIN, 1 - _RULE_MARGIN)))
        if (labels == 1).any() and (labels != 1).any():
            scores = _standardised(self._svm_scores(labels)) + _RULE_WEIGHT * scores + self._bonus
        return scores

    def _svm_scores(self, labels: Floats) -> Floats:
        """Scores rows by an SVM. Some unread rows act as negatives, as the read are biased."""
        unread = np.isnan(labels)
        presumed = self._shuffled[unread[self._shuffled]][:_PRESUMED_ROWS]
        rows = np.concatenate([np.flatnonzero(~unread), presumed])
        included, weights = labels[rows] == 1, np.where(unread[rows], _PRESUMED_WEIGHT, 1.0)
        weights[included] *= _INCLUDED_WEIGHT * weights[~included].sum() / included.sum()
        svm = LinearSVC(C=_SVM_COST, random_state=0)
        svm.fit(self._features[rows], included, sample_weight=weights / weights.mean())
        return np.asarray(svm.decision_function(self._features))
