"""A small local model that says how near two texts are in meaning."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from neithernor.backends.checkpoint import Checkpoint

NAME = "sentence-transformers/all-MiniLM-L6-v2"
_REMEMBERED = 1024  # texts; the same atoms come back with every passage


class Embedder:
    """Loads its model only when there is work."""

    def __init__(self) -> None:
        self.checkpoint = Checkpoint(NAME)

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit vector for each text, from its first 512 tokens."""
        # One at a time, so that padding never lets a text's neighbours decide a near tie.
        means = np.stack([self._loaded(text) for text in texts])
        unit: NDArray[np.float32] = means / np.linalg.norm(means, axis=1, keepdims=True)
        return unit

    @cached_property
    def _loaded(self) -> Callable[[str], NDArray[np.float32]]:
        from transformers import AutoModel, AutoTokenizer

        from neithernor.backends.loaded import loading

        folder = self.checkpoint.fetch(weights=True)
        with loading(self.checkpoint):
            model = AutoModel.from_pretrained(folder, use_safetensors=True).requires_grad_(False)
            tokenizer = AutoTokenizer.from_pretrained(folder)

        @lru_cache(_REMEMBERED)
        def mean_state(text: str) -> NDArray[np.float32]:
            encoded = tokenizer(text, truncation=True, return_tensors="pt")
            return np.asarray(model(**encoded).last_hidden_state[0].mean(0).numpy())

        return mean_state
