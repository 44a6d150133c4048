"""A transformers model and tokenizer that the caller already holds."""

import copy
import hashlib
import json
from functools import cached_property
from typing import Any

import torch
import transformers

from neithernor.backends.checkpoint import FOLDER_PIN
from neithernor.backends.local.entailment import EntailmentModel, is_classifier
from neithernor.backends.local.model import LanguageModel, LocalModel, Runner
from neithernor.backends.local.tokens import PairTokens, Tokens
from neithernor.backends.torch.loading import fastest_pass
from neithernor.backends.torch.passes import PairPass
from neithernor.errors import RunError, first_line

_STRIDE = 61  # a prime, so that the sampled words fall in other columns from row to row
# How a model was saved and loaded, which changes no score.
_INCIDENTAL = ("_name_or_path", "architectures", "dtype", "transformers_version", "use_cache")


class InMemoryModel(LocalModel):
    """Identifies a model in memory by its weights, which its owner may train between calls."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__(model.config.name_or_path or type(model).__name__)
        self._model = model
        # Encoding resets a tokenizer's truncation and padding, so the owner's is left alone.
        self._tokenizer = copy.deepcopy(tokenizer)

    @property
    def pin(self) -> str:
        """What a profile keeps: a digest of the weights as they are now."""
        digest = hashlib.sha256()
        for name, value in self._model.state_dict().items():
            # PyTorch's quantised layers keep a weight and a bias together.
            for tensor in value if isinstance(value, tuple) else [value]:
                if isinstance(tensor, torch.Tensor):
                    digest.update(f"{name} {tensor.dtype} {[*tensor.shape]}".encode())
                    digest.update(self._summary(tensor))
        return FOLDER_PIN + digest.hexdigest()[:40]

    @property
    def identity(self) -> tuple[str, ...]:
        config = {k: v for k, v in self._config.items() if k not in _INCIDENTAL}
        # PEFT switches adapters on and off without touching a weight.
        adapters = [
            (layer.active_adapters, layer.disable_adapters)
            for layer in self._model.modules()
            if isinstance(getattr(layer, "disable_adapters", None), bool)
        ]
        return ("memory", self.pin, _digest(config, adapters), self._vocabulary)

    @property
    def _config(self) -> dict[str, Any]:
        return dict(self._model.config.to_dict())

    def _summary(self, tensor: torch.Tensor) -> bytes:
        """An exact sum, which any changed weight moves, and a sample, which shows a reordering.

        Hashing every byte on each call would take longer than the call.
        """
        try:
            plain = tensor.dequantize() if tensor.is_quantized else tensor
            raw = plain.reshape(-1).view(torch.uint8)
            if raw.storage_offset() % 8 or len(raw) % 8:
                raw = torch.cat([raw, raw.new_zeros(-len(raw) % 8)])
            words = raw.view(torch.int64)
            return torch.cat([words.sum()[None], words[::_STRIDE]]).cpu().numpy().tobytes()
        except (RuntimeError, TypeError) as error:
            raise RunError(
                f"cannot read the weights of {self.name}, by which its scores are cached: "
                f"{first_line(error)}. Load it whole, with none offloaded to disk"
            ) from None

    @cached_property
    def _vocabulary(self) -> str:
        tokenizer = self._tokenizer
        whole = json.loads(tokenizer.backend_tokenizer.to_str())
        return _digest(whole | {"truncation": None, "padding": None}, tokenizer.chat_template)


class InMemoryLanguageModel(InMemoryModel, LanguageModel):
    @cached_property
    def _tokens(self) -> Tokens:
        return Tokens(self._tokenizer, self._model.config)

    @cached_property
    def _runner(self) -> Runner:
        return fastest_pass(self._model)


class InMemoryClassifier(InMemoryModel, EntailmentModel):
    @cached_property
    def _tokens(self) -> PairTokens:
        return PairTokens(self._tokenizer, self._config)

    @property
    def _runner(self) -> PairPass:
        return PairPass(self._model)  # anew, as its owner may move it or add an adapter


def in_memory(model: Any, tokenizer: Any) -> InMemoryModel:
    """A back end that runs the model where it is, in its own precision, and changes nothing."""
    if not isinstance(model, torch.nn.Module) or not hasattr(model, "config"):
        raise RunError(f"the model must be a transformers model, not a {type(model).__name__}")
    if not isinstance(tokenizer, transformers.PreTrainedTokenizerFast):
        raise RunError(
            "a model in memory needs its tokenizer, as AutoTokenizer.from_pretrained gives it, "
            f"not a {type(tokenizer).__name__}"
        )
    inner = (part for part in model.modules() if isinstance(part, transformers.PreTrainedModel))
    core: Any = next(inner, model)  # inside a wrapper, such as PEFT's or torch.compile's
    if is_classifier(kind.__name__ for kind in type(core).__mro__):
        return InMemoryClassifier(model, tokenizer)
    if not isinstance(core, transformers.GenerationMixin):
        raise RunError(
            f"a {type(core).__name__} has no head that gives scores. Load the model with "
            "AutoModelForCausalLM, AutoModelForSeq2SeqLM or AutoModelForSequenceClassification"
        )
    return InMemoryLanguageModel(model, tokenizer)


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()[:40]
