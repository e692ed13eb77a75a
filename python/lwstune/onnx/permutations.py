"""The cases of nodes that reorder axes: permute, and channel_shuffle."""

from __future__ import annotations

import math
from collections.abc import Iterator

from .case import Case, Types, as_image, joined, make_case
from .errors import LeftOut
from .graph import Node, Shape, true_consumers, true_producer

# The limit in docs/ops.md.
MAX_AXES = 8


def transpose(node: Node, types: Types) -> Iterator[Case]:
    source = node.input(0)
    shape = source.known_shape()
    order = node.integers("perm", list(reversed(range(len(shape)))))
    if sorted(order) != list(range(len(shape))):
        raise LeftOut(f"has the 'perm' {order}, which does not fit {len(shape)} axes")
    if not shape:
        raise LeftOut("has a scalar, with no axes to reorder")
    if source.value is not None and source.value.dtype == "int64":
        raise LeftOut("only rearranges shapes or indices that are known in advance")
    dtype = types.moved(source, node.outputs[0])
    yield channel_shuffle(node, order, dtype) or permute(shape, order, dtype)


def channel_shuffle(node: Node, order: list[int], dtype: str) -> Case | None:
    """A Reshape splits the channels in two, this swaps the parts, and a Reshape joins them."""
    moved = [axis for axis, source in enumerate(order) if axis != source]
    split = true_producer(node.input(0))
    if len(moved) != 2 or moved[1] != moved[0] + 1 or split is None or split.kind != "Reshape":
        return None
    whole, parts, axis = split.input(0).shape, node.input(0).known_shape(), moved[0]
    joins = [after for after in true_consumers(node.outputs[0]) if after.kind == "Reshape"]
    if whole is None or not any(join.outputs[0].shape == whole for join in joins):
        return None
    groups = parts[axis]
    before_and_channels = (math.prod(parts[:axis]), groups * parts[axis + 1])
    if groups < 2 or len(whole) < 2:
        return None
    if before_and_channels == whole[:2]:
        return make_case("channel_shuffle", as_image(whole), dtype, groups=groups)
    if before_and_channels == (math.prod(whole[:-1]), whole[-1]):
        image = as_image((whole[0], whole[-1], *whole[1:-1]))
        return make_case("channel_shuffle", image, dtype, groups=groups, layout="nhwc")
    return None


def permute(shape: Shape, order: list[int], dtype: str) -> Case:
    if len(shape) > MAX_AXES:
        shape, order = with_fewest_axes(shape, order)
    if len(shape) > MAX_AXES:
        raise LeftOut(f"reorders {len(shape)} axes, and permute at most {MAX_AXES}")
    return make_case("permute", shape, dtype, order=joined(order, ","))


def with_fewest_axes(shape: Shape, order: list[int]) -> tuple[Shape, list[int]]:
    """Drops the axes of size 1, and merges those that stay together."""
    kept = [axis for axis, extent in enumerate(shape) if extent != 1] or [0]
    runs: list[list[int]] = []
    for axis in (axis for axis in order if axis in kept):
        if runs and kept.index(axis) == kept.index(runs[-1][-1]) + 1:
            runs[-1].append(axis)
        else:
            runs.append([axis])
    in_memory = sorted(runs)
    merged = tuple(math.prod(shape[axis] for axis in run) for run in in_memory)
    return merged, [in_memory.index(run) for run in runs]


def blocks(node: Node, types: Types) -> Iterator[Case]:
    """DepthToSpace and SpaceToDepth, as the transposes by which ONNX defines them."""
    shape, block = node.input(0).known_shape(), node.integer("blocksize", 0)
    if len(shape) != 4 or block < 1:
        raise LeftOut("needs 4 axes and a 'blocksize'")
    n, c, h, w = shape
    blocks_first = node.choice("mode", "DCR", "CRD") == "DCR"
    if node.kind == "SpaceToDepth":
        split = (n, c, h // block, block, w // block, block)
        order = [0, 3, 5, 1, 2, 4] if blocks_first else [0, 1, 3, 5, 2, 4]
    elif blocks_first:
        split, order = (n, block, block, c // block**2, h, w), [0, 3, 4, 1, 5, 2]
    else:
        split, order = (n, c // block**2, block, block, h, w), [0, 1, 4, 2, 5, 3]
    if math.prod(split) != math.prod(shape):
        raise LeftOut(f"has blocks of {block}, which do not divide {joined(shape)}")
    yield permute(split, order, types.moved(node.input(0), node.outputs[0]))
