"""A BERT encoder converted for ONNX Runtime, with its tables and its tokenizer."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from neithernor.backends.checkpoint import Checkpoint
from neithernor.backends.onnx.graph import MICROSOFT, Graph, Weights, reading


def convert(checkpoint: Checkpoint, folder: Path) -> Iterator[float]:
    config = checkpoint.config
    with reading(checkpoint) as weights:
        shutil.copyfile(checkpoint.folder / "tokenizer.json", folder / "tokenizer.json")
        words, positions, segments = (
            weights[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        np.save(folder / "words.npy", words)
        np.save(folder / "positions.npy", positions + segments[0])
        graph = Graph(folder / "encoder.onnx")
        bert = _Bert(graph, weights, config["num_attention_heads"], config["layer_norm_eps"])
        states = bert.normed("tokens", "embeddings")
        for number in range(depth := config["num_hidden_layers"]):
            states = bert.layer(states, f"encoder.layer.{number}")
            yield (number + 1) / depth
        graph.save({"tokens": ["texts", "length", config["hidden_size"]]}, [states])


class _Bert:
    def __init__(self, graph: Graph, weights: Weights, heads: int, epsilon: float) -> None:
        self._graph = graph
        self._weights = weights
        self._heads = heads
        self._epsilon = epsilon

    def normed(self, states: str, at: str) -> str:
        parts = (self._weights[f"{at}.LayerNorm.{part}"] for part in ("weight", "bias"))
        scale, bias = map(self._graph.constant, parts)
        return self._graph.op("LayerNormalization", states, scale, bias, epsilon=self._epsilon)

    def layer(self, states: str, at: str) -> str:
        op = self._graph.op
        parts = [f"{at}.attention.self.{part}" for part in ("query", "key", "value")]
        inputs = (*self._linear(states, *parts), self._bias(*parts))
        mixed = op("MultiHeadAttention", *inputs, domain=MICROSOFT, num_heads=self._heads)
        states = self._added(states, mixed, f"{at}.attention.output")
        wider = f"{at}.intermediate.dense"
        inner = op("BiasGelu", *self._linear(states, wider), self._bias(wider), domain=MICROSOFT)
        return self._added(states, inner, f"{at}.output")

    def _added(self, states: str, update: str, at: str) -> str:
        (product,) = self._linear(update, f"{at}.dense")
        # SkipLayerNormalization does the same in one operator, but more slowly.
        op = self._graph.op
        total = op("Add", op("Add", product, self._bias(f"{at}.dense")), states)
        return self.normed(total, at)

    def _linear(self, states: str, *layers: str) -> list[str]:
        """Applies the layers' weights. The next operator adds their biases."""
        return self._graph.linear(states, *(self._weights[f"{at}.weight"] for at in layers))

    def _bias(self, *layers: str) -> str:
        return self._graph.constant(np.concatenate([self._weights[f"{at}.bias"] for at in layers]))
