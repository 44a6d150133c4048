"""Replies from a local model, in batches, each drawn with its own seed."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig, LogitsProcessorList
from transformers.modeling_outputs import BaseModelOutput

from neithernor.backends.base import Request
from neithernor.backends.torch.passes import Ids, by_length, padded


def sample_replies(
    model: Any,
    requests: Sequence[tuple[Ids, Request]],
    token_budget: int,
    encode: Callable[[Sequence[Ids]], list[torch.Tensor]] | None = None,
) -> Iterator[tuple[int, list[int]]]:
    stops = model.generation_config.eos_token_id
    stops = set(stops) if isinstance(stops, list) else {stops}
    causal = not model.config.is_encoder_decoder
    for batch in by_length([ids for ids, _ in requests], token_budget):
        prompts, wanted = zip(*(requests[index] for index in batch), strict=True)
        ids, mask = padded([ids[::-1] if causal else ids for ids in prompts], model.device)
        if causal:  # padded on the left, so that every reply starts in the same column
            ids, mask = ids.flip(1), mask.flip(1)
        inputs: dict[str, Any] = {"input_ids": ids}
        if encode:
            states: Any = pad_sequence(encode(prompts), batch_first=True)
            inputs = {"encoder_outputs": BaseModelOutput(last_hidden_state=states)}
        output = model.generate(
            **inputs,
            attention_mask=mask,
            generation_config=GenerationConfig(  # type: ignore[no-untyped-call]
                max_new_tokens=max(request.max_tokens for request in wanted),
                do_sample=False,
                repetition_penalty=1.0,
                pad_token_id=min(stops),
            ),
            logits_processor=LogitsProcessorList([_Noise(wanted)]),
        )
        replies = output[:, ids.shape[1] if causal else 1 :].tolist()
        for index, request, reply in zip(batch, wanted, replies, strict=True):
            end = next((at for at, token in enumerate(reply) if token in stops), len(reply))
            yield index, reply[: min(end, request.max_tokens)]


class _Noise:
    """With Gumbel noise added, the greedy token is a sample that no batch neighbour affects."""

    def __init__(self, requests: Sequence[Request]) -> None:
        self._temperatures = torch.tensor([[request.temperature] for request in requests])
        self._generators = [
            torch.Generator().manual_seed(zlib.crc32(ascii((request.seed, request.text)).encode()))
            for request in requests
        ]

    def __call__(self, _ids: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        if not self._temperatures.any():
            return logits
        uniform = torch.stack([torch.rand(logits.shape[1], generator=g) for g in self._generators])
        gumbel = -(-uniform.clamp_min(1e-20).log()).log()
        return logits + (self._temperatures * gumbel).to(logits.device)
