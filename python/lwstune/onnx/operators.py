"""Asks the onnx package about one node: the types of its outputs, and their values if small.

onnx's inference of a whole model loses a shape that passes through a Div or a Where, or an old
version of Concat. So those small computations are run here, with its reference evaluator.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from .errors import LeftOut
from .graph import Node, Tensor
from .runtime_shapes import RUNTIME_SHAPES

MAX_VALUE_ELEMENTS = 1024

# ONNX Runtime's quantiser and optimiser leave operators that onnx does not know. Each of these
# has the output shape of a standard one, given some of its inputs, and the first one's type.
FIRST = slice(1)
STANDARD_FORMS = {
    f"com.microsoft.{name}": form
    for name, form in {
        "BiasGelu": ("Identity", FIRST),
        "DynamicQuantizeLSTM": ("LSTM", FIRST),
        "FastGelu": ("Identity", FIRST),
        "FusedConv": ("Conv", slice(2)),
        "FusedGemm": ("Gemm", slice(3)),
        "Gelu": ("Identity", FIRST),
        "QGemm": ("Gemm", slice(0, 4, 3)),
        "QLinearAdd": ("Add", slice(0, 4, 3)),
        "QLinearAveragePool": ("AveragePool", FIRST),
        "QLinearConcat": ("Concat", slice(2, None, 3)),
        "QLinearGlobalAveragePool": ("GlobalAveragePool", FIRST),
        "QLinearLeakyRelu": ("Identity", FIRST),
        "QLinearMul": ("Mul", slice(0, 4, 3)),
        "QLinearSigmoid": ("Identity", FIRST),
        "QLinearSoftmax": ("Identity", FIRST),
        "QuickGelu": ("Identity", FIRST),
        "SkipLayerNormalization": ("Identity", FIRST),
    }.items()
}


class Misfit(LeftOut):
    """A node's inputs or attributes are not what its operator takes."""


def is_random(node: Node) -> bool:
    return node.kind.startswith(("Random", "Bernoulli", "Dropout", "Multinomial"))


def is_small(tensor: Tensor) -> bool:
    shape = tensor.shape
    return shape is not None and math.prod(shape) <= MAX_VALUE_ELEMENTS


def infer_types(node: Node, versions: dict[str, int]) -> list[onnx.TypeProto]:
    """Returns a type for each output; it is empty where nothing is known.

    The message of a LeftOut from here follows the node's name.
    """
    if not node.proto.output:
        return []
    # Some versions of onnx would divide by it.
    if min(node.integers("strides", []), default=1) < 1:
        raise Misfit("has a stride below 1")
    if node.kind in STANDARD_FORMS and not node.attribute("channels_last"):
        return with_runtime_shapes(node, infer_as_standard(node))
    domain = "" if node.proto.domain == "ai.onnx" else node.proto.domain
    try:
        schema = onnx.defs.get_schema(node.proto.op_type, versions[domain], domain)
    except (KeyError, TypeError, onnx.defs.SchemaError):
        raise LeftOut("is not an operator that onnx knows") from None
    inputs = node.inputs
    if node.kind == "SplitToSequence" and (split := node.optional_input(1)) and split.shape == ():
        # Unlike the standard, ONNX Runtime heeds 'keepdims' when one length is given.
        inputs = inputs if node.integer("keepdims", 1) else inputs[:1]
    proto = renamed(node.proto, inputs)
    # In some versions of onnx, inference assumes another default than the schema's, as for STFT.
    given = {attribute.name for attribute in proto.attribute}
    defaults = (a.default_value for name, a in schema.attributes.items() if name not in given)
    proto.attribute.extend(default for default in defaults if default.type)
    types = infer(node, proto, inputs, versions)
    if node.kind == "Reshape":
        before, after = node.input(0).shape, Tensor(types[0]).shape
        if before is not None and after is not None and math.prod(before) != math.prod(after):
            raise Misfit(f"cannot make {list(after)} of {list(before)}")
    return with_runtime_shapes(node, types)


def with_runtime_shapes(node: Node, types: list[onnx.TypeProto]) -> list[onnx.TypeProto]:
    if node.kind not in RUNTIME_SHAPES or (given := node.input(0).extents) is None:
        return types
    try:
        with np.errstate(over="raise"):
            extents = RUNTIME_SHAPES[node.kind](node, given)
        if extents is None:
            return types
        if any(extent is not None and extent < 0 for extent in extents):
            raise Misfit(f"would make the shape {extents}")
        return [helper.make_tensor_type_proto(t.tensor_type.elem_type, extents) for t in types]
    except (ArithmeticError, IndexError, TypeError, ValueError) as error:
        # onnx lets through a step of 0, a scale of NaN, or an axis that is not there.
        raise Misfit(f"does not take its inputs ({error})") from None


def infer_as_standard(node: Node) -> list[onnx.TypeProto]:
    operator, chosen = STANDARD_FORMS[node.kind]
    inputs = node.inputs[chosen]
    proto = renamed(node.proto, inputs)
    proto.op_type, proto.domain = operator, ""
    if operator == "Identity":
        del proto.output[1:]
    types = infer(node, proto, inputs, {"": 17})
    if node.kind == "com.microsoft.QGemm":
        zero_point = node.optional_input(8)
        output_type = zero_point.element_type if zero_point else onnx.TensorProto.FLOAT
        types[0].tensor_type.elem_type = output_type
    return types + [onnx.TypeProto() for _ in node.proto.output[len(types) :]]


def renamed(proto: onnx.NodeProto, inputs: Sequence[Tensor | None]) -> onnx.NodeProto:
    """Returns the node with inputs i0, i1... and outputs o0, o1..."""
    copy = helper.make_node(
        proto.op_type,
        [f"i{index}" if tensor else "" for index, tensor in enumerate(inputs)],
        [f"o{index}" if name else "" for index, name in enumerate(proto.output)],
        domain="" if proto.domain == "ai.onnx" else proto.domain,
    )
    copy.attribute.extend(proto.attribute)
    return copy


def infer(
    node: Node, proto: onnx.NodeProto, inputs: Sequence[Tensor | None], versions: dict[str, int]
) -> list[onnx.TypeProto]:
    model = onnx.ModelProto(ir_version=onnx.IR_VERSION)
    model.opset_import.extend(helper.make_opsetid(*version) for version in versions.items())
    model.graph.node.append(proto)
    for index, tensor in enumerate(inputs):
        if tensor is not None and tensor.value is not None:
            # Exporters give Range a list of one for a scalar, and runtimes take it.
            value = tensor.value.squeeze() if node.kind == "Range" else tensor.value
            model.graph.initializer.append(numpy_helper.from_array(value, f"i{index}"))
        elif tensor is not None:
            model.graph.input.add(name=f"i{index}", type=tensor.type)
    try:
        model = onnx.shape_inference.infer_shapes(model, strict_mode=True)
    except (onnx.shape_inference.InferenceError, RuntimeError, ValueError) as error:
        cause = str(error).strip().splitlines()[0].rpartition("Error] ")[2]
        raise Misfit(f"does not take its inputs ({cause})") from None
    inferred = {info.name: info.type for info in model.graph.value_info}
    types = [inferred.get(name, onnx.TypeProto()) for name in proto.output]
    for type_ in types:
        # The names that onnx makes up mean nothing outside this node.
        for dimension in type_.tensor_type.shape.dim:
            dimension.ClearField("dim_param")
    return types


def evaluate(node: Node, versions: dict[str, int]) -> list[NDArray[Any]]:
    """Returns the values of the node's outputs, or none where they are large or not known."""
    inputs = [tensor for tensor in node.inputs if tensor is not None]
    if node.kind in ("Shape", "Size") and (shape := node.input(0).shape) is not None:
        extents = shape[node.integer("start", 0) : node.integer("end", len(shape))]
        value = np.array(extents, np.int64)
        return [value if node.kind == "Shape" else np.asarray(value.prod())]
    if (
        is_random(node)
        or not all(is_small(tensor) for tensor in node.outputs)
        or any(tensor.value is None for tensor in inputs)
    ):
        return []
    feeds = {f"i{index}": tensor.value for index, tensor in enumerate(node.inputs) if tensor}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            graph = onnx.GraphProto(node=[renamed(node.proto, node.inputs)])
            names = list(graph.node[0].output)
            values = ReferenceEvaluator(graph, opsets=versions).run(names, feeds)
            return [
                np.asarray(value)
                .astype(helper.tensor_dtype_to_np_dtype(tensor.element_type))
                .reshape(tensor.known_shape())
                for value, tensor in zip(values, node.outputs)
            ]
    except Exception:  # Its operators raise whatever numpy does, and some are not implemented.
        return []
