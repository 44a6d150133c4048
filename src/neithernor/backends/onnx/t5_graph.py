"""FLAN-T5 converted for ONNX Runtime: an encoder, one step of the decoder, and their tables."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from neithernor.backends.checkpoint import Checkpoint
from neithernor.backends.onnx.graph import MICROSOFT, Floats, Graph, Shapes, Weights, reading


def convert(checkpoint: Checkpoint, folder: Path) -> Iterator[float]:
    config = checkpoint.config
    with reading(checkpoint) as weights:
        embeddings = weights.first_of("shared.weight", "encoder.embed_tokens.weight")
        np.save(folder / "embeddings.npy", embeddings)
        encoder, decoder = _Encoder(folder, config, weights), _Decoder(folder, config, weights)
        layers = [(stack, number) for stack in (encoder, decoder) for number in range(stack.depth)]
        for done, (stack, number) in enumerate(layers, 1):
            stack.add_layer(f"{stack.name}.block.{number}.layer")
            yield done / len(layers)
        encoder.save()
        decoder.save(weights.first_of("lm_head.weight", "shared.weight"))


class _Stack:
    name: str

    def __init__(self, folder: Path, config: dict[str, Any], weights: Weights) -> None:
        self.depth: int = config["num_layers"]
        self._config = config
        self._weights = weights
        self._graph = Graph(folder / f"{self.name}.onnx")
        self._linear = self._graph.linear
        self._states = "tokens"
        (positions,) = self._read(
            f"{self.name}.block.0.layer.0.SelfAttention", "relative_attention_bias"
        )
        np.save(folder / f"{self.name}-positions.npy", positions)

    def add_layer(self, layer: str) -> None:
        raise NotImplementedError

    def _self_attention(self, at: str, *past: str) -> list[str]:
        """Returns the keys and values so far, if given those of the `past`."""
        inputs = self._linear(self._normed(at), *self._read(f"{at}.SelfAttention", "q", "k", "v"))
        mixed, *present = self._graph.ops(
            "MultiHeadAttention",
            1 + len(past),
            *(*inputs, "", "", "bias", *past),
            domain=MICROSOFT,
            num_heads=self._config["num_heads"],
            scale=1.0,
        )
        self._add(mixed, *self._read(f"{at}.SelfAttention", "o"))
        return present

    def _feed_forward(self, at: str) -> None:
        *inner, outer = self._read(f"{at}.DenseReluDense", "wi_0", "wi_1", "wo")
        gate, value = self._linear(self._normed(at), *inner)
        op = self._graph.op
        self._add(op("Mul", op("FastGelu", gate, domain=MICROSOFT), value), outer)

    def _add(self, update: str, weight: Floats) -> None:
        self._states = self._graph.op("Add", self._states, *self._linear(update, weight))

    def _normed(self, at: str, name: str = "layer_norm") -> str:
        scale = self._graph.constant(*self._read(at, name))
        epsilon = self._config.get("layer_norm_epsilon", 1e-6)
        kind = "SimplifiedLayerNormalization"
        return self._graph.op(kind, self._states, scale, axis=-1, epsilon=epsilon)

    def _read(self, at: str, *names: str) -> list[Floats]:
        return [self._weights[f"{at}.{name}.weight"] for name in names]


class _Encoder(_Stack):
    name = "encoder"

    def add_layer(self, layer: str) -> None:
        self._self_attention(f"{layer}.0")
        self._feed_forward(f"{layer}.1")

    def save(self) -> None:
        inputs: Shapes = {
            "tokens": ["prompts", "length", self._config["d_model"]],
            "bias": [1, self._config["num_heads"], "length", "length"],
        }
        self._graph.save(inputs, [self._normed(self.name, "final_layer_norm")])


class _Decoder(_Stack):
    """Takes one token for each prompt. That is little work, so it is done at a higher precision."""

    name = "decoder"

    def __init__(self, folder: Path, config: dict[str, Any], weights: Weights) -> None:
        super().__init__(folder, config, weights)
        self.depth = config.get("num_decoder_layers") or self.depth
        self._linear = self._graph.fine_linear
        self._past: list[str] = []
        self._present: list[str] = []

    def add_layer(self, layer: str) -> None:
        past = [f"past{len(self._past) + number}" for number in range(2)]
        self._past += past
        self._present += self._self_attention(f"{layer}.0", *past)
        self._cross_attention(f"{layer}.1")
        self._feed_forward(f"{layer}.2")

    def _cross_attention(self, at: str) -> None:
        """Projects the one query to the encoder's states, not every state to a key and a value."""
        graph, heads, size = self._graph, self._config["num_heads"], self._config["d_kv"]
        query, *by_head, outer = self._read(f"{at}.EncDecAttention", "q", "k", "v", "o")
        keys, values = (weight.reshape(heads, size, -1) for weight in by_head)

        def project(states: str, weight: Floats) -> str:
            by_heads = graph.op("Transpose", states, perm=[1, 0, 2])
            product = graph.op("MatMul", by_heads, graph.weight(weight))
            return graph.op("Transpose", product, perm=[1, 0, 2])

        (asked,) = self._linear(self._normed(at), query)
        asked = project(graph.reshape(asked, -1, heads, size), keys)
        scores = graph.op("FusedMatMul", asked, "encoded", transB=1, domain=MICROSOFT)
        shares = graph.op("Softmax", graph.op("Add", scores, "padding"), axis=-1)
        mixed = project(graph.op("MatMul", shares, "encoded"), values.mT)
        self._add(graph.reshape(mixed, -1, 1, heads * size), outer)

    def save(self, head: Floats) -> None:
        config, graph = self._config, self._graph
        width, heads = config["d_model"], config["num_heads"]
        hidden = self._normed(self.name, "final_layer_norm")
        if config.get("scale_decoder_outputs", config.get("tie_word_embeddings") is not False):
            hidden = graph.op("Mul", hidden, graph.constant(np.float32(width**-0.5)))
        inputs: Shapes = {
            "tokens": ["prompts", 1, width],
            "bias": [1, heads, 1, "seen"],
            "encoded": ["prompts", "length", width],
            "padding": ["prompts", 1, "length"],
            **{name: ["prompts", heads, "past", config["d_kv"]] for name in self._past},
        }
        # In float: rounding these weights moves scores more than all the rest of the decoder does.
        # With a third axis they stay mapped from their file, where a matrix would be copied.
        logits = graph.op("MatMul", graph.reshape(hidden, 1, -1, width), graph.weight(head.T[None]))
        graph.save(inputs, [hidden, logits, *self._present])
