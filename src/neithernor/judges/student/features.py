"""A text's features for a linear model: TF-IDF of words and character n-grams, and an embedding."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from neithernor.backends.onnx.embedder import WIDTH, Embedder

Floats = NDArray[np.float64]

# These are part of a saved student's format. Terms are hashed, so it holds no word of the table.
BUCKETS = 2**17
SIZE = 2 * BUCKETS + WIDTH
# Words come from the whole text. The two costly features read its start, where its subject is.
_NGRAM_CHARACTERS = 300
_EMBEDDED_TOKENS = 96
_LENGTHS = (2**0.5, 1.0, 1.0)  # words count double, since they alone cover a long text
_COUNTING = {"n_features": BUCKETS, "alternate_sign": False, "norm": None, "dtype": np.float32}
# Punctuation counts as a word: in a short text, a question mark or an emoji says much.
_WORDS = HashingVectorizer(token_pattern=r"\w+|[^\w\s]", **_COUNTING)
_NGRAMS = HashingVectorizer(analyzer="char_wb", ngram_range=(3, 5), **_COUNTING)


class TextFeatures(NamedTuple):
    """Word counts and embeddings, with a row for each text that depends on no other."""

    counts: Any
    embeddings: NDArray[np.float32]


def read_texts(texts: Sequence[str], embed: Embedder) -> TextFeatures:
    ngrams = _NGRAMS.transform([text[:_NGRAM_CHARACTERS] for text in texts])
    counts = sparse.hstack([_WORDS.transform(texts), ngrams], format="csr")
    return TextFeatures(counts, embed(texts, window=_EMBEDDED_TOKENS))


def count_words(texts: Sequence[str]) -> Any:
    """The counts of `read_texts` without the character n-grams, which take most of the time."""
    counts = _WORDS.transform(texts)
    counts.resize(len(texts), 2 * BUCKETS)
    return counts


@dataclass(frozen=True)
class Scaling:
    """Turns counts into TF-IDF and centres embeddings, by the table that it was fitted on."""

    rarity: NDArray[np.float32]
    """Each term's inverse document frequency."""
    centre: NDArray[np.float32]

    @classmethod
    def fit(cls, batches: Iterable[TextFeatures], size: int) -> Self:
        frequencies, total = np.zeros(2 * BUCKETS), np.zeros(WIDTH)
        for counts, embeddings in batches:
            frequencies += np.bincount(counts.indices, minlength=2 * BUCKETS)
            total += embeddings.sum(0)
        rarity = 1 + np.log((1 + size) / (1 + frequencies))
        return cls(rarity.astype(np.float32), (total / size).astype(np.float32))

    def __call__(self, features: TextFeatures) -> Any:
        """TF-IDF of words and of character n-grams, and the embedding, each of a fixed length."""
        terms = features.counts.copy()
        terms.data = (1 + np.log(terms.data)) * self.rarity[terms.indices]
        blocks = terms[:, :BUCKETS], terms[:, BUCKETS:], features.embeddings - self.centre
        scaled = (normalize(one) * length for one, length in zip(blocks, _LENGTHS, strict=True))
        return sparse.hstack(list(map(sparse.csr_matrix, scaled)), format="csr")
