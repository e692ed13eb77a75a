"""Walks a model's graph, functions and subgraphs, and works out each tensor's shape."""

from __future__ import annotations

import math
from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .errors import InputError, LeftOut
from .graph import Node, Tensor
from .operators import Misfit, evaluate, infer_types, is_random, is_small

MAX_NODES = 200_000
MAX_NESTING = 64
# An external tensor this small is taken for a shape, a scale or a zero point, and is read.
MAX_EXTERNAL_ELEMENTS = 16


def infer_nodes(model: onnx.ModelProto, folder: Path) -> list[Node]:
    """Returns each node that may run, once for each call of its function.

    The model's inputs have fixed shapes, and `folder` is where its external data would be.
    """
    inputs = [Tensor(info.type) for info in model.graph.input]
    for info, tensor in zip(model.graph.input, inputs):
        if tensor.shape is None:
            tensor.doubt = f"the input {info.name!r} has no declared shape"
    walk = Walk(model, folder)
    walk.graph(model.graph, inputs, Scope(versions_of(model.opset_import) or {"": 1}))
    for node in walk.nodes:
        for tensor in filter(None, node.inputs):
            tensor.consumers.append(node)
    return walk.nodes


def versions_of(imports: Sequence[onnx.OperatorSetIdProto]) -> dict[str, int]:
    # Protobuf gives a name that is not UTF-8 as bytes.
    return {"" if i.domain == "ai.onnx" else str(i.domain): i.version for i in imports}


@dataclass
class Scope:
    """What the names in a graph, or in a function's body, stand for."""

    # The operator set's version in each domain.
    versions: dict[str, int]
    # An optional input that the caller left out is None.
    tensors: ChainMap[str, Tensor | None] = field(default_factory=ChainMap)
    attributes: dict[str, onnx.AttributeProto] = field(default_factory=dict)
    depth: int = 0

    def input(self, name: str) -> Tensor | None:
        return self.tensors.get(name, self.tensor(name)) if name else None

    def tensor(self, name: str) -> Tensor:
        return self.tensors.get(name) or Tensor(doubt=f"no earlier node makes {name!r}")

    def resolved(self, proto: onnx.NodeProto) -> onnx.NodeProto:
        """Returns the node with the caller's values for the attributes that refer to them."""
        if not any(attribute.ref_attr_name for attribute in proto.attribute):
            return proto
        copy = onnx.NodeProto()
        copy.CopyFrom(proto)
        del copy.attribute[:]
        for attribute in proto.attribute:
            reference = attribute.ref_attr_name
            if given := self.attributes.get(reference) if reference else attribute:
                copy.attribute.append(given)
                copy.attribute[-1].name = attribute.name
        return copy


class Walk:
    def __init__(self, model: onnx.ModelProto, folder: Path) -> None:
        self.folder = folder
        self.functions = {(f.domain, f.name, f.overload): f for f in model.functions}
        self.nodes: list[Node] = []
        self.visits = 0
        # Declared shapes fill in what inference cannot, until there is a sign that they are wrong.
        self.trusts_declarations = True

    def graph(self, graph: onnx.GraphProto, inputs: list[Tensor], outer: Scope) -> list[Tensor]:
        scope = replace(outer, tensors=outer.tensors.new_child(), depth=outer.depth + 1)
        for info in graph.input:
            scope.tensors[info.name] = Tensor(doubt=f"{info.name!r} is an input of a subgraph")
        scope.tensors.update(zip((info.name for info in graph.input), inputs))
        for stored in graph.initializer:
            scope.tensors[stored.name] = self.constant(stored, stored.name)
        for sparse in graph.sparse_initializer:
            type_ = helper.make_tensor_type_proto(sparse.values.data_type, list(sparse.dims))
            scope.tensors[sparse.values.name] = Tensor(type_, is_constant=True)
        self.body(graph.node, scope, [*graph.value_info, *graph.output])
        return [scope.tensor(info.name) for info in graph.output]

    def constant(self, stored: onnx.TensorProto, name: str) -> Tensor:
        type_ = helper.make_tensor_type_proto(stored.data_type, list(stored.dims))
        tensor = Tensor(type_, is_constant=True)
        is_external = stored.data_location == onnx.TensorProto.EXTERNAL
        if not is_small(tensor) or is_external and math.prod(stored.dims) > MAX_EXTERNAL_ELEMENTS:
            return tensor
        try:
            tensor.value = numpy_helper.to_array(stored, str(self.folder))
        except (
            KeyError,
            OSError,
            RuntimeError,
            TypeError,
            ValueError,
            onnx.checker.ValidationError,
        ):
            # A bias that is absent says nothing of why a shape is unknown.
            if stored.data_type == onnx.TensorProto.INT64:
                tensor.doubt = f"the data of {name!r} cannot be read"
        return tensor

    def body(
        self, protos: Sequence[onnx.NodeProto], scope: Scope, infos: Sequence[onnx.ValueInfoProto]
    ) -> None:
        if scope.depth > MAX_NESTING:
            raise InputError(f"its functions and subgraphs are nested over {MAX_NESTING} deep")
        declared = {info.name: info.type for info in infos}
        for proto in protos:
            self.visits += 1
            if self.visits > MAX_NODES:
                raise InputError(f"it has over {MAX_NODES:,} nodes, with those of its functions")
            node = Node(scope.resolved(proto), [scope.input(name) for name in proto.input])
            if function := self.functions.get((proto.domain, proto.op_type, proto.overload)):
                outputs = self.call(function, node, scope)
            else:
                outputs = self.outputs_of(node, scope)
                self.nodes.append(node)
            for name, tensor in zip(proto.output, outputs):
                if name in declared:
                    self.consult(declared[name], tensor)
                scope.tensors[name] = tensor

    def consult(self, declared: onnx.TypeProto, tensor: Tensor) -> None:
        stated = Tensor(declared).shape
        if stated is not None and tensor.shape is not None:
            self.trusts_declarations &= stated == tensor.shape
        elif stated is not None and self.trusts_declarations:
            tensor.type, tensor.doubt = declared, ""

    def call(self, function: onnx.FunctionProto, node: Node, outer: Scope) -> list[Tensor]:
        scope = Scope(
            {**outer.versions, **versions_of(function.opset_import)},
            ChainMap({name: node.optional_input(i) for i, name in enumerate(function.input)}),
            {given.name: given for given in (*function.attribute_proto, *node.proto.attribute)},
            outer.depth + 1,
        )
        self.body(function.node, scope, [])
        return [scope.tensor(name) for name in function.output]

    def outputs_of(self, node: Node, scope: Scope) -> list[Tensor]:
        subgraphs = {a.name: a.g for a in node.proto.attribute if a.HasField("g")}
        stored = node.attribute("value")
        inherited = next((t.doubt for t in node.inputs if t is not None and t.doubt), "")
        known: list[Tensor] = []
        doubt = inherited or f"the shape that {node} makes depends on data"
        try:
            if node.kind == "Constant" and isinstance(stored, onnx.TensorProto):
                known = [self.constant(stored, node.name)]
            elif node.kind == "If" and len(subgraphs) == 2:
                known = self.branches(node, subgraphs, scope)
            elif node.kind == "Loop" and "body" in subgraphs:
                known = self.loop(node, subgraphs["body"], scope)
            elif node.kind == "Scan" and "body" in subgraphs and scope.versions.get("", 0) > 8:
                known = self.scan(node, subgraphs["body"], scope)
            else:
                for subgraph in subgraphs.values():
                    self.graph(subgraph, [], scope)
                known = plain_outputs(node, scope.versions, inherited)
        except LeftOut as error:
            doubt = inherited or f"{node} {error}"
            if isinstance(error, Misfit):
                node.misfit = "" if inherited else str(error)
                self.trusts_declarations = False
        node.outputs = [*known, *(Tensor() for _ in node.proto.output[len(known) :])]
        for tensor in node.outputs:
            if tensor.shape is None and not tensor.doubt:
                tensor.doubt = doubt
        return node.outputs

    def branches(
        self, node: Node, subgraphs: dict[str, onnx.GraphProto], scope: Scope
    ) -> list[Tensor]:
        if (condition := only_element(node.input(0))) is not None:
            taken = subgraphs.get("then_branch" if condition else "else_branch")
            return self.graph(taken, [], scope) if taken else []
        one, other = (self.graph(branch, [], scope) for branch in subgraphs.values())
        return [Tensor(a.type) if is_alike(a, b) else Tensor() for a, b in zip(one, other)]

    def loop(self, node: Node, body: onnx.GraphProto, scope: Scope) -> list[Tensor]:
        counter = Tensor(helper.make_tensor_type_proto(onnx.TensorProto.INT64, []))
        # The body runs only while its condition holds.
        holds = Tensor(helper.make_tensor_type_proto(onnx.TensorProto.BOOL, []), np.array(True))
        state = [node.input(index) for index in range(2, len(node.inputs))]
        goes_on, state, rest = self.iterate(node, body, scope, [counter, holds], state, [])
        count = only_element(node.optional_input(0))
        conditions = [node.optional_input(1) or holds, *goes_on]
        if not isinstance(count, int) or count < 1 or not all(map(only_element, conditions)):
            return state
        return state + [stacked(tensor, 0, count) for tensor in rest]

    def scan(self, node: Node, body: onnx.GraphProto, scope: Scope) -> list[Tensor]:
        inputs = [node.input(index) for index in range(len(node.inputs))]
        carried = len(inputs) - node.integer("num_scan_inputs", 0)
        axes = node.integers("scan_input_axes", [0] * len(inputs))
        slices, length = [], None
        for tensor, axis in zip(inputs[carried:], axes):
            shape = list(tensor.known_shape())
            if not -len(shape) <= axis < len(shape):
                raise Misfit(f"has no axis {axis} to scan")
            length = shape.pop(axis)
            slices.append(Tensor(helper.make_tensor_type_proto(tensor.element_type, shape)))
        _, state, rest = self.iterate(node, body, scope, [], inputs[:carried], slices)
        axes = node.integers("scan_output_axes", [0] * len(rest))
        return state + [stacked(tensor, axis, length) for tensor, axis in zip(rest, axes)]

    def iterate(
        self,
        node: Node,
        body: onnx.GraphProto,
        scope: Scope,
        before: list[Tensor],
        state: list[Tensor],
        after: list[Tensor],
    ) -> tuple[list[Tensor], list[Tensor], list[Tensor]]:
        """Walks a body with the shapes that hold in every iteration.

        `before` and `after` are its inputs around the state. Returns its outputs in three parts:
        a Loop's condition, the state, and the rest.
        """
        state = [Tensor(tensor.type, doubt=tensor.doubt) for tensor in state]
        first_node, first_state = len(self.nodes), 1 if before else 0
        while True:
            outputs = self.graph(body, before + state + after, scope)
            changing = [
                index
                for index, (old, new) in enumerate(zip(state, outputs[first_state:]))
                if old.type.ByteSize() and not is_alike(old, new)
            ]
            if not changing:
                return outputs[:first_state], state, outputs[first_state + len(state) :]
            del self.nodes[first_node:]
            self.trusts_declarations = False
            for index in changing:
                state[index] = Tensor(doubt=f"it may change with each iteration of {node}")


def only_element(tensor: Tensor | None) -> object:
    """None unless the tensor has one element, and that is known."""
    value = tensor.value if tensor else None
    return value.item() if value is not None and value.size == 1 else None


def stacked(tensor: Tensor, axis: int, length: int | None) -> Tensor:
    """What a body's output becomes over all of its iterations."""
    extents = tensor.extents
    if extents is None:
        return Tensor(doubt=tensor.doubt)
    extents.insert(axis % (len(extents) + 1), length)
    return Tensor(helper.make_tensor_type_proto(tensor.element_type, extents), doubt=tensor.doubt)


def is_alike(one: Tensor, other: Tensor) -> bool:
    return one.shape is not None and (one.shape, one.element_type) == (
        other.shape,
        other.element_type,
    )


def plain_outputs(node: Node, versions: dict[str, int], inherited_doubt: str) -> list[Tensor]:
    inputs = list(filter(None, node.inputs))
    if not all(tensor.type.ByteSize() for tensor in inputs):
        return []
    is_constant = not is_random(node) and all(tensor.is_constant for tensor in inputs)
    node.outputs = [
        Tensor(type_, is_constant=is_constant, producer=node)
        for type_ in infer_types(node, versions)
    ]
    for tensor, value in zip(node.outputs, evaluate(node, versions)):
        tensor.value, tensor.is_constant = value, True
    # A shape that is unknown as a value keeps its cause, for the Reshape that it may reach.
    if node.kind in ("Shape", "Size") or all(is_small(tensor) for tensor in inputs):
        for tensor in node.outputs:
            if tensor.value is None and is_small(tensor):
                tensor.doubt = inherited_doubt
    return node.outputs
