"""The back end for FLAN-T5 on a CPU."""

import platform
from functools import cached_property
from importlib.metadata import version

from neithernor.backends.local.language_model import Runner
from neithernor.backends.local.saved import SavedLanguageModel
from neithernor.backends.spec import SavedSpec
from neithernor.backends.store import T5_FORM


def is_convertible(spec: SavedSpec) -> bool:
    config = spec.checkpoint.config
    is_flan = (config.get("model_type"), config.get("feed_forward_proj")) == ("t5", "gated-gelu")
    return is_flan and spec.precision in ("auto", "int8") and spec.chosen_device == "cpu"


class OnnxModel(SavedLanguageModel):
    def __init__(self, spec: SavedSpec) -> None:
        super().__init__(spec)
        self.precision = "int8"
        self._store = spec.store

    @cached_property
    def identity(self) -> tuple[str, ...]:
        # Rounding to int8 magnifies the last bits, in which runtimes and processors differ.
        runtime = ".".join(version("onnxruntime").split(".")[:2])
        return *super().identity, T5_FORM, f"onnxruntime-{runtime}", platform.machine()

    @property
    def former_identities(self) -> tuple[tuple[str, ...], ...]:
        """Under which earlier releases cached scores that are still valid."""
        return (super().identity,)

    @cached_property
    def _loaded(self) -> Runner:
        from neithernor.backends.onnx.t5 import Int8T5

        return Int8T5(self.checkpoint, self._tokens, self._store)
