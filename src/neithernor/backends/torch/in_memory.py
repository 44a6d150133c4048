"""A transformers model and tokenizer that the caller already holds."""

import copy
import hashlib
import json
from functools import cached_property
from typing import Any

import torch
import transformers

from neithernor.backends.base import Usage
from neithernor.backends.checkpoint import FOLDER_PIN
from neithernor.backends.local.language_model import LanguageModel
from neithernor.backends.local.tokens import Tokens
from neithernor.backends.torch.classifier import (
    EntailmentModel,
    Outputs,
    is_classifier,
    read_outputs,
)
from neithernor.backends.torch.loaded import LoadedModel
from neithernor.backends.torch.pair_pass import PairPass
from neithernor.backends.torch.pair_tokens import PairTokens
from neithernor.errors import RunError, first_line

_STRIDE = 61  # a prime, so that the sampled words fall in other columns from row to row
# How a model was saved and loaded, which changes no score.
_INCIDENTAL = ("_name_or_path", "architectures", "dtype", "transformers_version", "use_cache")


class InMemoryModel:
    """Identifies a model in memory by its weights, which its owner may train between calls."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.name: str = model.config.name_or_path or type(model).__name__
        self.usage = Usage()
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
        config = {k: v for k, v in self._model.config.to_dict().items() if k not in _INCIDENTAL}
        # PEFT switches adapters on and off without touching a weight.
        adapters = [
            (layer.active_adapters, layer.disable_adapters)
            for layer in self._model.modules()
            if isinstance(getattr(layer, "disable_adapters", None), bool)
        ]
        return ("memory", self.pin, _digest(config, adapters), self._vocabulary)

    def _summary(self, tensor: torch.Tensor) -> bytes:
        try:
            return _sum_and_sample(tensor.dequantize() if tensor.is_quantized else tensor)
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
    @property
    def chats(self) -> bool:
        return not self._model.config.is_encoder_decoder

    @property
    def reads_together(self) -> bool:
        return bool(self._model.config.model_type == "t5")

    @cached_property
    def _tokens(self) -> Tokens:
        self._tokenizer.model_max_length = 10**9  # `Tokens` keeps to the window
        return Tokens(self._tokenizer, self._model.config)

    @cached_property
    def _loaded(self) -> LoadedModel:
        return LoadedModel(self._model, self._tokens)


class InMemoryClassifier(InMemoryModel, EntailmentModel):
    @property
    def _outputs(self) -> Outputs:
        return read_outputs(self.name, self._model.config.to_dict())

    @cached_property
    def _tokens(self) -> PairTokens:
        return PairTokens(self._tokenizer, self._model.config.to_dict())

    @property
    def _pass(self) -> PairPass:
        return PairPass(self._model)


def in_memory(model: Any, tokenizer: Any) -> InMemoryLanguageModel | InMemoryClassifier:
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
    if is_classifier({"architectures": [kind.__name__ for kind in type(core).__mro__]}):
        return InMemoryClassifier(model, tokenizer)
    if not isinstance(core, transformers.GenerationMixin):
        raise RunError(
            f"a {type(core).__name__} has no head that gives scores. Load the model with "
            "AutoModelForCausalLM, AutoModelForSeq2SeqLM or AutoModelForSequenceClassification"
        )
    return InMemoryLanguageModel(model, tokenizer)


def _sum_and_sample(tensor: torch.Tensor) -> bytes:
    """An exact sum, which any changed weight moves, and a sample, which shows a reordering.

    Hashing every byte on each call would take longer than the call.
    """
    raw = tensor.reshape(-1).view(torch.uint8)
    if raw.storage_offset() % 8 or len(raw) % 8:
        raw = torch.cat([raw, raw.new_zeros(-len(raw) % 8)])
    words = raw.view(torch.int64)
    return torch.cat([words.sum()[None], words[::_STRIDE]]).cpu().numpy().tobytes()


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()[:40]
