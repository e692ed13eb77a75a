"""A convolution's cases: im2col of its input, and flip_weights of its filters."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .case import (
    QUANTISED_TYPES,
    Case,
    Types,
    as_image,
    check_size,
    dequantised_from,
    joined,
    make_case,
)
from .errors import LeftOut
from .graph import Node, Tensor

# The limit in docs/ops.md.
MAX_PAD = 1 << 20


@dataclass(frozen=True)
class Operands:
    image: Tensor
    weights: Tensor
    is_quantised: bool = False
    zero_point: Tensor | None = None

    def type_of(self, tensor: Tensor, types: Types) -> str:
        return types.quantised(tensor) if self.is_quantised else types.plain(tensor)


def operands_of(node: Node) -> Operands:
    if node.kind == "QLinearConv":
        return Operands(node.input(0), node.input(3), True, node.input(2))
    if node.kind == "ConvInteger":
        return Operands(node.input(0), node.input(1), True, node.optional_input(2))
    # A runtime fuses a DequantizeLinear of each operand into an 8-bit convolution.
    image, weights = dequantised_from(node.input(0)), dequantised_from(node.input(1))
    dequantise = node.input(0).producer
    if image and weights and dequantise and dequantise.input(1).shape in ((), (1,)):
        return Operands(image, weights, True, dequantise.optional_input(2))
    return Operands(node.input(0), node.input(1))


@dataclass(frozen=True)
class Slide:
    """How the window moves along one axis."""

    extent: int
    kernel: int = 1
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0

    @property
    def reach(self) -> int:
        return self.dilation * (self.kernel - 1) + 1

    @property
    def positions(self) -> int:
        return (self.before + self.extent + self.after - self.reach) // self.stride + 1

    @property
    def is_pointwise(self) -> bool:
        return self.kernel == 1 and self.before == self.after == 0 and self.positions == self.extent

    def padded(self, total: int, auto_pad: str) -> Slide:
        before = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
        return replace(self, before=before, after=total - before)


def slides_of(node: Node, operands: Operands) -> list[Slide]:
    extents, kernel = operands.image.known_shape()[2:], operands.weights.known_shape()[2:]
    rank = len(extents)
    strides = node.integers("strides", [1] * rank)
    dilations = node.integers("dilations", [1] * rank)
    auto_pad = node.choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
    pads = node.integers("pads", [0] * 2 * rank)
    if (
        {len(kernel), len(strides), len(dilations), len(pads) / 2} != {rank}
        or min(*kernel, *strides, *dilations) < 1
        or (auto_pad != "NOTSET" and any(pads))
    ):
        raise LeftOut("has attributes that do not fit its tensors")
    slides = list(map(Slide, extents, kernel, strides, dilations, pads[:rank], pads[rank:]))
    if auto_pad.startswith("SAME"):
        slides = [
            s.padded(max(0, (s.extent - 1) // s.stride * s.stride + s.reach - s.extent), auto_pad)
            for s in slides
        ]
    return as_convolution(node, slides) if node.kind == "ConvTranspose" else slides


def as_convolution(node: Node, slides: list[Slide]) -> list[Slide]:
    """At stride 1, a ConvTranspose is a convolution with flipped filters and other padding."""
    if any(slide.stride > 1 for slide in slides):
        raise LeftOut("has a stride, and im2col cannot put zeros between pixels")
    if node.attribute("output_shape"):
        raise LeftOut("has its padding given by 'output_shape', which runtimes split differently")
    extras = node.integers("output_padding", [0] * len(slides))
    return [
        replace(s, before=s.reach - 1 - s.before, after=s.reach - 1 - s.after + extra)
        for s, extra in zip(slides, extras)
    ]


def as_two_axes(slides: list[Slide]) -> tuple[Slide, Slide]:
    """Gives the same rows from two axes, where the window is 1 wide along the others."""
    if len(slides) > 2:
        merged: list[Slide] = []
        for slide in slides:
            if slide.is_pointwise and merged and merged[-1].is_pointwise:
                merged[-1] = Slide(merged[-1].extent * slide.extent)
            elif not slide.is_pointwise or slide.extent > 1:
                merged.append(slide)
        if len(merged) > 2:
            raise LeftOut(f"slides along {len(slides)} axes, and im2col along 2")
        slides = merged
    y, x = [Slide(1), Slide(1), *slides][-2:]
    return y, x


def zero_point_of(operands: Operands, dtype: str, must_be_known: bool) -> int:
    zero_point = operands.zero_point
    if zero_point is None or dtype != QUANTISED_TYPES.get(operands.image.element_type):
        return 0
    if zero_point.value is not None and zero_point.value.size == 1:
        if zero_point.element_type == operands.image.element_type:
            return int(zero_point.value.item())
    if must_be_known:
        raise LeftOut(f"pads with a zero point that is not known; --dtype {dtype} takes it as 0")
    return 0


def im2col(node: Node, types: Types) -> Iterator[Case]:
    operands = operands_of(node)
    if len(operands.image.known_shape()) < 3:
        raise LeftOut("has no axis to slide along")
    slides = slides_of(node, operands)
    positions = tuple(slide.positions for slide in slides)
    if min(positions) < 1:
        raise LeftOut("has a kernel that is larger than its padded input")
    if positions != node.outputs[0].known_shape()[2:]:
        raise LeftOut("has attributes that do not fit its tensors")
    y, x = as_two_axes(slides)
    pad = (y.before, y.after, x.before, x.after)
    if min(pad) < 0 or max(pad) > MAX_PAD:
        raise LeftOut(f"needs the padding {joined(pad, ',')}, and im2col's is 0 to 2^20")
    batch, channels = operands.image.known_shape()[:2]
    filters = operands.weights.known_shape()
    taken = filters[0] if node.kind == "ConvTranspose" else filters[1] * node.integer("group", 1)
    if channels != taken:
        raise LeftOut(f"has {channels} channels, and filters for {taken}")
    dtype = operands.type_of(operands.image, types)
    check_size(batch * math.prod(positions) * channels * y.kernel * x.kernel, dtype)
    case = make_case(
        "im2col",
        (batch, channels, y.extent, x.extent),
        dtype,
        kernel=joined((y.kernel, x.kernel)),
        stride=joined((y.stride, x.stride)),
        pad=joined(pad, ","),
    )
    if (y.dilation, x.dilation) != (1, 1):
        case["dilation"] = joined((y.dilation, x.dilation))
    if zero_point := zero_point_of(operands, dtype, any(pad) and not types.forced):
        case["zero_point"] = zero_point
    yield case


def flip_weights(node: Node, types: Types) -> Iterator[Case]:
    operands = operands_of(node)
    shape = operands.weights.known_shape()
    # Reversing two neighbouring axes is reversing the one that they merge into.
    if math.prod(shape[2:]) > 1:
        yield make_case("flip_weights", as_image(shape), operands.type_of(operands.weights, types))
