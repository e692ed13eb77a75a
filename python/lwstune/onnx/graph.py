"""A model's nodes and tensors, with what shape inference has learnt of each."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Optional

import onnx
from numpy.typing import NDArray

from .errors import LeftOut

Shape = tuple[int, ...]
# An extent that is not known is None.
Extents = list[Optional[int]]


@dataclass(eq=False)
class Tensor:
    type: onnx.TypeProto = field(default_factory=onnx.TypeProto)
    # Known only for small constants, and for what is computed from those and from shapes.
    value: NDArray[Any] | None = None
    # It depends on no input's data: a weight, or something made of weights.
    is_constant: bool = False
    # Why its shape, or the value of a small tensor that stands for a shape, is not known.
    doubt: str = ""
    producer: Node | None = field(default=None, repr=False)
    consumers: list[Node] = field(default_factory=list, repr=False)

    @property
    def element_type(self) -> int:
        return self.type.tensor_type.elem_type

    @property
    def extents(self) -> Extents | None:
        """None unless the number of axes is known."""
        tensor = self.type.tensor_type
        if not tensor.HasField("shape"):
            return None
        return [
            d.dim_value if d.HasField("dim_value") and d.dim_value >= 0 else None
            for d in tensor.shape.dim
        ]

    @property
    def shape(self) -> Shape | None:
        """None unless every extent is known."""
        extents = self.extents
        if extents is None or None in extents:
            return None
        return tuple(extent or 0 for extent in extents)

    def known_shape(self) -> Shape:
        shape = self.shape
        if shape is None:
            raise LeftOut(f"has an unknown shape, since {self.doubt or 'the model gives none'}")
        return shape


@dataclass(eq=False)
class Node:
    proto: onnx.NodeProto
    # An optional input that is absent is None.
    inputs: list[Tensor | None]
    outputs: list[Tensor] = field(default_factory=list)
    # Why it cannot run with these shapes, if it cannot.
    misfit: str = ""

    @property
    def kind(self) -> str:
        """The operator, with its domain unless that is the standard one."""
        domain, operator = self.proto.domain, self.proto.op_type
        return f"{operator}" if domain in ("", "ai.onnx") else f"{domain}.{operator}"

    @property
    def name(self) -> str:
        return self.proto.name or next(iter(self.proto.output), "")

    def __str__(self) -> str:
        return f"{self.kind} {self.name!r}"

    def optional_input(self, index: int) -> Tensor | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def input(self, index: int) -> Tensor:
        tensor = self.optional_input(index)
        if tensor is None:
            raise LeftOut("lacks an input")
        return tensor

    def attribute(self, name: str) -> object:
        for attribute in self.proto.attribute:
            if attribute.name == name and attribute.type and not attribute.ref_attr_name:
                return onnx.helper.get_attribute_value(attribute)
        return None

    def integer(self, name: str, default: int) -> int:
        value = self.attribute(name)
        if value is not None and not isinstance(value, int):
            raise LeftOut(f"has a {name!r} that is not an integer")
        return default if value is None else value

    def integers(self, name: str, default: list[int]) -> list[int]:
        value = self.attribute(name) or default
        if not isinstance(value, list) or not all(isinstance(item, int) for item in value):
            raise LeftOut(f"has a {name!r} that is not a list of integers")
        return value

    def choice(self, name: str, *choices: str) -> str:
        """The first choice is the default."""
        value = self.attribute(name) or choices[0].encode()
        for choice in choices:
            if value == choice.encode():
                return choice
        raise LeftOut(f"has a {name!r} that is not {' or '.join(choices)}")


# Nodes that leave each element where it is. A pattern of nodes may have these in between.
IN_PLACE = frozenset(
    {"Cast", "DequantizeLinear", "Dropout", "DynamicQuantizeLinear", "Identity", "QuantizeLinear"}
)


def true_producer(tensor: Tensor) -> Node | None:
    node = tensor.producer
    while node is not None and node.kind in IN_PLACE:
        node = node.input(0).producer
    return node


def true_consumers(tensor: Tensor) -> list[Node]:
    found, pending = [], [tensor]
    while pending:
        for node in pending.pop().consumers:
            if node.kind in IN_PLACE:
                pending += node.outputs[:1]
            else:
                found.append(node)
    return found
