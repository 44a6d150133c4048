"""The back ends for a model in a folder or on the hub. Each imports its runtime on first use."""

import json
import platform
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar

from neithernor.backends.base import Precision
from neithernor.backends.checkpoint import Checkpoint
from neithernor.backends.hardware import best_device
from neithernor.backends.local.entailment import EntailmentModel, PairRunner, is_classifier
from neithernor.backends.local.model import LanguageModel, LocalModel, Runner
from neithernor.backends.local.speller import PLAIN_TEXT
from neithernor.backends.local.tokens import TAG, PairTokens, Tokens, load_t5_tokens
from neithernor.backends.store import T5_FORM
from neithernor.errors import RunError
from neithernor.extras import require_extra


@dataclass(frozen=True)
class SavedSpec:
    """The model that a user asked for, from which the table picks a back end."""

    name: str
    revision: str | None = None
    device: str = "auto"
    precision: Precision = "auto"
    store: Path | None = None
    """The cache folder in which a converted model is kept; by default, the user's."""

    @cached_property
    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.name, self.revision)

    @cached_property
    def chosen_device(self) -> str:
        return best_device() if self.device == "auto" else self.device


class SavedModel(LocalModel):
    """Knows a model's identity from its files, and loads it only when there is work."""

    cache_prefix: ClassVar[str]
    """Opens its `identity`, so that back ends share no scores."""

    def __init__(self, spec: SavedSpec) -> None:
        # Before any score is looked up: some were cached from folders that lacked a tokenizer.
        spec.checkpoint.require_tokenizer()
        super().__init__(spec.name)
        self.checkpoint = spec.checkpoint
        self.device = spec.chosen_device
        self.precision = "float32" if spec.precision == "auto" else spec.precision

    @staticmethod
    def suits(spec: SavedSpec) -> bool:
        """Whether this is the back end for `spec`. The table's last one takes all the rest."""
        return True

    @property
    def identity(self) -> tuple[str, ...]:
        arithmetic: str = self.precision
        if arithmetic == "bfloat16" and self.device != "cpu":  # a GPU rounds more than a CPU
            arithmetic += f"-{self.device.partition(':')[0]}"
        return self.cache_prefix, self.checkpoint.revision, arithmetic

    @property
    def _config(self) -> dict[str, Any]:
        return self.checkpoint.config


class Classifier(SavedModel, EntailmentModel):
    """An entailment model, run by PyTorch."""

    cache_prefix = "classifier"

    def __init__(self, spec: SavedSpec) -> None:
        require_extra("torch", "an entailment model")
        super().__init__(spec)
        if self.precision == "int8" and self.device != "cpu":
            raise RunError("--precision int8 is for a CPU. Add --device cpu, or leave the flag out")

    @staticmethod
    def suits(spec: SavedSpec) -> bool:
        return is_classifier(spec.checkpoint.config.get("architectures") or ())

    @cached_property
    def _tokens(self) -> PairTokens:
        from neithernor.backends.torch.loading import load_tokenizer

        return PairTokens(load_tokenizer(self.checkpoint), self._config)

    @cached_property
    def _runner(self) -> PairRunner:
        from neithernor.backends.torch.loading import load_classifier

        return load_classifier(self.checkpoint, self.device, self.precision)


class SavedLanguageModel(SavedModel, LanguageModel):
    cache_prefix = "local"

    def as_read(self, text: str) -> str:
        """The form of `text` in a cache key. It differs only for text that release 0.1.0 misread.

        Loads no model, and for most texts no tokenizer.
        """
        has_gaps, unmarked = self._vocabulary_traits
        if has_gaps and not PLAIN_TEXT.fullmatch(text):
            text = self._tokens.spelt_out(text)
        if not unmarked:
            return text
        return TAG.sub(lambda tag: f"{tag[0]}\0" if tag[0] in unmarked else tag[0], text)

    @cached_property
    def _vocabulary_traits(self) -> tuple[bool, set[str]]:
        """Whether a character can be unknown, and the added tokens not marked special (<think>).

        Reads the tokenizer's file directly, since loading it would import transformers.
        """
        if self._config.get("model_type") == "t5":
            return True, set()
        path = self.checkpoint.fetch(weights=False) / "tokenizer.json"
        try:
            stored = json.loads(path.read_bytes())
            on_bytes = stored["model"].get("byte_fallback") or "ByteLevel" in str(stored["decoder"])
            unmarked = {one["content"] for one in stored["added_tokens"] if not one["special"]}
        except (OSError, ValueError, KeyError):
            return True, set()  # only the tokenizer itself can tell, or say what is wrong
        return not on_bytes, unmarked

    @cached_property
    def _tokens(self) -> Tokens:
        if tokens := load_t5_tokens(self.checkpoint):
            return tokens
        require_extra("torch", f"the tokenizer of {self.name}")
        from neithernor.backends.torch.loading import load_tokens

        return load_tokens(self.checkpoint)


class OnnxModel(SavedLanguageModel):
    """FLAN-T5 on a CPU, converted to int8 and run by ONNX Runtime."""

    def __init__(self, spec: SavedSpec) -> None:
        super().__init__(spec)
        self.precision = "int8"
        self._store = spec.store

    @staticmethod
    def suits(spec: SavedSpec) -> bool:
        config = spec.checkpoint.config
        if config.get("model_type") != "t5" or config.get("feed_forward_proj") != "gated-gelu":
            return False
        return spec.precision in ("auto", "int8") and spec.chosen_device == "cpu"

    @cached_property
    def identity(self) -> tuple[str, ...]:
        # Rounding to int8 magnifies the last bits, in which runtimes and processors differ.
        runtime = ".".join(version("onnxruntime").split(".")[:2])
        return *super().identity, T5_FORM, f"onnxruntime-{runtime}", platform.machine()

    @property
    def former_identities(self) -> tuple[tuple[str, ...], ...]:
        """The identities under which earlier releases cached scores that are still valid."""
        return (super().identity,)

    @cached_property
    def _runner(self) -> Runner:
        from neithernor.backends.onnx.t5 import Int8T5

        return Int8T5(self.checkpoint, self._store)


class TorchModel(SavedLanguageModel):
    """Any language model that transformers can load."""

    def __init__(self, spec: SavedSpec) -> None:
        require_extra("torch", "a local model, other than FLAN-T5 in int8 on a CPU,")
        if spec.precision == "int8":
            raise RunError(
                "--precision int8 is for FLAN-T5 and entailment models on a CPU. Other models lose "
                "too much by it: try --precision bfloat16, or leave the flag out"
            )
        super().__init__(spec)

    @cached_property
    def _runner(self) -> Runner:
        from neithernor.backends.torch.loading import load_language_model

        return load_language_model(self.checkpoint, self.device, self.precision)
