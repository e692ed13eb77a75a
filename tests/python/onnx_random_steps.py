"""Random steps of an ONNX graph. Each takes a float tensor of a known shape, and makes another.

A step need not be valid: one that ONNX Runtime refuses is not used.
"""

from __future__ import annotations

import math
import random
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

FLOAT, INT64, BOOL = onnx.TensorProto.FLOAT, onnx.TensorProto.INT64, onnx.TensorProto.BOOL
MICROSOFT = "com.microsoft"
ON_INTEGERS = ["Add", "Sub", "Mul", "Div", "Min", "Max", "Pow"]
ENDLESS = [2**31 - 1, 2**63 - 1, -(2**31), -(2**63) + 1, -(2**63)]


class Step(random.Random):
    """Draws the nodes of one step, from the input `x`."""

    def begin(self, x: str, shape: tuple[int, ...], opset: int) -> None:
        self.x, self.shape, self.rank, self.opset = x, shape, len(shape), opset
        self.nodes: list[onnx.NodeProto] = []
        self.functions: list[onnx.FunctionProto] = []

    def name(self) -> str:
        return f"t{self.getrandbits(48):x}"

    def add(self, operator: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> str:
        """Returns one of the outputs. An input is a name, a constant or None."""
        names = [self.operand(each) for each in inputs]
        while names and not names[-1]:
            names.pop()
        made = [self.name() for _ in range(outputs)]
        self.nodes.append(helper.make_node(operator, names, made, **attributes))
        return self.choice(made)

    def operand(self, value: Any) -> str:
        if value is None or isinstance(value, str):
            return value or ""
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        if self.opset >= 12 and array.ndim == 1 and array.size and self.coin():
            if form := {"float32": "value_floats", "int64": "value_ints"}.get(array.dtype.name):
                return self.add("Constant", **{form: array.tolist()})
        return self.add("Constant", value=numpy_helper.from_array(array))

    def moved(self, since: int, operator: str, outputs: int = 1, **given: Any) -> str:
        """For an operator whose attributes became inputs in the opset `since`."""
        if self.opset >= since:
            return self.add(operator, self.x, *given.values(), outputs=outputs)
        return self.add(operator, self.x, outputs=outputs, **given)

    def coin(self) -> bool:
        return self.random() < 0.5

    def maybe(self, value: Any, since: int = 0) -> Any:
        return value if self.opset >= since and self.coin() else None

    def numbers(self, count: int, low: int, high: int) -> list[int]:
        return [self.randint(low, high) for _ in range(count)]

    def axes(self, rank: int = 0) -> list[int]:
        rank = rank or self.rank
        chosen = self.sample(range(rank), self.randint(1, rank))
        return [axis - rank if self.maybe(True, 11) else axis for axis in chosen]

    def axis(self) -> int:
        return self.axes()[0]

    def scale(self, extent: int) -> float:
        """Mostly one whose product with the extent is nearly whole, where rounding decides."""
        return self.choice([self.randint(1, 30) / 10, self.randint(1, 2 * extent) / extent])

    def window(self, dilates: bool = True) -> dict[str, Any]:
        count = max(1, self.rank - 2)
        kernel = self.numbers(count, 1, 5)
        auto_pad = self.maybe(self.choice(["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]))
        pads = [self.randrange(width) for width in kernel * 2]
        return {
            "kernel_shape": kernel,
            "strides": self.numbers(count, 1, 5) if self.random() < 0.8 else None,
            "dilations": self.maybe(self.numbers(count, 1, 3)) if dilates else None,
            "auto_pad": auto_pad,
            "pads": pads
            if self.random() < (0.8 if auto_pad in (None, "NOTSET") else 0.1)
            else None,
        }

    def bytes_of_x(self) -> str:
        return self.add("Cast", self.x, to=onnx.TensorProto.UINT8)

    def as_float(self, name: str) -> str:
        return self.add("Cast", name, to=FLOAT)


STEPS: list[Callable[[Step], str]] = []
QUANTISATION = (np.float32(1), np.uint8(0))


def step(draw: Callable[[Step], str]) -> Callable[[Step], str]:
    STEPS.append(draw)
    return draw


@step
def max_pool(s: Step) -> str:
    window, outputs = s.window(s.opset >= 10), s.maybe(2, 8) or 1
    return s.as_float(s.add("MaxPool", s.x, outputs=outputs, ceil_mode=s.maybe(1, 10), **window))


@step
def average_pool(s: Step) -> str:
    options = {"ceil_mode": s.maybe(1, 10), "count_include_pad": s.maybe(1)}
    return s.add("AveragePool", s.x, **options, **s.window(s.opset >= 19))


@step
def lp_pool(s: Step) -> str:
    return s.add("LpPool", s.x, ceil_mode=s.maybe(1, 18), **s.window(s.opset >= 18))


@step
def quantised_pool(s: Step) -> str:
    inputs = (s.bytes_of_x(), *QUANTISATION, *QUANTISATION)
    options = {"domain": MICROSOFT, "ceil_mode": s.maybe(1), **s.window(dilates=False)}
    return s.as_float(s.add("QLinearAveragePool", *inputs, **options))


@step
def global_pool(s: Step) -> str:
    return s.add(s.choice(["GlobalAveragePool", "GlobalLpPool", "GlobalMaxPool"]), s.x)


@step
def region_pool(s: Step) -> str:
    count, (height, width) = s.randint(1, 3), s.numbers(2, 1, 5)
    if s.coin():
        return s.add("MaxRoiPool", s.x, np.zeros((count, 5)), pooled_shape=[height, width])
    regions = (np.zeros((count, 4)), [0] * count)
    return s.add("RoiAlign", s.x, *regions, output_height=height, output_width=width)


@step
def unpool(s: Step) -> str:
    window = {**s.window(dilates=False), "auto_pad": None}
    indices = s.add("Cast", s.add("Sub", s.x, s.x), to=INT64)
    wanted = [*s.shape[:2], *(5 * extent + s.randint(0, 2) for extent in s.shape[2:])]
    return s.add("MaxUnpool", s.x, indices, s.maybe(wanted), **window)


def filters_of(s: Step, window: dict[str, Any], *channels: int) -> Any:
    filters = np.zeros((*channels, *window["kernel_shape"]))
    window["kernel_shape"] = s.maybe(window["kernel_shape"])
    return filters


@step
def convolution(s: Step) -> str:
    window, channels = s.window(), s.shape[1 % s.rank]
    window["group"] = groups = s.choice([1, channels])
    filters = filters_of(s, window, groups * s.randint(1, 2), channels // groups)
    kind = s.choice(["Conv", "Conv", "ConvInteger", "QLinearConv", "FusedConv"])
    if kind == "Conv":
        return s.add(kind, s.x, filters, **window)
    if kind == "FusedConv":
        return s.add(kind, s.x, filters, domain=MICROSOFT, activation="Relu", **window)
    x, filters = s.bytes_of_x(), filters.astype(np.uint8)
    if kind == "ConvInteger":
        return s.as_float(s.add(kind, x, filters, **window))
    return s.as_float(s.add(kind, x, *QUANTISATION, filters, *QUANTISATION * 2, **window))


@step
def transposed_convolution(s: Step) -> str:
    window, channels = s.window(), s.shape[1 % s.rank]
    strides = window["strides"] or [1] * len(window["kernel_shape"])
    window["group"] = s.choice([1, channels])
    window["output_padding"] = s.maybe([s.randint(0, stride) for stride in strides])
    if s.random() < 0.3 and s.rank > 2:
        wanted = [max(1, n * stride + s.randint(-2, 1)) for n, stride in zip(s.shape[2:], strides)]
        window["output_shape"] = s.choice([wanted, [s.shape[0], window["group"], *wanted]])
    return s.add("ConvTranspose", s.x, filters_of(s, window, channels, 1), **window)


def resize_options(s: Step) -> tuple[Any, list[int], dict[str, Any]]:
    """The region of interest, the axes that are resized, and the attributes."""
    given = s.maybe(s.axes(), 18)
    axes = given or list(range(s.rank))
    mode = s.choice(["half_pixel", "asymmetric", "align_corners", "tf_crop_and_resize"])
    region = [0.25] * len(axes) + [0.75] * len(axes) if mode.startswith("tf") else np.zeros(0)
    return region, axes, {"axes": given, "coordinate_transformation_mode": mode}


@step
def resize_by_scales(s: Step) -> str:
    region, axes, options = resize_options(s)
    scales = [s.scale(s.shape[axis]) if s.coin() else 1.0 for axis in axes]
    if s.opset >= 11:
        return s.add("Resize", s.x, region, scales, **options)
    if s.opset == 10:
        return s.add("Resize", s.x, scales)
    return s.moved(9, "Upsample", scales=[max(1.0, scale) for scale in scales])


@step
def resize_to_sizes(s: Step) -> str:
    region, axes, options = resize_options(s)
    sizes = [s.randint(1, 2 * s.shape[axis]) for axis in axes]
    policy = s.choice(["stretch", "not_larger", "not_smaller"]) if s.opset >= 18 else None
    scales = s.maybe(np.zeros(0)) if s.opset >= 13 else np.zeros(0)
    return s.add("Resize", s.x, region, scales, sizes, keep_aspect_ratio_policy=policy, **options)


@step
def resize_by_computed_scales(s: Step) -> str:
    wanted = [float(s.randint(extent, 2 * extent)) for extent in s.shape]
    scales = s.add("Div", wanted, s.as_float(s.add("Shape", s.x)))
    if s.opset >= 11:
        return s.add("Resize", s.x, np.zeros(0), scales)
    return s.add("Resize" if s.opset == 10 else "Upsample", s.x, scales)


@step
def slicing(s: Step) -> str:
    given = s.maybe(s.axes())
    extents = [s.shape[axis] for axis in given or range(s.randint(1, s.rank))]
    starts, ends = (
        [s.choice(ENDLESS) if s.random() < 0.3 else s.randint(-n - 2, n + 2) for n in extents]
        for _ in range(2)
    )
    steps = s.maybe([s.choice([-3, -2, -1, 1, 2, 3, *ENDLESS[:2]]) for _ in extents], 10)
    if s.opset >= 10 and s.random() < 0.2:
        starts, ends, given, steps = (
            each and np.clip(each, -(2**31), 2**31 - 1).astype(np.int32)
            for each in (starts, ends, given, steps)
        )
    return s.moved(10, "Slice", starts=starts, ends=ends, axes=given, steps=steps)


@step
def padding(s: Step) -> str:
    axes = s.maybe(s.axes(), 18)
    pads = s.numbers(2 * len(axes or s.shape), -1, 3)
    return s.moved(11, "Pad", pads=pads, constant_value=None, axes=axes)


@step
def centre_crop(s: Step) -> str:
    axes = s.maybe(s.axes())
    return s.add("CenterCropPad", s.x, s.numbers(len(axes or s.shape), 1, 12), axes=axes)


@step
def split(s: Step) -> str:
    axis, count = s.axis(), s.randint(1, 4)
    cuts = [0, *sorted(s.numbers(count - 1, 0, s.shape[axis])), s.shape[axis]]
    if parts := s.maybe([b - a for a, b in zip(cuts, cuts[1:])]):
        made = s.moved(13, "Split", count, split=parts)
    else:
        made = s.add("Split", s.x, outputs=count, num_outputs=count if s.opset >= 18 else None)
    s.nodes[-1].attribute.append(helper.make_attribute("axis", axis))
    return made


@step
def counting(s: Step) -> str:
    unit, kind = s.choice([(1, np.int64), (1, np.int32), (0.1, np.float32), (1 / 3, np.float32)])
    start, delta = s.randint(-30, 30), s.choice([-3, -1, 1, 2, 7])
    limit = start + delta * s.randint(-1, 40) + s.choice([0, 0, 1])
    bounds = [kind(number * unit) for number in (start, limit, delta)]
    if kind is np.float32 and s.coin():
        bounds = [s.add("Cast", bound, to=onnx.TensorProto.DOUBLE) for bound in bounds]
    return s.as_float(s.add("Range", *bounds))


@step
def computed_shape(s: Step) -> str:
    """Arithmetic on the input's shape, as exporters write it."""
    start, end = (s.maybe(s.randint(-5, 5), 15) for _ in range(2))
    value = s.add("Shape", s.x, start=start, end=end)
    for _ in range(s.randint(1, 3)):
        number = s.choice([-7, -3, -2, 2, 3, 5])
        operator = s.choice([*ON_INTEGERS, "Mod", "Floor", "Ceil", "Round", "Sqrt", "Reciprocal"])
        if operator == "Mod":
            value = s.add(operator, value, number, fmod=s.maybe(1))
        elif operator in ON_INTEGERS:
            value = s.add(operator, value, 2 if operator == "Pow" else number)
        else:
            real = s.add(s.choice(["Mul", "Div"]), s.as_float(value), s.randint(1, 30) / 10)
            real = s.add(operator, s.add("Abs", real) if operator == "Sqrt" else real)
            value = s.add("Cast", s.choice([real, s.add("Mul", real, 0.7)]), to=INT64)
    return s.add("ConstantOfShape", s.add("Mod", value, 11))


@step
def reshape(s: Step) -> str:
    kept = s.randint(0, s.rank - 1)
    rest = s.choice([[-1], [-1, 1], [s.shape[-1], -1], [math.prod(s.shape[kept:])]])
    return s.add("Reshape", s.x, [s.choice([0, extent]) for extent in s.shape[:kept]] + rest)


@step
def new_or_fewer_axes(s: Step) -> str:
    if s.coin():
        return s.moved(13, "Unsqueeze", axes=s.sample(range(s.rank + 2), 2))
    ones = [axis for axis in s.axes() if s.shape[axis] == 1]
    return s.moved(13, "Squeeze", axes=ones or None)


@step
def reordering(s: Step) -> str:
    operator = s.choice(["Transpose", "Flatten", "DepthToSpace", "SpaceToDepth"])
    if operator == "Transpose":
        return s.add(operator, s.x, perm=s.maybe(s.sample(range(s.rank), s.rank)))
    if operator == "Flatten":
        return s.add(operator, s.x, axis=s.choice([s.axis(), s.rank]))
    return s.add(operator, s.x, blocksize=s.randint(1, 2))


@step
def repetition(s: Step) -> str:
    operator = s.choice(["Tile", "Expand", "Concat"])
    if operator == "Concat":
        return s.add(operator, s.x, s.x, axis=s.axis())
    if operator == "Tile":
        return s.add(operator, s.x, s.numbers(s.rank, 1, 2))
    wanted = [2, *(s.choice([1, extent if extent > 1 else 3]) for extent in s.shape)]
    return s.add(operator, s.x, wanted[s.randint(0, s.rank) :])


@step
def reduction(s: Step) -> str:
    operator, keepdims = s.choice(["ReduceSum", "ReduceMean", "ArgMax"]), s.maybe(0)
    if operator == "ArgMax":
        return s.as_float(s.add(operator, s.x, axis=s.axis(), keepdims=keepdims))
    if s.opset < (13 if operator == "ReduceSum" else 18):
        return s.add(operator, s.x, axes=s.maybe(s.axes()), keepdims=keepdims)
    axes = s.choice([s.axes(), None, np.zeros(0, np.int64)])
    return s.add(operator, s.x, axes, keepdims=keepdims, noop_with_empty_axes=s.maybe(1))


@step
def selection(s: Step) -> str:
    axis, operator = s.axis(), s.choice(["Gather", "TopK", "OneHot"])
    if operator == "Gather":
        indices = np.zeros(s.numbers(s.randint(0, 2), 1, 3), np.int64)
        return s.add(operator, s.x, indices, axis=axis)
    if operator == "OneHot":
        depth = s.choice([np.float32(3.7), np.int64(2), [4]])
        return s.add(operator, s.add("Cast", s.x, to=INT64), depth, [0.0, 1.0], axis=axis)
    count = s.randint(1, s.shape[axis])
    if s.opset < 10:
        return s.as_float(s.add(operator, s.x, outputs=2, axis=axis, k=count))
    return s.as_float(s.add(operator, s.x, [count], outputs=2, axis=axis))


@step
def product(s: Step) -> str:
    weights = np.zeros(s.choice([(s.shape[-1],), (s.shape[-1], 3), (2, 1, s.shape[-1], 3)]))
    if s.coin():
        return s.add("MatMul", s.x, weights)
    equation = s.choice(["...i,ij", "...i,ij->j...", "...i,i", "b...i,ia"])
    return s.add("Einsum", s.x, weights, equation=equation)


@step
def recurrence(s: Step) -> str:
    operator, gates = s.choice([("RNN", 1), ("GRU", 3), ("LSTM", 4)])
    direction, count = s.choice([("forward", 1), ("bidirectional", 2)])
    x = s.add("Reshape", s.x, [s.shape[0], -1, s.shape[-1]])
    weights = (np.zeros((count, 2 * gates, width)) for width in (s.shape[-1], 2))
    return s.add(operator, x, *weights, outputs=2, hidden_size=2, direction=direction)


@step
def spectrum(s: Step) -> str:
    signal, length = s.add("Reshape", s.x, [1, -1, 1]), s.randint(2, 16)
    onesided = s.choice([None, 0, 1])
    if math.prod(s.shape) > 300 or s.coin():
        return s.add("DFT", signal, length, onesided=onesided)
    window = s.maybe(s.add("HannWindow", length))
    return s.add("STFT", signal, s.randint(1, 7), window, length, onesided=onesided)


@step
def sampling(s: Step) -> str:
    size = s.numbers(2, 3, 9)
    if s.coin():
        return s.add("GridSample", s.x, np.zeros((s.shape[0], *size, 2)))
    return s.add("AffineGrid", np.zeros((1, 2, 3)), [1, 1, *size])


@step
def columns_to_image(s: Step) -> str:
    size, block = s.numbers(2, 4, 9), s.numbers(2, 1, 3)
    places = math.prod(extent - width + 1 for extent, width in zip(size, block))
    return s.add("Col2Im", np.zeros((1, 2 * math.prod(block), places)), size, block)


@step
def sequence(s: Step) -> str:
    axis = s.axis()
    extent = s.shape[axis]
    lengths = s.choice([None, 1, extent, [extent], [extent // 2] * 2])
    parts = s.add("SplitToSequence", s.x, lengths, axis=axis, keepdims=s.maybe(0))
    return s.add("SequenceAt", parts, s.choice([0, -1]))


@step
def nested(s: Step) -> str:
    """Another step, inside a function, a branch or a loop."""
    outer, s.nodes = s.nodes, []
    result = s.choice(STEPS)(s)
    inner, s.nodes = s.nodes, outer
    outputs = [helper.make_tensor_value_info(result, FLOAT, None)]
    kind = s.choice(["function", "If", "Loop", "Scan"])
    if kind == "function":
        imports = opset_imports(s.opset)
        s.functions.append(helper.make_function("mine", result, [s.x], [result], inner, imports))
        return s.add(result, s.x, domain="mine")
    if kind == "If":
        same = helper.make_node("Identity", [s.x], [s.name()])
        other = [helper.make_tensor_value_info(same.output[0], FLOAT, None)]
        return s.add(
            "If",
            s.add("Greater", s.as_float(s.add("Size", s.x)), s.choice([0.0, 0.0, 1e9])),
            then_branch=helper.make_graph(inner, "then", [], outputs),
            else_branch=helper.make_graph([same], "else", [], other),
        )
    turns = s.randint(1, 3)
    if kind == "Scan":
        inputs = [helper.make_tensor_value_info(s.name(), FLOAT, None)]
        body = helper.make_graph(inner, "body", inputs, outputs)
        return s.add("Scan", np.zeros((turns, 2)), body=body, num_scan_inputs=1)
    inputs = [helper.make_tensor_value_info(s.name(), type_, []) for type_ in (INT64, BOOL)]
    goes_on = helper.make_node("Identity", [inputs[1].name], [s.name()])
    outputs.insert(0, helper.make_tensor_value_info(goes_on.output[0], BOOL, []))
    body = helper.make_graph([*inner, goes_on], "body", inputs, outputs)
    return s.add("Loop", turns, True, body=body)


def opset_imports(opset: int) -> list[onnx.OperatorSetIdProto]:
    return [helper.make_opsetid(*pair) for pair in [("", opset), (MICROSOFT, 1), ("mine", 1)]]
