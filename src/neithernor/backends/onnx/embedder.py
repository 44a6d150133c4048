"""Embeds texts with a small local model, so that they can be compared by meaning."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from neithernor.backends.checkpoint import Checkpoint
from neithernor.backends.local.packing import unpadded_batches
from neithernor.backends.onnx.session import on_every_core, open_session
from neithernor.backends.store import EMBEDDER_FORM, converted_model

NAME = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
WIDTH = 384
WINDOW = 512
_REMEDY = (
    "This small model compares texts by meaning, and runs on this machine whichever model judges "
    "them. Check the network and the free disk space, and fetch it with: "
    f"hf download {NAME} config.json tokenizer.json model.safetensors "
    f"--revision {REVISION} --force-download"
)
_BATCH_TOKENS = 256
_TEXTS_AT_ONCE = 4096  # enough to fill batches of one length, while their tokens take little memory
_MOST_CHARACTERS_PER_TOKEN = 100  # a longer word is one unknown token


class Embedder:
    """Embeds texts, loading its model on first use. `store` is the cache folder for it."""

    def __init__(self, store: Path | None = None) -> None:
        self.checkpoint = Checkpoint(NAME, REVISION, _REMEDY, ("config.json", "tokenizer.json"))
        self._store = store

    def __call__(self, texts: Sequence[str], *, window: int = WINDOW) -> NDArray[np.float32]:
        """A unit vector for each text's first `window` tokens, independent of its batch."""
        vectors = np.empty((len(texts), WIDTH), np.float32)
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            part = slice(start, start + _TEXTS_AT_ONCE)
            vectors[part] = self._loaded(texts[part], min(window, WINDOW))
        return vectors

    @cached_property
    def _loaded(self) -> "_SentenceEncoder":
        return _SentenceEncoder(converted_model(self.checkpoint, EMBEDDER_FORM, self._store))


class _SentenceEncoder:
    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._words = np.load(folder / "words.npy", mmap_mode="r")
        self._positions = np.load(folder / "positions.npy")
        self._session = open_session(folder / "encoder.onnx")

    def __call__(self, texts: Sequence[str], window: int) -> NDArray[np.float32]:
        starts = [text[: window * _MOST_CHARACTERS_PER_TOKEN] for text in texts]
        whole = (one.ids for one in self._tokenizer.encode_batch_fast(starts))
        # A text that is cut keeps its closing token.
        cut = [(*ids[:-1][: window - 1], ids[-1]) for ids in whole]
        batches = list(unpadded_batches(dict.fromkeys(cut), lambda ids: (len(ids),), _BATCH_TOKENS))
        vectors: dict[tuple[int, ...], NDArray[np.float32]] = {}
        for batch, found in zip(batches, on_every_core(self._embed, batches), strict=True):
            vectors.update(zip(batch, found, strict=True))
        return np.stack([vectors[ids] for ids in cut])

    def _embed(self, batch: list[tuple[int, ...]]) -> NDArray[np.float32]:
        tokens = self._words[np.array(batch)] + self._positions[: len(batch[0])]
        means = self._session.run(None, {"tokens": tokens})[0].mean(1)
        unit: NDArray[np.float32] = means / np.linalg.norm(means, axis=1, keepdims=True)
        return unit
