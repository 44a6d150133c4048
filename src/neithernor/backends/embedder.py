"""A small local model that says how near two texts are in meaning."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neithernor.backends.checkpoint import Checkpoint

NAME = "sentence-transformers/all-MiniLM-L6-v2"


class Embedder:
    """Loads its model only when there is work."""

    def __init__(self) -> None:
        self.checkpoint = Checkpoint(NAME)

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit vector for each text, from its first 512 tokens."""
        tokenizer, model = self._loaded
        # One at a time, so that padding never lets a text's neighbours decide a near tie.
        encoded = (tokenizer(text, truncation=True, return_tensors="pt") for text in texts)
        means = np.stack([model(**one).last_hidden_state[0].mean(0).numpy() for one in encoded])
        unit: NDArray[np.float32] = means / np.linalg.norm(means, axis=1, keepdims=True)
        return unit

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from transformers import AutoModel, AutoTokenizer

        from neithernor.backends.loaded import loading

        folder = self.checkpoint.fetch(weights=True)
        with loading(self.checkpoint):
            model = AutoModel.from_pretrained(folder, use_safetensors=True)
            return AutoTokenizer.from_pretrained(folder), model.requires_grad_(False)
