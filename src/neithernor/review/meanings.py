"""Embeddings of a review's rows and atoms, kept in the cache."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from neithernor.backends.onnx.embedder import REVISION, WIDTH, Embedder
from neithernor.errors import RunError, warn
from neithernor.judges.cache import Cache, Entry, key_of

_WINDOW = 256  # tokens, as the model was published with
_TEXTS_AT_ONCE = 64


class Meanings:
    """They take some seconds for each thousand texts, so they are found a step at a time."""

    def __init__(self, texts: Sequence[str], embed: Embedder, cache: Cache) -> None:
        self.found: NDArray[np.float32] | None = None
        """A unit vector for each text, once the last step is done."""
        self._texts, self._embed, self._cache = texts, embed, cache
        self._steps = iter(range(0, len(texts), _TEXTS_AT_ONCE))
        self._filling = np.empty((len(texts), WIDTH), np.float32)

    def step(self) -> bool:
        """False once there is nothing left to do."""
        if (start := next(self._steps, None)) is None:
            return False
        part = slice(start, start + _TEXTS_AT_ONCE)
        try:
            self._filling[part] = self._vectors(self._texts[part])
        except RunError as error:
            warn(f"rows are ranked by their words, without their meaning: {error}")
            self._steps = iter(())
            return False
        if part.stop >= len(self._texts):
            self.found = self._filling
        return True

    def _vectors(self, texts: Sequence[str]) -> NDArray[np.float32]:
        keys = {text: key_of("vector", REVISION, _WINDOW, text) for text in texts}
        stored = {text: self._cache.get(key) for text, key in keys.items()}
        known = {text: entry.hidden or b"" for text, entry in stored.items() if entry}
        missing = [text for text in keys if len(known.get(text, b"")) != 4 * WIDTH]
        for text, vector in zip(missing, self._embed(missing, window=_WINDOW), strict=True):
            known[text] = vector.astype("<f4").tobytes()
            self._cache.put(keys[text], Entry("null", known[text]))
        return np.stack([np.frombuffer(known[text], "<f4") for text in texts])
