"""The shapes that ONNX Runtime makes, for the operators where onnx infers others, or none.

The two round differently, and onnx keeps the mistakes of an operator's old versions. Each rule here
is given a node that onnx has accepted. It returns None where an operand that it needs is not known.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .graph import Extents, Node

# As the end of a slice, each means "to the last element", in either direction.
OPEN_ENDS = (2**31 - 1, 2**63 - 1)


def operand(node: Node, index: int, attribute: str = "") -> list[Any] | None:
    """An input's elements, or those of the attribute that it was in old opsets. Empty if absent."""
    tensor = node.optional_input(index)
    if tensor is None:
        given = node.attribute(attribute)
        return given if isinstance(given, list) else []
    return None if tensor.value is None else list(tensor.value.ravel().tolist())


def along(extents: Extents, axes: Any, rule: Callable[..., int], *arguments: Any) -> Extents:
    """Applies rule(extent, argument...) to each of the axes, which has an item of each list."""
    result = list(extents)
    for axis, *items in zip(axes, *arguments):
        extent = extents[axis]
        result[axis] = None if extent is None else rule(extent, *items)
    return result


def slide(node: Node, extents: Extents, rule: Callable[..., int], *arguments: Any) -> Extents:
    """Applies rule(extent, stride, dilation, pad before, pad after, argument...) to an image."""
    count = len(extents) - 2
    pads = node.integers("pads", [0] * 2 * count)
    if auto_pad(node) != "NOTSET":
        pads = [0] * 2 * count
    steps = (node.integers(name, [1] * count) for name in ("strides", "dilations"))
    axes = range(2, len(extents))
    return along(extents, axes, rule, *steps, pads[:count], pads[count:], *arguments)


def auto_pad(node: Node) -> str:
    return node.choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")


def pool(node: Node, extents: Extents) -> Extents:
    def windows(n: int, stride: int, dilation: int, before: int, after: int, kernel: int) -> int:
        if auto_pad(node).startswith("SAME"):
            # Unlike the standard, it pads for the kernel without its dilation.
            total = (n - 1) // stride * stride + kernel - n
            before = int((total + (auto_pad(node) == "SAME_LOWER")) / 2)
            after = total - before
        steps = (before + n + after - dilation * (kernel - 1) - 1) / stride
        if not node.integer("ceil_mode", 0):
            return int(steps) + 1
        last = math.ceil(steps)
        # A window may not start in the padding at the end.
        return last + (last * stride < before + n)

    return slide(node, extents, windows, node.integers("kernel_shape", []))


def unpool(node: Node, extents: Extents) -> Extents | None:
    return operand(node, 2) or None


def transposed_convolution(node: Node, extents: Extents) -> Extents | None:
    filters = node.input(1).shape
    if filters is None or len(filters) != len(extents) or len(extents) < 3:
        return None
    head = [extents[0], filters[1] * node.integer("group", 1)]
    if wanted := node.integers("output_shape", []):
        return [*head, *wanted[2 - len(extents) :]]

    def spread(
        n: int, stride: int, dilation: int, before: int, after: int, kernel: int, extra: int
    ) -> int:
        whole = (n - 1) * stride + dilation * (kernel - 1) + 1 + extra
        return (
            min(whole, n * stride) if auto_pad(node).startswith("SAME") else whole - before - after
        )

    extras = node.integers("output_padding", [0] * (len(extents) - 2))
    return head + slide(node, extents, spread, filters[2:], extras)[2:]


def scaled(extent: int, scale: float) -> float:
    """In single precision, where 100 x 0.7 is 70, and not just under."""
    return float(np.float32(extent) * np.float32(scale))


def resize(node: Node, extents: Extents) -> Extents | None:
    axes = node.integers("axes", list(range(len(extents))))
    # From opset 11, a region of interest comes before the scales.
    if sizes := operand(node, 3):
        return keeping_aspect(node, extents, dict(zip(axes, sizes)))
    if scales := operand(node, 2 if len(node.inputs) > 2 else 1, "scales"):
        return along(extents, axes, lambda n, scale: int(scaled(n, scale)), scales)
    return None


def keeping_aspect(node: Node, extents: Extents, sizes: dict[int, int]) -> Extents | None:
    policy = node.choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller")
    if policy == "stretch":
        return [sizes.get(a, sizes.get(a - len(extents), n)) for a, n in enumerate(extents)]
    # Unlike the standard, it leaves an axis alone that is counted from the end.
    axes = [axis for axis in sizes if axis >= 0]
    if any(extents[axis] is None for axis in axes):
        return None
    ratios = [np.float32(sizes[a]) / np.float32(extents[a]) if extents[a] else 1.0 for a in axes]
    scale = (min if policy == "not_larger" else max)(map(float, ratios), default=1.0)
    return along(extents, axes, lambda n: math.floor(scaled(n, scale) + 0.5))


def slicing(node: Node, extents: Extents) -> Extents | None:
    def length(n: int, start: int, end: int, step: int) -> int:
        start, stop = (index + n if index < 0 else index for index in (start, end))
        if step > 0:
            return len(range(max(start, 0), min(stop, n), step))
        stop = -1 if end in OPEN_ENDS else max(stop, -1)
        return len(range(min(max(start, 0), n - 1), stop, step))

    names = ("starts", "ends", "axes", "steps")
    starts, ends, axes, steps = (operand(node, i, name) for i, name in enumerate(names, 1))
    if starts is None or ends is None or axes is None or steps is None:
        return None
    count = len(starts)
    return along(extents, axes or range(count), length, starts, ends, steps or [1] * count)


def squeeze(node: Node, extents: Extents) -> Extents | None:
    if axes := operand(node, 1, "axes"):
        return [n for a, n in enumerate(extents) if a not in axes and a - len(extents) not in axes]
    return None


def counting(node: Node, extents: Extents) -> Extents | None:
    start, limit, delta = (operand(node, index) for index in range(3))
    if start and limit and delta:
        return [max(0, math.ceil((limit[0] - start[0]) / delta[0]))]
    return None


# Each rule is given the extents of the first input. All of a node's outputs have the one shape.
RUNTIME_SHAPES: dict[str, Callable[[Node, Extents], Extents | None]] = {
    "AveragePool": pool,
    "ConvTranspose": transposed_convolution,
    "LpPool": pool,
    "MaxPool": pool,
    "MaxUnpool": unpool,
    "Range": counting,
    "Resize": resize,
    "Slice": slicing,
    "Squeeze": squeeze,
    "Upsample": resize,
    "com.microsoft.QLinearAveragePool": pool,
}
