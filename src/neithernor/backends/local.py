"""A language model on this machine."""

from __future__ import annotations

import platform
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from neithernor.backends.base import Usage
from neithernor.backends.checkpoint import Checkpoint
from neithernor.backends.hardware import best_device
from neithernor.backends.language_model import LanguageModel
from neithernor.backends.speller import PLAIN_TEXT
from neithernor.backends.store import T5_FORM
from neithernor.backends.tokens import TAG, Tokens, Vocabulary, read_vocabulary
from neithernor.errors import RunError

if TYPE_CHECKING:
    from neithernor.backends.loaded import LoadedModel
    from neithernor.backends.t5_int8 import Int8T5

Precision = Literal["auto", "int8", "float32", "bfloat16"]


class LocalModel(LanguageModel):
    """Knows a model's identity from its files, and loads it only when there is work.

    `store` is the cache folder in which a converted model is kept; by default, the user's.
    """

    def __init__(
        self,
        model: str,
        *,
        revision: str | None = None,
        device: str = "auto",
        precision: Precision = "auto",
        store: Path | None = None,
    ) -> None:
        self.checkpoint = Checkpoint(model, revision)
        self.usage = Usage()
        self._asked_device = device
        self._asked_precision = precision
        self._store = store

    @cached_property
    def identity(self) -> tuple[str, ...]:
        identity = ("local", self.checkpoint.revision, self.precision)
        if not self._converted:
            return identity
        from importlib.metadata import version

        # Rounding to int8 magnifies the last bits, in which runtimes and processors differ.
        runtime = ".".join(version("onnxruntime").split(".")[:2])
        return (*identity, T5_FORM, f"onnxruntime-{runtime}", platform.machine())

    @property
    def former_identities(self) -> tuple[tuple[str, ...], ...]:
        """Under which earlier releases cached scores that are still valid."""
        return (("local", self.checkpoint.revision, "int8"),) if self._converted else ()

    @property
    def chats(self) -> bool:
        return not self.checkpoint.config.get("is_encoder_decoder", False)

    @property
    def reads_together(self) -> bool:
        return self._is_t5

    @cached_property
    def device(self) -> str:
        return best_device() if self._asked_device == "auto" else self._asked_device

    @cached_property
    def precision(self) -> str:
        config = self.checkpoint.config
        kind = config.get("model_type"), config.get("feed_forward_proj")
        has_int8 = kind == ("t5", "gated-gelu") and self.device == "cpu"
        if self._asked_precision == "int8" and not has_int8:
            raise RunError(
                "--precision int8 is for FLAN-T5 and entailment models on a CPU. Other models lose "
                "too much by it: try --precision bfloat16, or leave the flag out"
            )
        if self._asked_precision != "auto":
            return self._asked_precision
        if self.device.startswith("cuda"):
            return "bfloat16"
        return "int8" if has_int8 else "float32"

    def as_read(self, text: str) -> str:
        """Stands for `text` in a cache key. It differs only where a past release misread the text.

        Loads no model, and for most texts no tokenizer.
        """
        if not PLAIN_TEXT.fullmatch(text) and (self._is_t5 or self._saved_vocabulary.has_gaps):
            text = self._tokens.spelt_out(text)
        if self._is_t5:
            return text
        return TAG.sub(
            lambda tag: tag[0] + "\0" * (tag[0] in self._saved_vocabulary.unmarked), text
        )

    @cached_property
    def _converted(self) -> bool:
        """Whether it runs as a stored graph, with neither PyTorch nor transformers."""
        return self._is_t5 and self.precision == "int8"

    @property
    def _is_t5(self) -> bool:
        return self.checkpoint.config.get("model_type") == "t5"

    @cached_property
    def _saved_vocabulary(self) -> Vocabulary:
        return read_vocabulary(self.checkpoint.folder)

    @cached_property
    def _tokens(self) -> Tokens:
        if self._is_t5:
            from neithernor.backends.t5_tokenizer import load_t5_tokens

            if tokens := load_t5_tokens(self.checkpoint):
                return tokens
        from neithernor.backends.loaded import load_tokens

        return load_tokens(self.checkpoint)

    @cached_property
    def _loaded(self) -> LoadedModel | Int8T5:
        if self._converted:
            from neithernor.backends.t5_int8 import Int8T5

            return Int8T5(self.checkpoint, self._tokens, self._store)
        from neithernor.backends.loaded import load_model

        return load_model(self.checkpoint, self._tokens, self.device, self.precision)
