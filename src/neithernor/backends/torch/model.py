"""The back end for any language model that transformers can load."""

from functools import cached_property

from neithernor.backends.local.language_model import Runner
from neithernor.backends.local.saved import SavedLanguageModel
from neithernor.backends.spec import SavedSpec
from neithernor.errors import RunError


class TorchModel(SavedLanguageModel):
    def __init__(self, spec: SavedSpec) -> None:
        if spec.precision == "int8":
            raise RunError(
                "--precision int8 is for FLAN-T5 and entailment models on a CPU. Other models lose "
                "too much by it: try --precision bfloat16, or leave the flag out"
            )
        super().__init__(spec)

    @cached_property
    def _loaded(self) -> Runner:
        from neithernor.backends.torch.loaded import load_model

        return load_model(self.checkpoint, self._tokens, self.device, self.precision)
