"""Each case, when lwstune runs it, does what its node does in onnx's reference evaluator."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import onnx

from lwstune.onnx.case import BYTES_OF_TYPE
from onnx_support import Array, Case, ModelTest, declared, model, node, numbers, output_of


class ConvolutionTest(ModelTest):
    def convolve(self, case: Case, x: Array, w: Array, groups: int = 1, zero: int = 0) -> Array:
        """Multiplies the case's rows by the filters: a matrix product for each group."""
        taps = math.prod(w.shape[1:])
        rows = self.apply(case, x).astype(np.int64).reshape(len(x), -1, groups, taps) - zero
        return np.asarray(np.einsum("npgk,gmk->ngmp", rows, w.reshape(groups, -1, taps)))

    def check(self, image: tuple[int, ...], filters: tuple[int, ...], **attributes: Any) -> None:
        with self.subTest(image=image, filters=filters, **attributes):
            x, w = numbers(*image), numbers(*filters)
            made = model([node("Conv", "x w", "y", **attributes)], x, w=w)
            cases = self.by_op(made)
            got = self.convolve(cases["im2col"], x, w, attributes.get("group", 1))
            self.assert_equal_elements(got, output_of(made, x))
            if math.prod(filters[2:]) == 1:
                self.assertNotIn("flip_weights", cases)
            else:
                flipped = np.flip(w, tuple(range(2, w.ndim)))
                self.assert_equal_elements(self.apply(cases["flip_weights"], w), flipped)

    def test_strides_dilations_and_padding(self) -> None:
        self.check((2, 3, 9, 11), (4, 3, 3, 2))
        self.check((2, 3, 9, 11), (4, 3, 1, 1), strides=[2, 3])
        self.check((2, 3, 9, 11), (4, 3, 3, 2), pads=[1, 2, 3, 4])
        self.check((1, 2, 9, 11), (2, 2, 3, 2), pads=[0, 1, 2, 0], strides=[2, 1], dilations=[2, 3])

    def test_auto_pad_is_the_padding_that_onnx_defines(self) -> None:
        x, w = numbers(1, 2, 8, 9), numbers(3, 2, 3, 2)
        for auto_pad, attributes, pads in [
            ("VALID", {}, [0, 0, 0, 0]),
            ("SAME_UPPER", {}, [1, 0, 1, 1]),
            ("SAME_LOWER", {}, [1, 1, 1, 0]),
            ("SAME_UPPER", {"strides": [2, 5]}, [0, 0, 1, 0]),
            ("SAME_LOWER", {"strides": [2, 2], "dilations": [2, 1]}, [2, 1, 1, 0]),
        ]:
            automatic = model([node("Conv", "x w", "y", auto_pad=auto_pad, **attributes)], x, w=w)
            explicit = model([node("Conv", "x w", "y", pads=pads, **attributes)], x, w=w)
            got = self.convolve(self.by_op(automatic)["im2col"], x, w)
            self.assert_equal_elements(got, output_of(explicit, x))

    def test_each_group_reads_its_own_columns(self) -> None:
        self.check((2, 6, 5, 7), (4, 3, 3, 3), group=2, pads=[1, 1, 1, 1])
        self.check((1, 4, 5, 7), (4, 1, 3, 3), group=4)

    def test_one_axis_and_three(self) -> None:
        self.check((2, 3, 17), (4, 3, 5), pads=[1, 3], strides=[2], dilations=[2])
        self.check((2, 2, 5, 3, 4), (3, 2, 3, 1, 1), pads=[1, 0, 0, 2, 0, 0])
        self.check((2, 2, 5, 3, 4), (3, 2, 1, 1, 3), strides=[1, 1, 2])
        self.check((2, 2, 5, 1, 4), (3, 2, 2, 1, 3))
        self.check((2, 2, 5, 3, 4), (3, 2, 1, 1, 1))

    def test_a_window_that_needs_three_axes_has_only_its_filters(self) -> None:
        for kernel in [(2, 3, 2), (1, 3, 3)]:
            w = numbers(3, 2, *kernel)
            cases = self.by_op(model([node("Conv", "x w", "y")], [1, 2, 5, 6, 7], w=w))
            self.assertEqual(list(cases), ["flip_weights"])
            self.assert_equal_elements(self.apply(cases["flip_weights"], w), np.flip(w, (2, 3, 4)))
            self.assertIn("Left out: Conv 'y' slides along 3 axes", self.said)

    def test_a_transposed_convolution_is_im2col_and_flipped_filters(self) -> None:
        x, w = numbers(2, 3, 5, 6), numbers(3, 4, 3, 2)
        for attributes in [{}, {"pads": [1, 0, 2, 1]}, {"dilations": [2, 3], "pads": [1, 2, 0, 0]}]:
            made = model([node("ConvTranspose", "x w", "y", **attributes)], x, w=w)
            cases = self.by_op(made)
            filters = self.apply(cases["flip_weights"], w).reshape(w.shape).swapaxes(0, 1)
            self.assert_equal_elements(
                self.convolve(cases["im2col"], x, filters), output_of(made, x)
            )

    def test_what_im2col_cannot_do_is_left_out(self) -> None:
        examples: list[tuple[str, dict[str, Any], str]] = [
            ("ConvTranspose", {"strides": [2, 1]}, "zeros between pixels"),
            ("ConvTranspose", {"pads": [3, 0, 0, 0]}, "needs the padding -1,2,2,2"),
            ("ConvTranspose", {"output_shape": [8, 8]}, "'output_shape'"),
            ("Conv", {"dilations": [4, 4]}, "larger than its padded input"),
            ("Conv", {"pads": [1 << 21, 0, 0, 0]}, "0 to 2^20"),
            ("Conv", {"strides": [0, 1]}, "do not fit"),
            ("Conv", {"pads": [1, 1]}, "do not fit"),
            ("Conv", {"pads": [1.0] * 4}, "not a list of integers"),
            ("Conv", {"group": 2}, "has 2 channels, and filters for 4"),
            ("Conv", {"kernel_shape": [2, 2]}, "do not fit"),
        ]
        for operator, attributes, reason in examples:
            made = model(
                [node(operator, "x w", "y", **attributes)], [1, 2, 7, 7], w=numbers(2, 2, 3, 3)
            )
            self.assertNotIn("im2col", self.by_op(made))
            self.assertIn(reason, self.said)

    def test_a_quantised_convolution_pads_with_its_zero_point(self) -> None:
        for dtype, name, zero in [(np.uint8, "qasymm8", 200), (np.int8, "qasymm8_signed", -7)]:
            x, w = numbers(1, 2, 5, 6, dtype=dtype), numbers(3, 2, 3, 3, dtype=dtype)
            values: dict[str, Any] = {
                "w": w,
                "z": dtype(zero),
                "wz": dtype(0),
                "one": np.float32(1),
            }
            pads = [1, 2, 0, 1]
            dequantised = model(
                [
                    node("DequantizeLinear", "x one z", "xf"),
                    node("DequantizeLinear", "w one wz", "wf"),
                    node("Conv", "xf wf", "y", pads=pads),
                ],
                x,
                **values,
            )
            cases = self.by_op(dequantised)
            self.assertEqual({case["dtype"] for case in cases.values()}, {name})
            got = self.convolve(cases["im2col"], x, w, zero=zero)
            self.assert_equal_elements(got, output_of(dequantised, x))
            for fused in [
                node("ConvInteger", "x w z", "y", pads=pads),
                node("QLinearConv", "x one z w one wz one z", "y", pads=pads),
            ]:
                self.assertEqual(self.by_op(model([fused], x, **values)), cases)
            self.assertNotIn("zero_point", self.by_op(dequantised, dtype="f16")["im2col"])

    def test_a_zero_point_that_is_computed_matters_only_with_padding(self) -> None:
        for pad in (0, 1):
            nodes = [
                node("DynamicQuantizeLinear", "x", "q scale z"),
                node("ConvInteger", "q w z", "y", pads=[pad] * 4),
            ]
            made = model(nodes, [1, 2, 5, 5], w=numbers(1, 2, 3, 3, dtype=np.uint8))
            self.assertEqual("im2col" in self.by_op(made), pad == 0)
        self.assertIn("zero point that is not known; --dtype qasymm8 takes it as 0", self.said)
        self.assertNotIn("zero_point", self.by_op(made, dtype="qasymm8")["im2col"])


class ReorderingTest(ModelTest):
    def check(self, op: str, nodes: list[onnx.NodeProto], x: Array, **constants: Any) -> Case:
        made = model(nodes, x, **constants)
        (case,) = self.cases(made)
        self.assertEqual(case["op"], op)
        self.assert_equal_elements(self.apply(case, x), output_of(made, x))
        return case

    def test_transposes(self) -> None:
        self.check("permute", [node("Transpose", "x", "y", perm=[2, 0, 3, 1])], numbers(2, 3, 4, 5))
        case = self.check("permute", [node("Transpose", "x", "y")], numbers(2, 3, 4))
        self.assertEqual(
            case, {"op": "permute", "shape": "2x3x4", "order": "2,1,0", "dtype": "f32"}
        )

    def test_more_than_8_axes_are_merged_if_they_can_be(self) -> None:
        x = numbers(2, 3, 1, 2, 3, 2, 1, 2, 3, 2)
        self.check("permute", [node("Transpose", "x", "y", perm=[8, 9, 6, 1, 3, 4, 0, 7, 2, 5])], x)
        self.assertEqual(self.cases(model([node("Transpose", "x", "y")], [2] * 9)), [])
        self.assertIn("reorders 9 axes", self.said)

    def test_depth_and_space(self) -> None:
        x = numbers(2, 18, 6, 9)
        for attributes in [{}, {"mode": "DCR"}, {"mode": "CRD"}]:
            self.check("permute", [node("DepthToSpace", "x", "y", blocksize=3, **attributes)], x)
        self.check("permute", [node("SpaceToDepth", "x", "y", blocksize=3)], x)
        self.assertEqual(self.cases(model([node("SpaceToDepth", "x", "y", blocksize=2)], x)), [])
        self.assertIn("do not divide 2x18x6x9", self.said)

    def test_space_to_depth_undoes_depth_to_space_in_either_mode(self) -> None:
        x = numbers(2, 12, 3, 5)
        for mode in ("DCR", "CRD"):
            wide = output_of(model([node("DepthToSpace", "x", "y", blocksize=2, mode=mode)], x), x)
            (case,) = self.cases(
                model([node("SpaceToDepth", "x", "y", blocksize=2, mode=mode)], wide)
            )
            self.assert_equal_elements(self.apply(case, wide), x)

    def test_a_reshape_a_transpose_and_a_reshape(self) -> None:
        for op, whole, parts, perm, result in [
            ("channel_shuffle", [2, 12, 3, 5], [2, 3, 4, 3, 5], [0, 2, 1, 3, 4], [2, -1, 3, 5]),
            ("channel_shuffle", [2, 12, 3, 5], [0, 4, 3, -1], [0, 2, 1, 3], [2, 12, 3, 5]),
            ("channel_shuffle", [2, 3, 5, 12], [2, 3, 5, 3, 4], [0, 1, 2, 4, 3], [2, 3, 5, 12]),
            ("channel_shuffle", [2, 12, 5], [2, 2, 6, 5], [0, 2, 1, 3], [2, 12, 5]),
            ("permute", [2, 12, 3, 5], [2, 1, 12, 3, 5], [0, 2, 1, 3, 4], [2, 12, 3, 5]),
            ("permute", [2, 12, 3, 5], [2, 3, 4, 3, 5], [0, 1, 3, 2, 4], [2, 12, 3, 5]),
            ("permute", [2, 3, 12, 5], [2, 3, 4, 3, 5], [0, 1, 3, 2, 4], [2, 3, 12, 5]),
            # Attention's heads.
            ("permute", [2, 5, 12], [2, 5, 3, 4], [0, 2, 1, 3], [6, 5, 4]),
        ]:
            with self.subTest(whole=whole, parts=parts, perm=perm):
                nodes = [
                    node("Reshape", "x parts", "a"),
                    node("Identity", "a", "b"),
                    node("Transpose", "b", "c", perm=perm),
                    node("Reshape", "c result", "y"),
                ]
                self.check(op, nodes, numbers(*whole), parts=parts, result=result)

    def test_flatten(self) -> None:
        x = numbers(2, 3, 4, 5)
        for axis, shape in [(1, "2x3x4x5"), (-2, "6x4x1x5"), (0, "1x2x12x5"), (4, "120x1x1x1")]:
            case = self.check("flatten", [node("Flatten", "x", "y", axis=axis)], x)
            self.assertEqual(case["shape"], shape)
        self.check("flatten", [node("Reshape", "x to", "y")], x, to=[0, -1])
        self.assertEqual(self.cases(model([node("Reshape", "x to", "y")], x, to=[6, 20])), [])

    def test_converted_weights_give_the_same_layer_in_the_other_layout(self) -> None:
        x, w = numbers(2, 3, 4, 5), numbers(60, 7)
        channels_last = x.transpose(0, 2, 3, 1)
        flatten = node("Flatten", "x", "rows")
        to_last = [node("Transpose", "x", "t", perm=[0, 2, 3, 1]), node("Flatten", "t", "rows")]
        for nodes, stored, other in [
            ([flatten, node("MatMul", "rows w", "y")], w, channels_last),
            ([flatten, node("Gemm", "rows w", "y", transB=1)], w.T, channels_last),
            ([*to_last, node("Gemm", "rows w", "y")], w, x),
        ]:
            made = model(nodes, x, w=stored)
            converted = self.apply(self.by_op(made)["convert_fc_weights"], w).reshape(w.shape)
            self.assert_equal_elements(other.reshape(2, -1) @ converted, output_of(made, x))

    def test_an_operand_that_is_no_weight_is_not_converted(self) -> None:
        made = model([node("Flatten", "x", "rows"), node("MatMul", "rows w", "y")], [1, 3, 4, 5])
        made.graph.input.append(declared("w", [60, 7]))
        self.assertEqual(list(self.by_op(made)), ["flatten"])

    def test_element_types(self) -> None:
        for dtype, name in [
            ("float16", "f16"),
            ("float64", "f64"),
            ("int8", "s8"),
            ("uint16", "u16"),
            ("int32", "s32"),
            ("int64", "s64"),
            ("bool", "u8"),
            ("complex64", "u64"),
        ]:
            case = self.check("permute", [node("Transpose", "x", "y")], numbers(3, 4, dtype=dtype))
            self.assertEqual(case["dtype"], name)
        for kind, names in [
            ("BFLOAT16", ["bf16"]),
            ("FLOAT8E5M2", ["u8"]),
            ("INT4", []),
            ("STRING", []),
        ]:
            made = model([node("Transpose", "x", "y")], [3, 4], opset=21)
            made.graph.input[0].type.tensor_type.elem_type = getattr(onnx.TensorProto, kind)
            self.assertEqual([case["dtype"] for case in self.cases(made)], names)
        self.assertIn("has elements of type STRING", self.said)

    def test_a_move_between_dequantise_and_quantise_is_of_bytes(self) -> None:
        nodes = [
            node("DequantizeLinear", "x scale", "a"),
            node("Transpose", "a", "b"),
            node("QuantizeLinear", "b scale", "y"),
        ]
        self.check("permute", nodes, numbers(3, 4, dtype=np.uint8), scale=np.float32(0.5))

    def test_dtype_takes_the_programs_types(self) -> None:
        self.assertIn(f"types: {' '.join(BYTES_OF_TYPE)}\n", self.lwstune("list"))

    def test_an_empty_or_vast_tensor_is_left_out(self) -> None:
        vast = model([node("Transpose", "x", "y")], [1 << 20, 1 << 20])
        self.assertEqual(self.cases(vast), [])
        self.assertIn("over 2^40 bytes", self.said)
        nodes = [node("Slice", "x one one", "a"), node("Transpose", "a", "y")]
        self.assertEqual(self.cases(model(nodes, [3, 4], one=[1])), [])
        self.assertIn("an empty tensor", self.said)
