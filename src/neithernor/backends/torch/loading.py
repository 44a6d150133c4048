"""Loads models and tokenizers with transformers, and picks the fastest pass that is sound."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from neithernor.backends.checkpoint import Checkpoint
from neithernor.backends.local.tokens import Tokens
from neithernor.backends.torch import cpu_precision, trie_pass
from neithernor.backends.torch.passes import PairPass, PlainPass
from neithernor.backends.torch.t5_pass import T5Pass
from neithernor.errors import RunError, first_line

# Weights that are stored in 4 or 8 bits, as gpt-oss's are, are unpacked by these.
_QUANTIZATIONS: dict[Any, Any] = {
    "mxfp4": transformers.Mxfp4Config,  # type: ignore[attr-defined]
    "fp8": transformers.FineGrainedFP8Config,
}


def fastest_pass(model: Any) -> PlainPass:
    if model.config.model_type == "t5":
        return T5Pass(model)
    return trie_pass.TriePass(model) if trie_pass.suits(model.config) else PlainPass(model)


def load_language_model(checkpoint: Checkpoint, device: str, precision: str) -> PlainPass:
    _, loader = _architecture(checkpoint)
    model = _load_weights(checkpoint, loader, device, precision)
    if device == "cpu" and trie_pass.suits(model.config):
        trie_pass.use_stepped_attention(model)
    if (device, precision) == ("cpu", "bfloat16") and model.config.model_type in trie_pass.FAMILIES:
        cpu_precision.to_mixed_bfloat16(model)
    return fastest_pass(model)


def load_classifier(checkpoint: Checkpoint, device: str, precision: str) -> PairPass:
    loader = transformers.AutoModelForSequenceClassification
    model = _load_weights(checkpoint, loader, device, precision)
    if precision == "int8":
        cpu_precision.to_int8(model)
    return PairPass(model)


def load_tokenizer(checkpoint: Checkpoint) -> Any:
    folder = checkpoint.fetch(weights=False)
    with _loading(checkpoint):
        return transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)


def load_tokens(checkpoint: Checkpoint) -> Tokens:
    config, _ = _architecture(checkpoint)  # an architecture that we cannot run is refused first
    tokenizer = load_tokenizer(checkpoint)
    # A model that also reads images may keep its template with its processor.
    template = checkpoint.folder / "chat_template.json"
    if not tokenizer.chat_template and template.exists():
        with _loading(checkpoint):
            tokenizer.chat_template = json.loads(template.read_bytes())["chat_template"]
    return Tokens(tokenizer, config)


def _architecture(checkpoint: Checkpoint) -> tuple[Any, Any]:
    """A language model's configuration, and the Auto class that loads it. Needs no weights."""
    with _loading(checkpoint):
        config = transformers.AutoConfig.from_pretrained(checkpoint.folder, trust_remote_code=False)
        kind = type(config)
        if config.is_encoder_decoder:
            if kind in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:
                return config, transformers.AutoModelForSeq2SeqLM
        elif kind in transformers.MODEL_FOR_MASKED_LM_MAPPING:
            # BERT and its like would load as causal models, and then give nonsense.
            if getattr(config, "is_decoder", False) or getattr(config, "causal", False):
                return config, transformers.AutoModelForCausalLM
        elif kind in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
            return config, transformers.AutoModelForCausalLM
        elif kind in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            return config, transformers.AutoModelForImageTextToText  # such as Mistral 3
        raise ValueError(f"its architecture, {config.model_type}, does not reply to text")


def _load_weights(checkpoint: Checkpoint, loader: Any, device: str, precision: str) -> Any:
    if (device, precision) == ("cpu", "bfloat16"):
        cpu_precision.warn_if_bfloat16_is_slow()
    folder = checkpoint.fetch(weights=True)
    with _loading(checkpoint):
        options = {}
        method = (checkpoint.config.get("quantization_config") or {}).get("quant_method")
        if method in _QUANTIZATIONS:
            options["quantization_config"] = _QUANTIZATIONS[method](dequantize=True)
        model, report = loader.from_pretrained(
            folder,
            dtype=torch.bfloat16 if precision == "bfloat16" else torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
            **options,
        )
        if report["missing_keys"]:
            raise ValueError(f"its files lack {min(report['missing_keys'])}")
    try:
        return model.requires_grad_(False).to(device)
    except (AssertionError, RuntimeError) as error:
        remedy = "Try --device cpu"
        if isinstance(error, torch.OutOfMemoryError) and precision == "float32":
            remedy += ", or --precision bfloat16, which takes half the memory"
        raise RunError(f"cannot use --device {device}: {first_line(error)}. {remedy}") from None


@contextmanager
def _loading(checkpoint: Checkpoint) -> Iterator[None]:
    """Silences transformers, and turns any failure to load into a `RunError`."""
    logging: Any = transformers.utils.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": 1}))
    try:
        yield
    except Exception as error:  # each architecture and file format raises its own kinds
        raise RunError(
            f"cannot load {checkpoint.name}: {first_line(error)}\n"
            "--model takes a causal, encoder-decoder or entailment model with safetensors weights"
        ) from None
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)
