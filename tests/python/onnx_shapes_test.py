"""The shapes of a model's cases: --dim, computed shapes, functions and subgraphs."""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx
from onnx import helper

from lwstune.onnx.errors import InputError
from onnx_support import ModelTest, declared, graph, model, node, numbers, output_of

BOOL, INT64 = onnx.TensorProto.BOOL, onnx.TensorProto.INT64
TRANSPOSE = node("Transpose", "a", "y")


def transposing(*shape: Any) -> onnx.ModelProto:
    return model([node("Transpose", "x", "y")], shape)


class DimensionsTest(ModelTest):
    def test_as_people_type_them(self) -> None:
        made = transposing("batch", "past + 1", 3)
        for dims in [
            ["batch=2", "past + 1=5"],
            [" batch = 2 ", "past + 1=005", "batch=2"],
            ["batch=2,past + 1=5"],
            ["batch=2, x:1=5"],
            ["batch=2 past + 1=5"],
        ]:
            self.assertEqual(self.shapes(made, *dims), ["2x5x3"])
        self.assertEqual(self.shapes(transposing("max(1,n)", 3), "max(1,n)=4"), ["4x3"])

    def test_each_missing_one_is_named(self) -> None:
        with self.assertRaises(InputError) as caught:
            self.cases(transposing("batch", "past + 1", None, "?", -1, "given"), "given=1")
        options = "--dim batch=N --dim 'past + 1=N' --dim x:2=N --dim x:3=N --dim x:4=N"
        self.assertTrue(str(caught.exception).endswith(f"add {options}"), caught.exception)

    def test_a_bad_one_is_refused(self) -> None:
        for dims, message in [
            (["batch"], "'batch' is not NAME=N"),
            (["batch:2"], "is not NAME=N"),
            (["batch=-1"], "'-1' is not a whole number"),
            (["batch=1,024"], "'1,024' is not a whole number"),
            (["batch=" + "9" * 30], "up to 2"),
            (["batch=0"], "with 'batch' at 0, the model's inputs are empty"),
            (["batch=1", "batch=2"], "both 1 and 2"),
            (["Batch=1"], "no symbolic dimension 'Batch'; its inputs have 'batch'"),
            (["batch=1", "x:1=4"], "no symbolic dimension 'x:1'"),
        ]:
            with self.assertRaisesRegex(InputError, message):
                self.cases(transposing("batch", 3), *dims)

    def test_one_input_may_be_empty(self) -> None:
        made = model([node("Concat", "past x", "a", axis=0), TRANSPOSE], [2, 3])
        made.graph.input.append(declared("past", ["past", 3]))
        self.assertEqual(self.shapes(made, "past=0"), ["2x3"])

    def test_a_size_that_the_model_cannot_take_gives_no_case(self) -> None:
        made = model([node("Reshape", "x to", "a"), TRANSPOSE], ["n", 6], to=[1, 2, 3])
        self.assertEqual(self.shapes(made, "n=1"), ["1x2x3"])
        self.assertEqual(self.shapes(made, "n=2"), [])
        self.assertIn("Reshape 'a' cannot make [1, 2, 3] of [2, 6]", self.said)

    def test_a_node_that_cannot_run_is_named_though_no_case_follows_it(self) -> None:
        made = model(
            [node("Transpose", "x", "a"), node("MatMul", "a w", "y")], ["n", 6], w=numbers(4, 2)
        )
        self.assertEqual(self.shapes(made, "n=5"), ["5x6"])
        self.assertIn("Left out: MatMul 'y' does not take its inputs", self.said)


class ComputedShapesTest(ModelTest):
    def test_heads_split_as_exporters_write_it(self) -> None:
        for opset in (11, 13, 19):
            unsqueeze = [
                node("Unsqueeze", name, f"{name}1", axes=[0])
                if opset < 13
                else node("Unsqueeze", f"{name} zeros", f"{name}1")
                for name in ("batch", "size")
            ]
            nodes = [
                node("Shape", "x", "shape"),
                node("Constant", "", "first", value=onnx.numpy_helper.from_array(np.array(0))),
                node("Gather", "shape first", "batch"),
                node("Gather", "shape last", "width"),
                node("Div", "width three", "quotient"),
                node("Cast", "quotient", "size", to=INT64),
                *unsqueeze,
                node("Concat", "batch1 rest size1", "to", axis=0),
                node("Reshape", "x to", "a"),
                node("Transpose", "a", "y", perm=[0, 2, 1, 3]),
            ]
            made = model(nodes, ["b", "s", 12], opset, last=-1, three=3, zeros=[0], rest=[-1, 3])
            (case,) = self.cases(made, "b=2", "s=7")
            self.assertEqual(case["shape"], "2x7x3x4")
            x = numbers(2, 7, 12)
            self.assert_equal_elements(self.apply(case, x), output_of(made, x))

    def test_a_mask_expanded_through_where(self) -> None:
        nodes = [
            node("Shape", "x", "width", start=-1),
            node("Concat", "unset width width", "wanted", axis=0),
            node("Equal", "wanted unset", "is_unset"),
            node("Where", "is_unset one wanted", "to"),
            node("Expand", "x to", "a"),
            TRANSPOSE,
        ]
        self.assertEqual(
            self.shapes(model(nodes, [2, 1, "s"], unset=[-1], one=[1]), "s=5"), ["2x5x5"]
        )

    def test_a_range_up_to_a_list_of_one(self) -> None:
        nodes = [node("Shape", "x", "length"), node("Range", "zero length one", "a"), TRANSPOSE]
        self.assertEqual(self.shapes(model(nodes, [2000], zero=0, one=1)), ["2000"])

    def test_a_shape_that_depends_on_data_or_chance_is_left_out(self) -> None:
        made = model([node("NonZero", "x", "a"), TRANSPOSE], [2, 3])
        self.assertEqual(self.shapes(made), [])
        self.assertIn("the shape that NonZero 'a' makes depends on data", self.said)
        nodes = [
            node("RandomUniform", "", "drawn", shape=[2], low=1.0, high=9.0),
            node("Cast", "drawn", "to", to=INT64),
            node("ConstantOfShape", "to", "a"),
            TRANSPOSE,
        ]
        self.assertEqual(self.shapes(model(nodes, [1])), [])

    def test_an_unknown_operator_needs_a_declared_shape(self) -> None:
        made = model([node("Transpose", "x", "a", domain="mine"), TRANSPOSE], ["n", 3])
        self.assertEqual(self.shapes(made, "n=2"), [])
        self.assertIn("mine.Transpose 'a' is not an operator that onnx knows", self.said)
        made.graph.value_info.append(declared("a", ["n", "frames"]))
        self.assertEqual(self.shapes(made, "n=2", "frames=9"), ["2x9"])

    def test_declared_shapes_that_are_out_of_date_are_not_used(self) -> None:
        nodes = [node("Transpose", "x", "t"), node("Mine", "t", "a", domain="mine"), TRANSPOSE]
        resized = model(nodes, [8, 3])
        resized.graph.value_info.extend([declared("t", [3, 1]), declared("a", [3, 1])])
        self.assertEqual(self.shapes(resized), ["8x3"])
        made_symbolic = model(nodes, ["n", 3])
        made_symbolic.graph.value_info.append(declared("a", [3, 1]))
        self.assertEqual(self.shapes(made_symbolic, "n=8"), ["8x3"])

    def test_the_operators_that_onnx_runtime_quantises_to(self) -> None:
        theirs: dict[str, Any] = {"domain": "com.microsoft"}
        nodes = [
            node("QLinearAdd", "x s z wide s z s z", "sum", **theirs),
            node("QLinearConcat", "s z sum s z sum s z", "both", axis=1, **theirs),
            node("Transpose", "both", "t"),
            node("QLinearGlobalAveragePool", "both s z s z", "a", channels_last=0, **theirs),
            TRANSPOSE,
        ]
        x, wide = numbers(1, 3, 4, 1, dtype=np.uint8), numbers(5, dtype=np.uint8)
        cases = self.cases(model(nodes, x, s=np.float32(1), z=np.uint8(0), wide=wide))
        self.assertEqual(
            [(case["shape"], case["dtype"]) for case in cases],
            [("1x6x4x5", "u8"), ("1x6x1x1", "u8")],
        )


class RuntimeShapesTest(ModelTest):
    """onnx infers another shape, or none, for each of these. The values are ONNX Runtime's."""

    def shape_after(
        self, step: onnx.NodeProto, x: list[int], opset: int, **constants: Any
    ) -> str | None:
        return next(iter(self.shapes(model([step, TRANSPOSE], x, opset, **constants))), None)

    def test_no_window_of_a_pool_starts_in_the_padding(self) -> None:
        window = {"ceil_mode": 1, "kernel_shape": [2, 2], "strides": [2, 2], "pads": [1] * 4}
        for operator, opset in [("MaxPool", 10), ("MaxPool", 17), ("AveragePool", 19)]:
            pool = node(operator, "x", "a", **window)
            self.assertEqual(self.shape_after(pool, [1, 8, 13, 13], opset), "1x8x7x7")

    def test_a_scale_is_applied_in_single_precision(self) -> None:
        scales = np.array([1, 1, 0.7, 0.7], np.float32)
        for inputs, opset in [("x s", 10), ("x - s", 13), ("x - s", 19)]:
            resize = node("Resize", inputs, "a")
            shape = self.shape_after(resize, [1, 3, 100, 200], opset, s=scales)
            self.assertEqual(shape, "1x3x70x140")

    def test_the_other_axes_are_right_where_one_depends_on_data(self) -> None:
        nodes = [
            node("Compress", "x x", "some", axis=0),
            node("Resize", "some - s", "resized"),
            node("ReduceMax", "resized", "a", axes=[0]),
            TRANSPOSE,
        ]
        made = model(nodes, [4, 100], 13, s=np.array([1, 0.7], np.float32))
        self.assertEqual(self.shapes(made), ["1x70"])

    def test_what_cannot_run_is_named(self) -> None:
        for step, opset, constants in [
            (node("Resize", "x - s", "a"), 13, {"s": np.array([1, 1, np.nan], np.float32)}),
            (node("Resize", "x - s", "a"), 13, {"s": np.array([1, 1, 3e38], np.float32)}),
            (node("Resize", "x - s", "a"), 13, {"s": np.array([1, 1, -1], np.float32)}),
            (node("Slice", "x", "a", starts=[0], ends=[1], axes=[7]), 9, {}),
            (node("Range", "n n n", "a"), 13, {"n": np.float32(0)}),
            (node("MaxPool", "x", "a", kernel_shape=[9]), 13, {}),
        ]:
            self.assertIsNone(self.shape_after(step, [1, 2, 3], opset, **constants))
            self.assertIn(f"Left out: {step.op_type} 'a' ", self.said)


class NestingTest(ModelTest):
    def function(self, name: str, nodes: list[onnx.NodeProto]) -> onnx.FunctionProto:
        imports = [helper.make_opsetid("", 19), helper.make_opsetid("mine", 1)]
        return helper.make_function("mine", name, ["p", "optional"], ["q"], nodes, imports)

    def test_each_call_of_a_function_has_its_own_shapes_and_attributes(self) -> None:
        inner = node("Transpose", "clipped", "q")
        inner.attribute.add(name="perm", ref_attr_name="order", type=onnx.AttributeProto.INTS)
        turn = self.function("Turn", [node("Clip", "p optional", "clipped"), inner])
        turn.attribute_proto.append(helper.make_attribute("order", [0, 2, 1]))
        calls = [
            node("Turn", "x", "a", domain="mine", order=[1, 2, 0]),
            node("Wrap", "a", "y", domain="mine"),
        ]
        made = model(calls, [2, 3, 4])
        made.functions.extend(
            [turn, self.function("Wrap", [node("Turn", "p", "q", domain="mine")])]
        )
        self.assertEqual(
            [(case["shape"], case["order"]) for case in self.cases(made)],
            [("2x3x4", "1,2,0"), ("3x4x2", "0,2,1")],
        )

    def test_a_function_that_calls_itself_is_refused(self) -> None:
        made = model([node("Again", "x", "y", domain="mine")], [2])
        made.functions.append(self.function("Again", [node("Again", "p", "q", domain="mine")]))
        with self.assertRaisesRegex(InputError, "nested over 64 deep"):
            self.cases(made)

    def test_a_branch_counts_unless_it_cannot_be_taken(self) -> None:
        def orders(condition: onnx.NodeProto) -> list[tuple[str, str]]:
            branches: dict[str, Any] = {
                name: graph([node("Transpose", "x", "out", perm=perm)], [], "out")
                for name, perm in [("then_branch", [0, 2, 1]), ("else_branch", [1, 0, 2])]
            }
            nodes = [
                node("Size", "x", "size"),
                condition,
                node("If", "c", "a", **branches),
                TRANSPOSE,
            ]
            cases = self.cases(model(nodes, [2, 3, 4], limit=30))
            return sorted((case["shape"], case["order"]) for case in cases)

        taken, other = ("2x3x4", "0,2,1"), ("2x3x4", "1,0,2")
        self.assertEqual(orders(node("Less", "size limit", "c")), [taken, ("2x4x3", "2,1,0")])
        self.assertEqual(orders(node("IsNaN", "x", "c")), [taken, other])
        self.assertIn("the shape that If 'a' makes depends on data", self.said)

    def test_a_loop_gives_only_shapes_that_hold_in_every_iteration(self) -> None:
        def shapes(step: onnx.NodeProto) -> list[str]:
            inputs = [declared("i", [], INT64), declared("go", [], BOOL), declared("state", None)]
            nodes = [node("Transpose", "state", "unused"), node("Transpose", "w", "wt"), step]
            loop = node("Loop", "count - x", "a", body=graph(nodes, inputs, "go next"))
            return self.shapes(model([loop, TRANSPOSE], [2, 3], count=3, w=numbers(4, 5)))

        self.assertEqual(shapes(node("Relu", "state", "next")), ["2x3", "4x5"])
        self.assertEqual(shapes(node("Concat", "state x", "next", axis=0)), ["4x5"])
        self.assertIn("may change with each iteration of Loop 'a'", self.said)

    def test_a_loop_stacks_its_outputs_unless_data_may_end_it(self) -> None:
        def shapes(condition: onnx.NodeProto) -> list[str]:
            inputs = [declared("i", [], INT64), declared("go", [], BOOL)]
            body = graph([condition, node("Relu", "x", "out")], inputs, "again out")
            loop = node("Loop", "count -", "a", body=body)
            return self.shapes(model([loop, TRANSPOSE], [2, 3], count=4, one=1))

        self.assertEqual(shapes(node("Identity", "go", "again")), ["4x2x3"])
        self.assertEqual(shapes(node("Less", "i one", "again")), [])

    def test_a_scan_sees_one_slice(self) -> None:
        body = graph([node("Transpose", "slice", "out")], [declared("slice", None)], "out")
        scan = node(
            "Scan",
            "x",
            "a",
            body=body,
            num_scan_inputs=1,
            scan_input_axes=[1],
            scan_output_axes=[-1],
        )
        self.assertEqual(self.shapes(model([scan, TRANSPOSE], [2, 3, 4])), ["2x4", "4x2x3"])
