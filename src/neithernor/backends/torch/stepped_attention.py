"""Attention under the trie's mask that skips most of what lies ahead of each token."""

from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface

STEPPED_ATTENTION = "neithernor_stepped"
_STEP = 128
_PLAIN_MASK = AttentionMaskInterface()["sdpa"]  # type: ignore[no-untyped-call]
_PLAIN = AttentionInterface()["sdpa"]  # type: ignore[no-untyped-call]


def use_stepped_attention(model: Any) -> None:
    """Replaces PyTorch's CPU attention, which computes the masked half of the square too."""
    AttentionInterface.register(STEPPED_ATTENTION, _attend)
    AttentionMaskInterface.register(STEPPED_ATTENTION, _PLAIN_MASK)
    model.set_attn_implementation(STEPPED_ATTENTION)


def _attend(
    layer: Any, query: Any, key: Any, value: Any, mask: Any, **options: Any
) -> tuple[torch.Tensor, None]:
    if mask is None:
        return _PLAIN(layer, query, key, value, mask, **options)[0], None
    cached = key.shape[2] - query.shape[2]
    parts = []
    for start in range(0, query.shape[2], _STEP):
        rows, seen = slice(start, start + _STEP), slice(cached + start + _STEP)
        parts.append(
            torch.nn.functional.scaled_dot_product_attention(
                *(query[:, :, rows], key[:, :, seen], value[:, :, seen], mask[:, :, rows, seen]),
                scale=options.get("scaling"),
                enable_gqa=True,
            ).transpose(1, 2)
        )
    return torch.cat(parts, 1), None
