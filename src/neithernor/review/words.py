"""What the words of the rows say, with no model."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import (
    ENGLISH_STOP_WORDS,
    HashingVectorizer,
    TfidfTransformer,
)

from neithernor.logic.engine import Floats

# Chinese, Japanese and Thai put no spaces between words, so each character counts as one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]{{2,}}")
_STEM_LENGTH = 6
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75  # BM25's usual k1 and b


def word_features(texts: Sequence[str]) -> csr_array:
    """TF-IDF of the words and word pairs that two rows or more share."""
    hasher = HashingVectorizer(
        token_pattern=_WORD.pattern,
        ngram_range=(1, 2),
        n_features=2**22,
        alternate_sign=False,
        norm=None,
    )
    counts = csr_array(hasher.transform(texts))
    shared = np.flatnonzero(np.bincount(counts.indices, minlength=1) >= 2)
    counts = counts[:, shared if len(shared) else [0]]
    return csr_array(TfidfTransformer(sublinear_tf=True).fit_transform(counts))


def wording_matches(texts: Sequence[str], wordings: Sequence[str]) -> Floats:
    """For each text and atom, BM25 with the atom's wording as the query."""
    queries = [set(_stems(wording)) for wording in wordings]
    columns = {stem: at for at, stem in enumerate(sorted(set().union(*queries)))}
    counts, lengths = np.zeros((len(texts), len(columns))), np.ones(len(texts))
    for row, text in enumerate(texts):
        stems = _stems(text)
        lengths[row] += len(stems)
        for stem in stems:
            if stem in columns:
                counts[row, columns[stem]] += 1
    rarity = np.log((len(texts) + 1) / ((counts > 0).sum(0) + 0.5))
    damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths / lengths.mean())
    matches = rarity * counts / (counts + damping[:, None])
    asked = np.array([[stem in query for query in queries] for stem in columns], float)
    return np.asarray(matches @ asked.reshape(len(columns), len(queries)))


def _stems(text: str) -> list[str]:
    return list(filter(None, map(_stem, _WORD.findall(text.lower()))))


@lru_cache(maxsize=2**16)
def _stem(word: str) -> str:
    """Cutting words short suits many languages at once. A stop word has no stem."""
    return "" if word in ENGLISH_STOP_WORDS else word.removesuffix("s")[:_STEM_LENGTH]
