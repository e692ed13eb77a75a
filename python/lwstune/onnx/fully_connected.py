"""The cases of a classifier's head: flatten, and convert_fc_weights for the layer after it."""

from __future__ import annotations

import math
from collections.abc import Iterator

from .case import Case, Types, as_image, check_size, dequantised_from, make_case
from .graph import Node, Shape, true_producer

# Which input holds the weights.
FULLY_CONNECTED = {
    "Gemm": 1,
    "MatMul": 1,
    "MatMulInteger": 1,
    "QLinearMatMul": 3,
    "com.microsoft.FusedGemm": 1,
    "com.microsoft.QGemm": 3,
}


def flattened_image(node: Node) -> Shape | None:
    """Returns the N x C x H x W, if a Flatten or a Reshape turns each image into a row."""
    shape, result = node.input(0).known_shape(), node.outputs[0].known_shape()
    is_flatten = len(shape) > 2 and result == (shape[0], math.prod(shape[1:]))
    return as_image(shape) if is_flatten else None


def flatten(node: Node, types: Types) -> Iterator[Case]:
    # Most Reshapes only rename axes. One that makes no matrix is not missed if it has no shape.
    target = node.optional_input(1)
    if target is not None and target.shape != (2,):
        return
    image, shape = flattened_image(node), node.input(0).known_shape()
    if image is None and node.kind == "Flatten" and len(shape) > 2:
        row = shape[node.integer("axis", 1) :] or (1,)
        image = as_image((node.outputs[0].known_shape()[0], *row))
    if image is not None:
        yield make_case("flatten", image, types.moved(node.input(0), node.outputs[0]))


def image_and_layout(flattening: Node) -> tuple[Shape | None, str]:
    """A model that was trained with channels last moves them there just before it flattens."""
    image, before = flattened_image(flattening), true_producer(flattening.input(0))
    if image is None or before is None or before.kind != "Transpose":
        return image, "nchw"
    shape = before.input(0).known_shape()
    moves_channels_last = before.integers("perm", []) == [0, *range(2, len(shape)), 1]
    return as_image(shape) if moves_channels_last else None, "nhwc"


def convert_fc_weights(node: Node, types: Types) -> Iterator[Case]:
    before, weights = true_producer(node.input(0)), node.input(FULLY_CONNECTED[node.kind])
    if before is None or before.kind not in ("Flatten", "Reshape") or not weights.is_constant:
        return
    if len(weights.known_shape()) != 2 or node.integer("transA", 0):
        return
    image, layout = image_and_layout(before)
    rows, outputs = weights.known_shape()[:: -1 if node.integer("transB", 0) else 1]
    # With one channel or one pixel, both layouts have the same order.
    if image is None or math.prod(image[1:]) != rows or image[1] in (1, rows):
        return
    stored = dequantised_from(weights) if dequantised_from(node.input(0)) else None
    dtype = types.quantised(stored or weights)
    check_size(rows * outputs, dtype)
    fields = {} if layout == "nchw" else {"layout": layout}
    yield make_case("convert_fc_weights", (1, *image[1:]), dtype, outputs=outputs, **fields)
