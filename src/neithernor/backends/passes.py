"""The plain forward pass, right for any model, and what the faster ones share with it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import torch
from torch.nn.utils.rnn import pad_sequence

Ids = list[int]


class Step(NamedTuple):
    """What a model holds where its reply would begin, for some of the prompts."""

    prompts: list[int]
    hidden: torch.Tensor
    """The last layer's state, and after it the mean of an encoder's final states."""
    logits: torch.Tensor


class Pass(Protocol):
    def __call__(self, prompts: Sequence[Ids]) -> Iterator[Step]: ...


class PlainPass:
    def __init__(self, model: Any, token_budget: int) -> None:
        self._model = model
        self._token_budget = token_budget

    def __call__(self, prompts: Sequence[Ids]) -> Iterator[Step]:
        model = self._model
        for batch in by_length(prompts, self._token_budget):
            # Padding on the right changes neither positions nor a recurrent state.
            ids, mask = padded([prompts[index] for index in batch], model.device)
            inputs = {"input_ids": ids, "attention_mask": mask, "use_cache": False}
            last = mask.sum(1) - 1
            if model.config.is_encoder_decoder:
                start = model.generation_config.decoder_start_token_id
                inputs["decoder_input_ids"] = torch.full_like(ids[:, :1], start)
                last = torch.zeros_like(last)
            rows = torch.arange(len(batch), device=model.device)
            yield Step(batch, *forward_at(model, (rows, last), **inputs))


def forward_at(model: Any, where: Any, **inputs: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Final states and logits at the positions `where`. No other logits are computed."""
    picked = []

    def pick(_head: Any, arguments: tuple[torch.Tensor]) -> torch.Tensor:
        picked.append(arguments[0][where])
        return picked[0][None]

    with model.get_output_embeddings().register_forward_pre_hook(pick):
        output = model(**inputs)
    if model.config.is_encoder_decoder:
        mask = inputs["attention_mask"][..., None]
        picked.append((output.encoder_last_hidden_state * mask).sum(1) / mask.sum(1))
    return torch.cat(picked, 1), output.logits[0]


def by_length(prompts: Sequence[Ids], token_budget: int) -> Iterator[list[int]]:
    """Batches of similar length whose padded size is within the budget."""
    batch: list[int] = []
    for index in sorted(range(len(prompts)), key=lambda index: len(prompts[index])):
        if batch and (len(batch) + 1) * len(prompts[index]) > token_budget:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def padded(prompts: Sequence[Ids], device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    rows = [torch.tensor(ids) for ids in prompts]
    mask = pad_sequence([torch.ones_like(row) for row in rows], batch_first=True)
    return pad_sequence(rows, batch_first=True).to(device), mask.to(device)
