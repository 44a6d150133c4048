"""FLAN-T5 in int8 on ONNX Runtime, with neither PyTorch nor transformers."""

import math
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neithernor.backends.base import Request
from neithernor.backends.checkpoint import Checkpoint
from neithernor.backends.hardware import thread_count
from neithernor.backends.local.first_token import FirstToken
from neithernor.backends.local.packing import Pack, PackedPrompt, places_by_pack, same_layout
from neithernor.backends.local.tokens import Tokens
from neithernor.backends.onnx.session import on_every_core, open_session
from neithernor.backends.store import T5_FORM, StoredModel

Floats = NDArray[np.float32]
Ids = Sequence[int]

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
    def __init__(self, checkpoint: Checkpoint, tokens: Tokens, cache: Path | None) -> None:
        self._config = checkpoint.config
        self._tokenizer = tokens.tokenizer
        self._stored = StoredModel(checkpoint, T5_FORM, _convert, cache)
        folder = self._stored.folder
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self._encoder_positions = np.load(folder / "encoder-positions.npy")
        self._decoder_positions = np.load(folder / "decoder-positions.npy")
        self._encoder = open_session(folder / "encoder.onnx")
        self._decoder = open_session(folder / "decoder.onnx", thread_count())
        self._past_names = [one.name for one in self._decoder.get_inputs() if "past" in one.name]

    def first_tokens(self, prompts: Sequence[PackedPrompt]) -> Iterator[tuple[int, FirstToken]]:
        for batch, encoded, padding in self._decoder_batches(prompts):
            hidden, logits, _ = self._step(encoded, padding)
            odds = np.exp(logits - logits.max(1, keepdims=True))
            probabilities = odds / odds.sum(1, keepdims=True)
            states = np.broadcast_to(encoded, (len(batch), *encoded.shape[1:]))
            for row, index in enumerate(batch):
                visible = states[row][padding[row, 0] == 0]
                features = np.concatenate([hidden[row], visible.mean(0)])
                favourite = self._tokenizer.decode([int(logits[row].argmax())])
                yield index, FirstToken(probabilities[row], features, favourite)

    def replies(self, requests: Sequence[tuple[Ids, Request]]) -> Iterator[tuple[int, list[int]]]:
        prompts = [PackedPrompt(Pack.of_one(ids)) for ids, _ in requests]
        for batch, encoded, padding in self._decoder_batches(prompts):
            for row, reply in self._replies(encoded, padding, [requests[at][1] for at in batch]):
                yield batch[row], reply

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

    def _decoder_batches(self, prompts: Sequence[PackedPrompt]) -> Iterator[DecoderBatch]:
        places = places_by_pack(prompts)
        waiting: dict[int, Floats] = {}
        for pack, states in self._encoded(places):
            visible = np.array([pack.visible_to(prompts[index].query) for index in places[pack]])
            if len(pack.queries) > 1 and visible.sum() > DECODER_TOKENS // 2:
                # Enough for a batch of its own, whose prompts all read one copy of the states.
                padding = np.where(visible, np.float32(0), MASKED)
                yield DecoderBatch(places[pack], states[None], padding[:, None])
                continue
            for index, seen in zip(places[pack], visible, strict=True):
                if waiting and (len(waiting) + 1) * seen.sum() > DECODER_TOKENS:
                    yield _padded(waiting)
                    waiting = {}
                waiting[index] = states[seen]
        if waiting:
            yield _padded(waiting)

    def _encoded(self, packs: Iterable[Pack]) -> Iterator[tuple[Pack, Floats]]:
        batches = list(same_layout(packs, ENCODER_TOKENS))
        for batch, states in zip(batches, on_every_core(self.encode, batches), strict=True):
            yield from zip(batch, states, strict=True)

    def _step(
        self, encoded: Floats, padding: Floats, tokens: Ids = (), past: Sequence[Floats] = ()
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
        self, encoded: Floats, padding: Floats, requests: list[Request]
    ) -> Iterator[tuple[int, list[int]]]:
        stop = self._config.get("eos_token_id", 1)
        generators = [
            np.random.default_rng(zlib.crc32(ascii((request.seed, request.text)).encode()))
            for request in requests
        ]
        replies: dict[int, list[int]] = {row: [] for row in range(len(requests))}
        past: list[Floats] = []
        tokens: list[int] = []
        while replies:
            _, logits, past = self._step(encoded, padding, tokens, past)
            going = []
            for at, row in enumerate(list(replies)):
                scores = logits[at]
                if temperature := requests[row].temperature:
                    # With Gumbel noise added, the likeliest token is a sample.
                    scores = scores + temperature * generators[row].gumbel(size=len(scores))
                if (token := int(scores.argmax())) != stop:
                    replies[row].append(token)
                if token == stop or len(replies[row]) >= requests[row].max_tokens:
                    yield row, replies.pop(row)
                else:
                    going.append(at)
            if len(going) < len(logits):
                encoded, padding, *past = (array[going] for array in (encoded, padding, *past))
            tokens = [reply[-1] for reply in replies.values()]

    def _bias(self, table: Floats, offsets: NDArray[np.int64], *, both: bool) -> Floats:
        """Each head's bias for a key that far after its query, which looks `both` ways or back."""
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


def _convert(checkpoint: Checkpoint, folder: Path) -> Iterator[float]:
    from neithernor.backends.onnx.t5_graph import convert

    return convert(checkpoint, folder)
