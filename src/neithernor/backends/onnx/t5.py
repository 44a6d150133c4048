"""Runs FLAN-T5 in int8 on ONNX Runtime, with neither PyTorch nor transformers."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neithernor.backends.base import Request
from neithernor.backends.checkpoint import Checkpoint
from neithernor.backends.hardware import thread_count
from neithernor.backends.local.model import Prediction
from neithernor.backends.local.packing import Pack, PackedPrompt, encode_packs
from neithernor.backends.onnx.session import on_every_core, open_session
from neithernor.backends.store import T5_FORM, converted_model

Floats = NDArray[np.float32]
Past = Sequence[Floats]

MASKED = np.float32(-1e30)
ENCODER_TOKENS = 256
# The decoder reads all its weights for one token a prompt, so it wants far more prompts at once.
DECODER_TOKENS = 4096


class DecoderBatch(NamedTuple):
    prompts: list[int]
    encoded: Floats
    """The encoder's states: a row for each prompt, or one row that they all share."""
    padding: Floats
    """For each prompt, what to add to attention scores to hide the states that are not its own."""


class Int8T5:
    def __init__(self, checkpoint: Checkpoint, cache: Path | None) -> None:
        self._config = checkpoint.config
        folder = converted_model(checkpoint, T5_FORM, cache)
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self._encoder_positions = np.load(folder / "encoder-positions.npy")
        self._decoder_positions = np.load(folder / "decoder-positions.npy")
        self._encoder = open_session(folder / "encoder.onnx")
        self._decoder = open_session(folder / "decoder.onnx", thread_count())
        self._past_names = [one.name for one in self._decoder.get_inputs() if "past" in one.name]

    def first_tokens(self, prompts: Mapping[int, PackedPrompt]) -> Iterator[Prediction]:
        for batch, encoded, padding in self._decoder_batches(prompts):
            hidden, logits, _ = self._step(encoded, padding)
            odds = np.exp(logits - logits.max(1, keepdims=True))
            probabilities = odds / odds.sum(1, keepdims=True)
            states = np.broadcast_to(encoded, (len(batch), *encoded.shape[1:]))
            for row, index in enumerate(batch):
                visible = states[row][padding[row, 0] == 0]
                features = np.concatenate([hidden[row], visible.mean(0)])
                yield Prediction(index, probabilities[row], features)

    def replies(
        self, prompts: Mapping[int, list[int]], requests: Sequence[Request]
    ) -> Iterator[tuple[int, list[int]]]:
        alone = {index: PackedPrompt(Pack.of_one(ids)) for index, ids in prompts.items()}
        for batch in self._decoder_batches(alone):
            yield from self._replies(batch, requests)

    def encode(self, packs: Sequence[Pack]) -> Floats:
        """The encoder's final states for packs of one layout, so that none is padded."""
        positions = packs[0].positions()
        reach = positions.max()
        by_offset = self._bias(self._encoder_positions, np.arange(-reach, reach + 1), both=True)
        bias = np.take(by_offset, positions - positions[:, None] + reach, axis=1)
        np.copyto(bias, MASKED, where=packs[0].blocked())
        tokens = self._embeddings[np.array([pack.ids for pack in packs])]
        states: Floats = self._encoder.run(None, {"tokens": tokens, "bias": bias[None]})[0]
        return states

    def _decoder_batches(self, prompts: Mapping[int, PackedPrompt]) -> Iterator[DecoderBatch]:
        waiting: dict[int, Floats] = {}
        encoded = encode_packs(prompts, self.encode, ENCODER_TOKENS, on_every_core)
        for pack, states, visible in encoded:
            masks = np.array(list(visible.values()))
            if len(pack.queries) > 1 and masks.sum() > DECODER_TOKENS // 2:
                # Enough for a batch of its own, whose prompts all read one copy of the states.
                padding = np.where(masks, np.float32(0), MASKED)
                yield DecoderBatch(list(visible), states[None], padding[:, None])
                continue
            for index, seen in visible.items():
                if waiting and (len(waiting) + 1) * seen.sum() > DECODER_TOKENS:
                    yield _padded(waiting)
                    waiting = {}
                waiting[index] = states[seen]
        if waiting:
            yield _padded(waiting)

    def _step(
        self, encoded: Floats, padding: Floats, tokens: Sequence[int] = (), past: Past = ()
    ) -> tuple[Floats, Floats, list[Floats]]:
        """The last state and logits after one more token, and the keys and values so far."""
        if not past:
            config = self._config
            tokens = [config.get("decoder_start_token_id") or 0] * len(padding)
            nothing = np.zeros((len(padding), config["num_heads"], 0, config["d_kv"]), np.float32)
            past = [nothing] * len(self._past_names)
        bias = self._bias(self._decoder_positions, np.arange(-past[0].shape[2], 1), both=False)
        inputs: dict[str, Any] = {
            "tokens": self._embeddings[np.array(tokens)][:, None],
            "bias": np.ascontiguousarray(bias[None, :, None]),
            "encoded": encoded,
            "padding": padding,
        }
        inputs.update(zip(self._past_names, past, strict=True))
        hidden, logits, *present = self._decoder.run(None, inputs)
        return hidden[:, 0], logits[0], present

    def _replies(
        self, batch: DecoderBatch, requests: Sequence[Request]
    ) -> Iterator[tuple[int, list[int]]]:
        indices, encoded, padding = batch
        stop = self._config.get("eos_token_id", 1)
        generators = {index: np.random.default_rng(requests[index].own_seed) for index in indices}
        replies: dict[int, list[int]] = {index: [] for index in indices}
        past: list[Floats] = []
        tokens: list[int] = []
        while replies:
            _, logits, past = self._step(encoded, padding, tokens, past)
            going = []
            for row, index in enumerate(list(replies)):
                scores = logits[row]
                if temperature := requests[index].temperature:
                    # With Gumbel noise added, the likeliest token is a sample.
                    scores = scores + temperature * generators[index].gumbel(size=len(scores))
                if (token := int(scores.argmax())) != stop:
                    replies[index].append(token)
                if token == stop or len(replies[index]) >= requests[index].max_tokens:
                    yield index, replies.pop(index)
                else:
                    going.append(row)
            if len(going) < len(logits):
                encoded, padding, *past = (array[going] for array in (encoded, padding, *past))
            tokens = [reply[-1] for reply in replies.values()]

    def _bias(self, table: Floats, offsets: NDArray[np.int64], *, both: bool) -> Floats:
        """T5's position bias for each head and offset. The encoder's looks `both` ways."""
        buckets = len(table) // 2 if both else len(table)
        exact, distance = buckets // 2, np.abs(offsets)
        reach = math.log(self._config.get("relative_attention_max_distance", 128) / exact)
        far = np.log(np.maximum(distance, 1).astype(np.float32) / exact) / reach * (buckets - exact)
        bucket = np.where(
            distance < exact, distance, np.minimum(exact + far.astype(int), buckets - 1)
        )
        bias: Floats = table[bucket + buckets * (offsets > 0)].T
        return bias


def _padded(states: dict[int, Floats]) -> DecoderBatch:
    longest = max(map(len, states.values()))
    width = next(iter(states.values())).shape[1]
    encoded = np.zeros((len(states), longest, width), np.float32)
    padding = np.full((len(states), 1, longest), MASKED, np.float32)
    for row, state in enumerate(states.values()):
        encoded[row, : len(state)] = state
        padding[row, :, : len(state)] = 0
    return DecoderBatch(list(states), encoded, padding)
