"""Speeds a model up on a CPU, by swapping its linear layers for coarser ones."""

import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from transformers.pytorch_utils import Conv1D

from neithernor.backends.onnx.session import open_session
from neithernor.errors import warn

# Every later token attends to the opening ones, so their rounding would move all scores alike.
EXACT_OPENING = 32


def to_mixed_bfloat16(model: Any) -> None:
    """Converts a causal model that was loaded in bfloat16 to mixed precision.

    Wholly in bfloat16, a small model's scores are mostly noise. So only its linear layers round,
    and not at a prompt's opening tokens nor at its last, from which the score is read.
    """
    exact = _ExactRows()
    _swap(model, lambda weight, bias: _Bfloat16Linear(weight, bias, exact))
    model.float().register_forward_pre_hook(exact.find, with_kwargs=True)


def warn_if_bfloat16_is_slow() -> None:
    has = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
    if has and not any(has.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16")):
        warn(
            "this processor has no bfloat16 instructions, so --precision bfloat16 saves memory "
            "but is slower than float32"
        )


def to_int8(model: Any) -> None:
    """Quantises the linear layers of a model that was loaded in float32."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        _swap(model, lambda weight, bias: _Int8Linear(weight, bias, Path(folder)))


def _swap(model: Any, make: Callable[[torch.Tensor, Any], torch.nn.Module]) -> None:
    """Replaces the linear layers of the repeated blocks, which do nearly all the work."""
    for name in [name for name, _ in model.named_modules()]:
        layer = model.get_submodule(name)
        if type(layer) in (torch.nn.Linear, Conv1D) and any(map(str.isdigit, name.split("."))):
            weight = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
            model.set_submodule(name, make(weight.detach(), layer.bias))


class _ExactRows(threading.local):
    """The tokens of this worker's pass that are not rounded, counted through its whole batch."""

    rows = torch.zeros(0, dtype=torch.long)

    def find(self, _model: Any, _arguments: Any, inputs: dict[str, Any]) -> None:
        positions = inputs.get("position_ids")
        if positions is None:
            positions = torch.ones_like(inputs["input_ids"]).cumsum(1) - 1
        last = positions.roll(-1, 1) <= positions
        self.rows = (last | (positions < EXACT_OPENING)).flatten().nonzero()[:, 0]


class _Bfloat16Linear(torch.nn.Module):
    def __init__(self, weight: torch.Tensor, bias: Any, exact: _ExactRows) -> None:
        super().__init__()
        self._weight = weight  # no parameter, so that it stays in bfloat16
        self._bias = bias
        self._exact = exact

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        rows, exact = states.flatten(0, -2), self._exact.rows
        rounded = rows.bfloat16()
        product = rounded @ self._weight.T
        # `addmm` sums in float32 and rounds once, so it can give what the two roundings lost.
        kept, known = rounded[exact], product[exact]
        lost = torch.addmm(
            torch.cat([known, torch.zeros_like(known)]),
            torch.cat([kept, (rows[exact] - kept).bfloat16()]),
            self._weight.T,
            beta=-1,
        )
        result = product.float()
        result.index_add_(0, exact, torch.unflatten(lost.float(), 0, (2, len(exact))).sum(0))
        if self._bias is not None:
            result += self._bias
        return torch.unflatten(result, 0, states.shape[:-1])


class _Int8Linear(torch.nn.Module):
    """The default model's quantiser, on ONNX Runtime."""

    def __init__(self, weight: torch.Tensor, bias: Any, folder: Path) -> None:
        from neithernor.backends.onnx.graph import Graph

        super().__init__()
        path = folder / f"{id(self)}.onnx"
        graph = Graph(path)
        (product,) = graph.linear("states", weight.numpy())
        if bias is not None:
            product = graph.op("Add", product, graph.constant(bias.numpy()))
        graph.save({"states": None}, [product])
        self._session = open_session(path)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(self._session.run(None, {"states": states.contiguous().numpy()})[0])
