"""Runs T5 with no padding in the encoder and no decoder work beyond the one step."""

from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers.modeling_outputs import BaseModelOutput

from neithernor.backends.local.packing import Pack, PackedPrompt, encode_packs, padded_batches
from neithernor.backends.torch.passes import DECODER_BATCHES, PlainPass, Prompts, Step


class T5Pass(PlainPass):
    def steps(self, prompts: Mapping[int, PackedPrompt]) -> Iterator[Step]:
        budget = DECODER_BATCHES * self.token_budget
        for batch in padded_batches(self._visible_states(prompts), budget):
            hidden = self._first_step(list(batch.values()))
            means = torch.stack([states.mean(0) for states in batch.values()])
            yield Step(list(batch), torch.cat([hidden, means], 1), self.model.lm_head(hidden))

    def _inputs_to_generate(self, batch: Prompts, ids: torch.Tensor) -> dict[str, Any]:
        alone = {index: PackedPrompt(Pack.of_one(prompt)) for index, prompt in batch.items()}
        encoded = dict(self._visible_states(alone))
        states: Any = pad_sequence([encoded[index] for index in batch], batch_first=True)
        return {"encoder_outputs": BaseModelOutput(last_hidden_state=states)}

    def _visible_states(
        self, prompts: Mapping[int, PackedPrompt]
    ) -> Iterator[tuple[int, torch.Tensor]]:
        """Each prompt's position, with the encoder's final states that it may see."""
        for _, states, visible in encode_packs(prompts, self._encode_packs, self.token_budget):
            for index, seen in visible.items():
                yield index, states[torch.from_numpy(seen)]

    def _encode_packs(self, packs: list[Pack]) -> Any:
        encoder, device = self.model.encoder, self.model.device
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

    def _first_step(self, encoded: list[torch.Tensor]) -> Any:
        model, config = self.model, self.model.config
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
