"""T5 with no padding in the encoder and no decoder work beyond the one step."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from neithernor.backends.local.packing import Pack, PackedPrompt, places_by_pack, same_layout
from neithernor.backends.torch.passes import Ids, Step

# The decoder reads all its weights for one token a prompt, so it wants far more prompts at once.
DECODER_BATCHES = 4


class T5Pass:
    def __init__(self, model: Any, token_budget: int) -> None:
        self._model = model
        self._token_budget = token_budget

    def __call__(self, prompts: Sequence[PackedPrompt]) -> Iterator[Step]:
        batch: dict[int, torch.Tensor] = {}
        for index, states in self._visible_states(prompts):
            if batch and (len(batch) + 1) * len(states) > DECODER_BATCHES * self._token_budget:
                yield self._step(batch)
                batch = {}
            batch[index] = states
        if batch:
            yield self._step(batch)

    def encode(self, prompts: Sequence[Ids]) -> list[torch.Tensor]:
        """The encoder's final states for each prompt, read alone."""
        states = dict(self._visible_states([PackedPrompt(Pack.of_one(ids)) for ids in prompts]))
        return [states[index] for index in range(len(prompts))]

    def _visible_states(
        self, prompts: Sequence[PackedPrompt]
    ) -> Iterator[tuple[int, torch.Tensor]]:
        """Each prompt's position, with the states that it may see. A pack is encoded once."""
        places = places_by_pack(prompts)
        for packs in same_layout(places, self._token_budget):
            for pack, states in zip(packs, self._encode_packs(packs), strict=True):
                for index in places[pack]:
                    yield index, states[torch.from_numpy(pack.visible_to(prompts[index].query))]

    def _encode_packs(self, packs: list[Pack]) -> Any:
        encoder, device = self._model.encoder, self._model.device
        positions = torch.from_numpy(packs[0].positions()).to(device)
        blocked = torch.from_numpy(packs[0].blocked()).to(device)
        length = int(positions.max()) + 1
        bias = encoder.block[0].layer[0].SelfAttention.compute_bias(length, length)
        bias = bias[:, :, positions[:, None], positions]
        bias = bias.masked_fill(blocked, torch.finfo(bias.dtype).min).contiguous()
        states = encoder.embed_tokens(torch.tensor([pack.ids for pack in packs], device=device))
        for block in encoder.block:
            states = block(states, position_bias=bias)[0]
        return encoder.final_layer_norm(states)

    def _step(self, batch: dict[int, torch.Tensor]) -> Step:
        hidden = self._first_step(list(batch.values()))
        means = torch.stack([states.mean(0) for states in batch.values()])
        return Step(list(batch), torch.cat([hidden, means], 1), self._model.lm_head(hidden))

    def _first_step(self, encoded: list[torch.Tensor]) -> Any:
        model, config = self._model, self._model.config
        states = pad_sequence(encoded, batch_first=True)
        lengths = torch.tensor([len(row) for row in encoded], device=states.device)
        padding = torch.arange(states.shape[1], device=states.device) >= lengths[:, None, None]
        start = torch.full_like(lengths, model.generation_config.decoder_start_token_id)
        hidden = model.decoder.embed_tokens(start)
        for block in model.decoder.block:
            own, cross, feed = block.layer
            # A lone token attends only to itself.
            hidden = hidden + own.SelfAttention.o(own.SelfAttention.v(own.layer_norm(hidden)))
            query = cross.layer_norm(hidden)
            hidden = feed(hidden + _attend(cross.EncDecAttention, query, states, padding))
        hidden = model.decoder.final_layer_norm(hidden)
        return hidden / config.d_model**0.5 if config.scale_decoder_outputs else hidden


def _attend(layer: Any, hidden: torch.Tensor, states: torch.Tensor, padding: torch.Tensor) -> Any:
    """Cross-attention that projects the one query, not every token's key and value."""
    heads = (layer.n_heads, layer.key_value_proj_dim)
    if not all(type(one) is torch.nn.Linear for one in (layer.k, layer.v)):
        # An adapter or a quantised layer does more than multiply by its `weight`.
        keys, values = (one(states).unflatten(2, heads) for one in (layer.k, layer.v))
        scores = torch.einsum("bhk,bnhk->bhn", layer.q(hidden).unflatten(1, heads), keys)
        weights = scores.masked_fill(padding, -torch.inf).softmax(-1)
        return layer.o(torch.einsum("bhn,bnhk->bhk", weights, values).flatten(1))
    keys, values = layer.k.weight.unflatten(0, heads), layer.v.weight.unflatten(0, heads)
    query = torch.einsum("bhk,hkd->bhd", layer.q(hidden).unflatten(1, heads), keys)
    weights = (query @ states.mT).masked_fill(padding, -torch.inf).softmax(-1)
    return layer.o(torch.einsum("bhd,hkd->bhk", weights @ states, values).flatten(1))
