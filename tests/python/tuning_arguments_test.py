"""What reaches the kernel for each kind of Python value, and the errors for the others."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyopencl.cltypes

import lwstune
from tuning_support import EXAMPLES, RANDOM, SAXPY, N, TuningTest, X, Y, saxpy, tune


class ValuesTest(TuningTest):
    """numpy computes each expected output, so a value that arrives wrong fails the call."""

    def test_arrays(self) -> None:
        source = """
        typedef struct { uchar tag; float value; } Item;
        kernel void gather(global const uchar* flags, global const half* halves,
                           global const int* swapped, global const float2* complexes,
                           global const Item* items, global const float4* vectors,
                           global const float* strided, global const float* nothing,
                           global float* out, global long* last) {
          const size_t i = get_global_id(0);
          const float all[] = {flags[i], vload_half(i, halves), swapped[i], complexes[i].y,
                               items[i].tag, items[i].value, vectors[i].z, strided[i]};
          for (int k = 0; k < 8; ++k) out[i * 8 + k] = all[k];
          if (i == 0) *last = nothing ? 1 : -7;
        }"""
        items = np.zeros(N, np.dtype([("tag", "u1"), ("value", ">f4")], align=True))
        items["tag"], items["value"] = np.arange(N), X
        vectors = np.zeros(N, pyopencl.cltypes.float4)
        vectors["z"] = Y
        swapped = np.arange(N).astype(">i4")
        strided = RANDOM.random((32, 16), np.float32)[::-1, ::2]
        inputs = [X > 0.5, X.astype(np.float16), swapped, X + 1j * Y, items, vectors, strided]
        rows = [*inputs[:3], Y, items["tag"], X, Y, strided.ravel()]
        for array in inputs:
            array.flags.writeable = False
        outputs = [
            lwstune.out(np.empty((N, 8), np.float32), np.array(rows, np.float64).T, tolerance=0),
            lwstune.out(np.array(0, np.int64), expected=-7),
        ]
        self.assertEqual(len(tune(source, "gather", [*inputs, None, *outputs]).trials), 1)

    def test_scalars(self) -> None:
        source = """
        typedef struct { char tag; float value; } Item;
        kernel void show(int a, float b, uint c, ulong d, double e, float f, float2 g, float4 h,
                         Item item, uchar k, short2 m, global double* out) {
          const double all[] = {a, b, c, d % 10, e, f, g.y, h.w, item.tag, item.value, k, m.y};
          for (int i = 0; i < 12; ++i) out[i] = all[i];
        }"""
        item = np.array((5, 1.5), np.dtype([("tag", "i1"), ("value", "f4")], align=True))[()]
        args = [
            *(-3, 0.1, True, np.uint64(2**64 - 1), np.array(0.1), np.float32("-inf"), 1 + 2j),
            *(pyopencl.cltypes.make_float4(1, 2, 3, 4), item, np.True_),
            {"type": np.int16, "value": np.array([8, 9])},
        ]
        expected = [-3, np.float32(0.1), 1, 5, 0.1, -np.inf, 2, 4, 5, 1.5, 1, 9]
        output = lwstune.out(np.empty(12), expected, tolerance=0)
        self.assertEqual(len(tune(source, "show", [*args, output], global_size=1).trials), 1)

    def test_numpys_rounding_passes_unless_the_tolerance_says_otherwise(self) -> None:
        def call(factor: float, **keywords: Any) -> None:
            output = lwstune.inout(Y, expected=Y + factor * X.astype(np.float64))
            saxpy(args=[X, output, 2.0, N], **keywords)

        call(2.00001)
        self.assertRaises(lwstune.WrongOutputError, call, 2.01)
        self.assertRaises(lwstune.WrongOutputError, call, 2.00001, tolerance=0)

    def test_stages_with_named_arguments(self) -> None:
        args = {
            "in": X,
            "partial": {"type": "f32", "count": "GROUPS", "role": "scratch"},
            "out": lwstune.out(np.float32(0), expected=X.sum()),
            "shared": {"type": "f32", "count": 16, "role": "local"},
        }
        first = {"kernel": "partial_sums", "global_size": "GROUPS * 16", "local_size": 16}
        second = {"kernel": "total", "global": [16], "local": [16]}
        stages = [
            {**first, "args": ["in", "partial", "shared", np.uint32(N)]},
            {**second, "args": ["partial", "out", "shared", {"type": "u32", "value": "GROUPS"}]},
        ]
        result = tune(
            str(EXAMPLES / "kernels/reduction.cl"),
            "sum",
            args,
            global_size=None,
            local_size=None,
            params={"T": ["float4"], "GROUPS": [2]},
            stages=stages,
        )
        self.assertEqual(result.config_id, "sum")
        self.assertEqual(result.counts, {"partial": 2, "shared": 16})
        self.assertEqual(
            result.stages,
            (lwstune.Stage("partial_sums", (32,), (16,)), lwstune.Stage("total", (16,), (16,))),
        )

    def test_variants_with_images_and_sources_of_their_own(self) -> None:
        from_image = """
        kernel void green(read_only image2d_t in, sampler_t sampler, global float* out) {
          const int x = get_global_id(0), y = get_global_id(1);
          out[y * 8 + x] = read_imagef(in, sampler, (int2)(x, y)).y;
        }"""
        from_buffer = """
        kernel void green(global const float4* in, global float* out) {
          const int i = get_global_id(1) * 8 + get_global_id(0);
          out[i] = in[i].y;
        }"""
        pixels = RANDOM.random((4, 8, 4), np.float32)
        output = lwstune.out(np.empty((4, 8), np.float32), expected=pixels[..., 1])
        image = {"array": pixels, "image": "2d"}
        variants = [
            {"name": "image", "source": from_image, "args": [image, {"sampler": {}}, output]},
            {"name": "buffer", "source": from_buffer, "args": [pixels, output]},
        ]
        result = tune(None, "green", None, global_size=(8, 4), variants=variants)
        statuses = {trial["variant"]: trial["status"] for trial in result.trials}
        self.assertEqual(statuses, {"image": "correct", "buffer": "correct"})


class RecordsTest(TuningTest):
    def test_each_member_is_compared_as_its_type(self) -> None:
        source = """
        typedef struct { float3 at; float depth; int id; } Hit;
        kernel void hits(global const float* x, global Hit* out) {
          const int i = get_global_id(0);
          vstore3((float3)(x[i]), 0, (global float*)&out[i].at);
          out[i].depth = x[i] * (WAY == 1 ? 1.00001f : WAY == 2 ? 4 : 1);
          out[i].id = 100000 + i + (WAY == 3);
        }"""
        dtype = {
            "names": ["at", "depth", "id"],
            "formats": [pyopencl.cltypes.float3, "f4", "i4"],
            "itemsize": 32,
        }
        right = np.zeros(N, np.dtype(dtype))
        right["at"]["x"] = right["at"]["y"] = right["at"]["z"] = right["depth"] = X
        right["id"] = 100000 + np.arange(N)
        args = [X, lwstune.out(right, expected=right)]
        for keywords in ({}, {"tolerance": 1e-2}):
            result = tune(source, "hits", args, params={"WAY": range(4)}, **keywords)
            reasons = {trial["WAY"]: trial["reason"] for trial in result.trials}
            self.assertEqual([reasons[0], reasons[1]], ["", ""])
            self.assertIn("member depth of args[1]", reasons[2])
            self.assertIn("member id of args[1]", reasons[3])

    def test_an_array_that_the_kernel_would_misread_is_refused(self) -> None:
        def call(pointee: str, array: object) -> None:
            source = f"""
            typedef struct {{ int id; float4 at; }} Body;
            typedef struct {{ short a; int b; short c; }} Gaps;
            kernel void k({pointee} x, global float* y) {{ y[get_global_id(0)] = 1; }}"""
            tune(source, "k", [array, lwstune.out(Y)])

        body = np.dtype([("id", "i4"), ("at", "f4", 4)], align=True)
        placed = {"names": ["id", "at"], "formats": ["i4", "4f4"], "itemsize": 32}
        points = np.dtype([(name, "f4") for name in "xyz"])
        gaps = np.dtype({"names": list("abc"), "formats": ["i2", "i4", "i2"], "itemsize": 12})
        for pointee, array, pattern in [
            ("global uchar*", np.arange(N), r"int64; pass array.astype\(np.uint8\)"),
            ("global uchar*", X, r"or array.view\(np.uint8\)"),
            ("global int2*", np.zeros((N, 2), np.int64), "int64"),
            ("global long*", np.zeros(N, np.int32), "int32"),
            ("global int*", np.zeros(N, np.uint8), "uint8"),
            ("global float3*", np.zeros((N, 3), np.float32), "pad that axis to 4"),
            ("global float3*", np.zeros(N, points), "has 16 bytes, but what was passed has 12"),
            ("global Body*", np.zeros(N, body), r"32 bytes.*int at 0, float\[4\] at 16. Give the"),
            ("global Body*", np.zeros(N, np.dtype(placed)), "float at byte 20"),
            ("global Body*", np.zeros((N, 8), np.float32), "pass an array of records"),
            ("Gaps", np.zeros((), gaps), "int at byte 4"),
        ]:
            with self.subTest(pointee):
                self.assertRegex(self.refusal(call, pointee, array), r"^args\[0\].*" + pattern)
        call("global Body*", np.zeros(N, np.dtype({**placed, "offsets": [0, 16]})))
        call("global Body*", np.zeros(32 * N, np.uint8))
        call("global Body*", np.zeros(N, [("id", "i4"), ("gap", "V12"), ("at", "4f4")]))
        call("global float*", np.zeros(N, points))
        call("global uchar*", np.zeros(2, [("many", points, 600)]))
        call("global uchar*", {"array": X, "type": "f32"})


class ErrorsTest(TuningTest):
    def test_each_names_its_argument(self) -> None:
        def with_arg(place: int, value: object) -> dict[str, object]:
            args: list[object] = [X, lwstune.inout(Y), np.float32(2), np.uint32(N)]
            args[place] = value
            return {"args": args}

        square = Y.reshape(8, 32)
        cases: list[tuple[dict[str, Any], str]] = [
            (with_arg(0, X.astype(np.float64)), r"args\[0\] \(x\).*float64.*astype\(np.float32\)"),
            (
                {**with_arg(0, np.arange(N)), "source": SAXPY.replace("const vector", "const int")},
                r"args\[0\] \(x\).*int64; pass array.astype\(np.int32\)",
            ),
            (with_arg(0, X.tolist()), r"args\[0\]: pass a numpy array"),
            (with_arg(0, X[:0]), r"args\[0\]: it is empty"),
            (with_arg(0, square.T), r"args\[0\]: it is in Fortran order; pass np.ascontig"),
            (with_arg(0, X.astype(object)), r"args\[0\]: OpenCL has no type for object"),
            (with_arg(0, 1.0), r"args\[0\] \(x\).*pass an array"),
            (with_arg(1, Y), r"args: there is no output to check; mark one with lwstune.out"),
            (with_arg(1, lwstune.out(Y, Y[:5])), r"args\[1\]: expected: its shape is \(5,\)"),
            (with_arg(1, lwstune.out(square, square.T)), r"args\[1\]: expected: its shape"),
            (with_arg(1, lwstune.out(Y.astype("i4"), Y)), r"args\[1\]: expected: its float32"),
            (with_arg(1, lwstune.out(Y, check="all")), r"args\[1\]: check: "),
            (with_arg(2, 2), r"args\[2\] \(a\).*pass np.float32\(value\)"),
            (with_arg(2, X), r"args\[2\] \(a\).*pass a numpy scalar"),
            (with_arg(3, np.int64(N)), r"args\[3\] \(n\).*pass np.uint32\(value\)"),
            (with_arg(3, 2**40), r"args\[3\]: a Python int is passed in 32 bits"),
            (with_arg(3, "N"), r"args\[3\]: an expression needs a type"),
            ({"args": [X, lwstune.inout(Y)]}, r"args\[2\] \(a\).*it is missing"),
            ({"args": X}, "args: pass a list"),
            ({"source": "saxpy.cl"}, "source: 'saxpy.cl' is neither code nor a file"),
            ({"source": SAXPY + "oops"}, r"source: (?s:.*)<source>:\d+:.*oops"),
            ({"source": SAXPY.replace("saxpy", "other")}, "kernel: "),
            ({"global_size": None}, "global_size: "),
            ({"global_size": "M"}, "global_size: .*'M'"),
            ({"local_size": (1, 1)}, "local_size: "),
            ({"local": 1}, "local: give one of local_size and local"),
            ({"params": {"VEC": []}}, "params: 'VEC': it has no values"),
            ({"params": {"VEC": range(10**12)}}, r"params\['VEC'\]: .* limit"),
            ({"params": {"VEC": [np.nan]}}, r"params\['VEC'\]\[0\]: it must be finite"),
            ({"params": {1: [1]}}, "params: its keys must be text"),
            ({"sizes": N}, "sizes: "),
            ({"constraints": [lambda p: True]}, r"constraints\[0\]: a function cannot"),
            ({"constraints": "VEC > 9"}, "constraints: "),
            ({"include": "absent"}, "include: .*absent is not a folder"),
            ({"tolerence": 1}, "tolerence: "),
            ({"restrictions": []}, "restrictions: there is no such keyword; use constraints"),
            ({"mode": "quick"}, "mode: 'quick' is not rapid"),
            ({"budget": -1}, "budget: "),
            ({"budget": 1e-4}, "budget: it ran out"),
            ({"build_timeout": "soon"}, "build_timeout: "),
            ({"device": "no such device"}, "device: "),
            ({"device": 0}, "device: pass"),
            ({"db": "absent/tuning.json"}, "db: "),
            ({"db": self.write("notes.json", "mine")}, "db: "),
            ({"keep": "notes.json"}, "keep: "),
        ]
        for keywords, pattern in cases:
            with self.subTest(pattern):
                self.assertRegex(self.refusal(saxpy, **keywords), "^" + pattern)
        self.assertEqual((self.folder / "notes.json").read_text(), "mine")

    def test_a_case_that_does_not_fit_is_the_devices_error(self) -> None:
        huge = {"type": "f32", "count": 2**38, "role": "in"}
        with self.assertRaisesRegex(lwstune.DeviceError, "^saxpy_N=256: "):
            saxpy(args=[huge, lwstune.inout(Y), 2.0, N])
