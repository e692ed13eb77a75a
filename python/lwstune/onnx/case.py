"""One case of a suite, and its element type."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Union

from onnx import TensorProto

from .errors import LeftOut
from .graph import Shape, Tensor

Case = dict[str, Union[str, int]]

# The limit in docs/ops.md.
MAX_TENSOR_BYTES = 1 << 40

BYTES_OF_TYPE = {
    **dict.fromkeys(("u8", "s8", "qs8", "qasymm8", "qasymm8_signed", "qsymm8"), 1),
    **dict.fromkeys(("u16", "s16", "qs16", "qsymm16", "f16", "bf16"), 2),
    **dict.fromkeys(("u32", "s32", "f32"), 4),
    **dict.fromkeys(("u64", "s64", "f64"), 8),
}

# The ops only move bits, so a type that they have no name for goes as an integer of its size.
TYPE_OF_ONNX_TYPE = {
    "FLOAT": "f32",
    "FLOAT16": "f16",
    "BFLOAT16": "bf16",
    "DOUBLE": "f64",
    **{f"UINT{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
    **{f"INT{bits}": f"s{bits}" for bits in (8, 16, 32, 64)},
    **{name: "u8" for name in TensorProto.DataType.keys() if name.startswith("FLOAT8")},
    "BOOL": "u8",
    "COMPLEX64": "u64",
}
QUANTISED_TYPES: dict[int, str] = {TensorProto.UINT8: "qasymm8", TensorProto.INT8: "qasymm8_signed"}


@dataclass(frozen=True)
class Types:
    """Chooses each case's element type: the one that --dtype gave, or else the model's."""

    forced: str | None

    def plain(self, tensor: Tensor) -> str:
        if self.forced:
            return self.forced
        names = {number: name for name, number in TensorProto.DataType.items()}
        name = names.get(tensor.element_type, str(tensor.element_type))
        if name not in TYPE_OF_ONNX_TYPE:
            raise LeftOut(f"has elements of type {name}, which no op moves")
        return TYPE_OF_ONNX_TYPE[name]

    def quantised(self, tensor: Tensor) -> str:
        return self.forced or QUANTISED_TYPES.get(tensor.element_type) or self.plain(tensor)

    def moved(self, source: Tensor, result: Tensor) -> str:
        """A runtime drops a DequantizeLinear before, and a QuantizeLinear after, a mere move."""
        stored = dequantised_from(source)
        requantised = {node.kind for node in result.consumers} == {"QuantizeLinear"}
        return self.plain(stored if stored and requantised else source)


def dequantised_from(tensor: Tensor) -> Tensor | None:
    """Returns the 8-bit tensor that a DequantizeLinear made this one of."""
    node = tensor.producer
    if node is None or node.kind != "DequantizeLinear":
        return None
    return node.input(0) if node.input(0).element_type in QUANTISED_TYPES else None


def make_case(op: str, shape: Shape, dtype: str, **fields: str | int) -> Case:
    check_size(math.prod(shape), dtype)
    return {"op": op, "shape": joined(shape), **fields, "dtype": dtype}


def check_size(elements: int, dtype: str) -> None:
    if elements == 0:
        raise LeftOut("has an empty tensor")
    if elements * BYTES_OF_TYPE[dtype] > MAX_TENSOR_BYTES:
        raise LeftOut("has a tensor of over 2^40 bytes")


def joined(numbers: Iterable[int], separator: str = "x") -> str:
    return separator.join(map(str, numbers))


def as_image(shape: Shape) -> Shape:
    """Returns N, C and any other axes as N x C x H x W, with the last axis as W."""
    spatial = shape[2:] or (1,)
    return (*shape[:2], math.prod(spatial[:-1]), spatial[-1])
