"""Converts FLAN-T5 or a BERT encoder for ONNX Runtime, straight from its safetensors files."""

import shutil
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  # teaches NumPy bfloat16, in which weights may be saved
import numpy as np
from rich.console import Console
from rich.progress import Progress
from safetensors import SafetensorError, safe_open

from neithernor.backends.checkpoint import Checkpoint
from neithernor.backends.onnx.graph import MICROSOFT, Floats, Graph, Shapes
from neithernor.errors import RunError, first_line


def convert(checkpoint: Checkpoint, folder: Path) -> None:
    """Writes the model's graphs and tables into `folder`."""
    write = _write_t5 if checkpoint.config["model_type"] == "t5" else _write_bert
    remedy = checkpoint.remedy or "--model takes a language model with whole safetensors weights"
    console = Console(stderr=True)
    hide = not console.is_terminal
    try:
        with Progress(console=console, transient=True, redirect_stdout=False, disable=hide) as bar:
            write(checkpoint, _Weights(checkpoint.folder, bar), folder)
    except KeyError as error:
        raise RunError(f"cannot load {checkpoint.name}: its files lack {error}\n{remedy}") from None
    except (SafetensorError, ValueError) as error:
        raise RunError(f"cannot load {checkpoint.name}: {first_line(error)}\n{remedy}") from None


class _Weights:
    """A checkpoint's tensors, read one at a time. The bar shows how many have been read."""

    def __init__(self, folder: Path, bar: Progress) -> None:
        self._files: dict[str, Path] = {}
        for path in sorted(folder.glob("model*.safetensors")):
            with safe_open(path, "numpy") as file:
                self._files |= dict.fromkeys(file.keys(), path)
        if not self._files:
            raise ValueError("it has no safetensors weights")
        self._bar = bar
        self._task = bar.add_task("", total=len(self._files))

    def first_of(self, *names: str) -> Floats:
        """Reads the first tensor that exists. Tied weights are saved under only one name."""
        return self[next((name for name in names if name in self._files), names[0])]

    def __getitem__(self, name: str) -> Floats:
        self._bar.advance(self._task)
        # Opened anew, so that the pages already read do not add up in memory.
        with safe_open(self._files[name], "numpy") as file:
            return np.asarray(file.get_tensor(name), np.float32)


def _write_t5(checkpoint: Checkpoint, weights: _Weights, folder: Path) -> None:
    """Writes the encoder, and one step of the decoder."""
    config = checkpoint.config
    width, heads = config["d_model"], config["num_heads"]
    embeddings = weights.first_of("shared.weight", "encoder.embed_tokens.weight")
    np.save(folder / "embeddings.npy", embeddings)

    encoder = _T5Stack("encoder", config, weights, folder)
    for number in range(config["num_layers"]):
        encoder.self_attention(f"block.{number}.layer.0")
        encoder.feed_forward(f"block.{number}.layer.1")
    inputs: Shapes = {
        "tokens": ["prompts", "length", width],
        "bias": [1, heads, "length", "length"],
    }
    encoder.graph.save(inputs, [encoder.normed("final_layer_norm")])

    decoder = _T5Stack("decoder", config, weights, folder)
    past: list[str] = []
    present: list[str] = []
    for number in range(config.get("num_decoder_layers") or config["num_layers"]):
        past += [f"past{2 * number}", f"past{2 * number + 1}"]
        present += decoder.self_attention(f"block.{number}.layer.0", *past[-2:])
        decoder.cross_attention(f"block.{number}.layer.1")
        decoder.feed_forward(f"block.{number}.layer.2")
    graph, hidden = decoder.graph, decoder.normed("final_layer_norm")
    if config.get("scale_decoder_outputs", config.get("tie_word_embeddings") is not False):
        hidden = graph.op("Mul", hidden, graph.constant(np.float32(width**-0.5)))
    head = weights.first_of("lm_head.weight", "shared.weight")
    inputs = {
        "tokens": ["prompts", 1, width],
        "bias": [1, heads, 1, "seen"],
        "encoded": ["prompts", "length", width],
        "padding": ["prompts", 1, "length"],
        **{name: ["prompts", heads, "past", config["d_kv"]] for name in past},
    }
    # In float: rounding these weights moves scores more than all the rest of the decoder does.
    # With a third axis they stay mapped from their file, where a matrix would be copied.
    logits = graph.op("MatMul", graph.reshape(hidden, 1, -1, width), graph.weight(head.T[None]))
    graph.save(inputs, [hidden, logits, *present])


class _T5Stack:
    """T5's encoder or decoder. Each sublayer adds its output to the states so far."""

    def __init__(self, name: str, config: dict[str, Any], weights: _Weights, folder: Path) -> None:
        self.graph = Graph(folder / f"{name}.onnx")
        self._name = name
        self._config = config
        self._weights = weights
        # The decoder takes one token for each prompt. That is little work, so it is more precise.
        self._linear = self.graph.fine_linear if name == "decoder" else self.graph.linear
        self._states = "tokens"
        (positions,) = self._read("block.0.layer.0.SelfAttention", "relative_attention_bias")
        np.save(folder / f"{name}-positions.npy", positions)

    def self_attention(self, at: str, *past: str) -> list[str]:
        """Returns the keys and values so far, if given those of the `past`."""
        *inner, outer = self._read(f"{at}.SelfAttention", "q", "k", "v", "o")
        inputs = [*self._linear(self.normed(f"{at}.layer_norm"), *inner), "", "", "bias", *past]
        options = {"domain": MICROSOFT, "num_heads": self._config["num_heads"], "scale": 1.0}
        mixed, *present = self.graph.ops("MultiHeadAttention", 1 + len(past), *inputs, **options)
        self._add(mixed, outer)
        return present

    def cross_attention(self, at: str) -> None:
        """Projects the one query to the encoder's states, not every state to a key and a value."""
        graph, heads, size = self.graph, self._config["num_heads"], self._config["d_kv"]
        query, *by_head, outer = self._read(f"{at}.EncDecAttention", "q", "k", "v", "o")
        keys, values = (weight.reshape(heads, size, -1) for weight in by_head)

        def project(states: str, weight: Floats) -> str:
            by_heads = graph.op("Transpose", states, perm=[1, 0, 2])
            product = graph.op("MatMul", by_heads, graph.weight(weight))
            return graph.op("Transpose", product, perm=[1, 0, 2])

        (asked,) = self._linear(self.normed(f"{at}.layer_norm"), query)
        asked = project(graph.reshape(asked, -1, heads, size), keys)
        scores = graph.op("FusedMatMul", asked, "encoded", transB=1, domain=MICROSOFT)
        shares = graph.op("Softmax", graph.op("Add", scores, "padding"), axis=-1)
        mixed = project(graph.op("MatMul", shares, "encoded"), values.mT)
        self._add(graph.reshape(mixed, -1, 1, heads * size), outer)

    def feed_forward(self, at: str) -> None:
        *inner, outer = self._read(f"{at}.DenseReluDense", "wi_0", "wi_1", "wo")
        gate, value = self._linear(self.normed(f"{at}.layer_norm"), *inner)
        gate = self.graph.op("FastGelu", gate, domain=MICROSOFT)
        self._add(self.graph.op("Mul", gate, value), outer)

    def normed(self, at: str) -> str:
        scale = self.graph.constant(self._weights[f"{self._name}.{at}.weight"])
        epsilon = self._config.get("layer_norm_epsilon", 1e-6)
        kind = "SimplifiedLayerNormalization"
        return self.graph.op(kind, self._states, scale, axis=-1, epsilon=epsilon)

    def _add(self, update: str, weight: Floats) -> None:
        self._states = self.graph.op("Add", self._states, *self._linear(update, weight))

    def _read(self, at: str, *names: str) -> list[Floats]:
        return [self._weights[f"{self._name}.{at}.{name}.weight"] for name in names]


def _write_bert(checkpoint: Checkpoint, weights: _Weights, folder: Path) -> None:
    config, graph = checkpoint.config, Graph(folder / "encoder.onnx")

    def linear(states: str, *layers: str) -> list[str]:
        """Each layer's product, and then their biases, which the next operator adds."""
        products = graph.linear(states, *(weights[f"{at}.weight"] for at in layers))
        biases = np.concatenate([weights[f"{at}.bias"] for at in layers])
        return [*products, graph.constant(biases)]

    def normed(states: str, at: str) -> str:
        scale = graph.constant(weights[f"{at}.LayerNorm.weight"])
        bias = graph.constant(weights[f"{at}.LayerNorm.bias"])
        return graph.op("LayerNormalization", states, scale, bias, epsilon=config["layer_norm_eps"])

    def added(states: str, update: str, at: str) -> str:
        # SkipLayerNormalization does the same in one operator, but more slowly.
        update = graph.op("Add", *linear(update, f"{at}.dense"))
        return normed(graph.op("Add", update, states), at)

    shutil.copyfile(checkpoint.folder / "tokenizer.json", folder / "tokenizer.json")
    np.save(folder / "words.npy", weights["embeddings.word_embeddings.weight"])
    first_segment = weights["embeddings.token_type_embeddings.weight"][0]
    positions = weights["embeddings.position_embeddings.weight"]
    np.save(folder / "positions.npy", positions + first_segment)
    states, heads = normed("tokens", "embeddings"), config["num_attention_heads"]
    for number in range(config["num_hidden_layers"]):
        at = f"encoder.layer.{number}"
        layers = [f"{at}.attention.self.{part}" for part in ("query", "key", "value")]
        inputs = linear(states, *layers)
        mixed = graph.op("MultiHeadAttention", *inputs, domain=MICROSOFT, num_heads=heads)
        states = added(states, mixed, f"{at}.attention.output")
        inner = graph.op("BiasGelu", *linear(states, f"{at}.intermediate.dense"), domain=MICROSOFT)
        states = added(states, inner, f"{at}.output")
    graph.save({"tokens": ["texts", "length", config["hidden_size"]]}, [states])
