"""How transformers loads each kind of language model."""

from collections.abc import Mapping
from typing import Any

import transformers


def language_model_loader(config: Any) -> Any:
    """Picks the Auto class from the configuration, before any weights are downloaded."""
    kind = type(config)
    if config.is_encoder_decoder:
        if kind in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:
            return transformers.AutoModelForSeq2SeqLM
    elif kind in transformers.MODEL_FOR_MASKED_LM_MAPPING:
        # BERT and its like would load as causal models, and then give nonsense.
        if getattr(config, "is_decoder", False) or getattr(config, "causal", False):
            return transformers.AutoModelForCausalLM
    elif kind in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        return transformers.AutoModelForCausalLM
    elif kind in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        return transformers.AutoModelForImageTextToText  # such as Mistral 3, given text alone
    raise ValueError(f"its architecture, {config.model_type}, does not reply to text")


def unpacking(config: Mapping[str, Any]) -> dict[str, Any]:
    """Options that turn weights stored in 4 or 8 bits, as gpt-oss's are, into plain ones."""
    method = (config.get("quantization_config") or {}).get("quant_method")
    packed: dict[Any, Any] = {
        "mxfp4": transformers.Mxfp4Config,  # type: ignore[attr-defined]
        "fp8": transformers.FineGrainedFP8Config,
    }
    return {"quantization_config": packed[method](dequantize=True)} if method in packed else {}
