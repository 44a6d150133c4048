"""Builds an ONNX graph whose linear layers run in int8."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Shapes = Mapping[str, Sequence[int | str] | None]

MICROSOFT = "com.microsoft"
# Without VNNI, x86 adds pairs of products in 16 bits. Seven-bit weights cannot overflow there,
# so every processor does the same integer arithmetic.
WEIGHT_RANGE = 63
ACTIVATION_RANGE = 127
# A few of a model's channels are far larger than the rest and would set the scale alone. Rotating
# each block of channels, and the weights with them, spreads them out and leaves the product as is.
ROTATION_BLOCK = 32
_ZERO = 128
_PAGE = 65_536  # weights are mapped from the start of a page; Windows has the largest


class Graph:
    """An ONNX graph under construction. Large tensors go at once to a file beside it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._data = path.with_suffix(".weights")
        self._nodes: list[onnx.NodeProto] = []
        self._tensors: list[onnx.TensorProto] = []
        self._constants: dict[tuple[Any, ...], str] = {}

    def save(self, inputs: Shapes, outputs: Sequence[str]) -> None:
        def floats(shapes: Shapes) -> list[onnx.ValueInfoProto]:
            describe = onnx.helper.make_tensor_value_info
            return [describe(name, onnx.TensorProto.FLOAT, shape) for name, shape in shapes.items()]

        graph = onnx.helper.make_graph(
            self._nodes,
            self._path.stem,
            floats(inputs),
            floats(dict.fromkeys(outputs)),
            self._tensors,
        )
        opsets = [onnx.helper.make_opsetid("", 21), onnx.helper.make_opsetid(MICROSOFT, 1)]
        model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10)
        self._path.write_bytes(model.SerializeToString())

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, outputs: int, *inputs: str, **attributes: Any) -> list[str]:
        names = [f"value{len(self._nodes)}_{number}" for number in range(outputs)]
        self._nodes.append(onnx.helper.make_node(kind, inputs, names, **attributes))
        return names

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        key = (array.dtype, array.shape, array.tobytes())
        if key not in self._constants:
            self._constants[key] = f"tensor{len(self._tensors)}"
            self._tensors.append(onnx.numpy_helper.from_array(array, self._constants[key]))
        return self._constants[key]

    def weight(self, array: NDArray[Any]) -> str:
        kind = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        name = f"tensor{len(self._tensors)}"
        tensor = onnx.TensorProto(name=name, data_type=kind, dims=array.shape)
        with self._data.open("ab") as file:
            file.write(bytes(-file.tell() % _PAGE))
            where = {"location": self._data.name, "offset": file.tell(), "length": array.nbytes}
            file.write(np.ascontiguousarray(array).data)
        tensor.data_location = onnx.TensorProto.EXTERNAL
        for key, value in where.items():
            tensor.external_data.add(key=key, value=str(value))
        self._tensors.append(tensor)
        return name

    def reshape(self, value: str, *shape: int) -> str:
        return self.op("Reshape", value, self.constant(shape))

    def linear(self, states: str, *weights: Floats) -> list[str]:
        """Applies each weight to `states` in int8. Each token has its own scale."""
        scaled, peak = self._scaled(states, weights[0].shape[1])
        quantised = self.op("QuantizeLinear", scaled, *self._step_and_zero)
        products = []
        for weight in weights:
            integers, scales = _rounded(weight, WEIGHT_RANGE)
            product = self._product(quantised, integers.astype(np.int8), scales)
            products.append(self.op("Mul", product, peak))
        return products

    def fine_linear(self, states: str, *weights: Floats) -> list[str]:
        """A slower, more precise `linear`: weights keep eight bits, and `states` sixteen."""
        scaled, peak = self._scaled(states, weights[0].shape[1])
        coarse = self.op("QuantizeLinear", scaled, *self._step_and_zero)
        rest = self.op("Sub", scaled, self.op("DequantizeLinear", coarse, *self._step_and_zero))
        finer = 2 * ACTIVATION_RANGE
        fine_step = self.constant(np.float32(1 / ACTIVATION_RANGE / finer))
        fine = self.op("QuantizeLinear", rest, fine_step, self._step_and_zero[1])
        # `states` has one token for each prompt, so its two parts can stand as two tokens.
        both = self.op("Concat", coarse, fine, axis=1)
        shares = self.op("Mul", peak, self.constant(np.array([[1], [1 / finer]], np.float32)))
        products = []
        for weight in weights:
            integers, scales = _rounded(weight, ACTIVATION_RANGE)
            # Unsigned weights are multiplied in a way that cannot overflow.
            unsigned = (integers + _ZERO).astype(np.uint8)
            product = self._product(both, unsigned, scales, self._step_and_zero[1])
            products.append(
                self.op("ReduceSum", self.op("Mul", product, shares), self.constant([1]))
            )
        return products

    @property
    def _step_and_zero(self) -> tuple[str, str]:
        return self.constant(np.float32(1 / ACTIVATION_RANGE)), self.constant(np.uint8(_ZERO))

    def _scaled(self, states: str, width: int) -> tuple[str, str]:
        """The rotated states within [-1, 1], and what each token was divided by."""
        rotation = _rotation(width)
        rotated = self.op(
            "MatMul", self.reshape(states, -1, len(rotation)), self.constant(rotation)
        )
        rotated = self.op("Reshape", rotated, self.op("Shape", states))
        peak = self.op("ReduceMax", self.op("Abs", rotated), self.constant([-1]))
        peak = self.op("Max", peak, self.constant(np.float32(1e-12)))
        return self.op("Div", rotated, peak), peak

    def _product(self, quantised: str, integers: NDArray[Any], scales: Floats, *zero: str) -> str:
        step, own_zero = self._step_and_zero
        inputs = (quantised, self.weight(integers.T), step, self.constant(scales), own_zero, *zero)
        return self.op("MatMulIntegerToFloat", *inputs, domain=MICROSOFT)


def _rounded(weight: Floats, most: int) -> tuple[Floats, Floats]:
    """The rotated weight as whole numbers up to `most`, and each output's scale."""
    rotation = _rotation(weight.shape[1])
    rotated = (weight.reshape(-1, len(rotation)) @ rotation).reshape(weight.shape)
    scales = np.maximum(np.abs(rotated).max(1), 1e-12) / most
    rotated /= scales[:, None]
    return np.rint(rotated, out=rotated), scales


@cache
def _rotation(width: int) -> Floats:
    """An orthogonal Hadamard matrix whose size divides `width`."""
    index = np.arange(math.gcd(width, ROTATION_BLOCK))
    signs = (-1.0) ** np.bitwise_count(index[:, None] & index)
    rotation: Floats = (signs / math.sqrt(len(index))).astype(np.float32)
    return rotation
