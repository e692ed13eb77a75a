"""Each kind of argument of a user's kernel, and each way to compare an output.

The wrong settings do less work than the right one, so only a check can keep them from winning.
"""

import struct
import unittest

from harness import KernelTest, buffer

COPY = "y[i] = x[i];"


def image(role, kind="2d", dtype="f32", **more):
    extents = {"width": 8}
    if kind in ("2d", "2d_array", "3d"):
        extents["height"] = 4
    if kind in ("1d_array", "2d_array", "3d"):
        extents["depth"] = 2
    return {"image": kind, "type": dtype, "channels": "rgba", "role": role, **extents, **more}


def npy(values, descr="<f4", shape=None, fortran=False, version=1):
    shape = (len(values),) if shape is None else shape
    header = repr({"descr": descr, "fortran_order": fortran, "shape": shape}).encode() + b"\n"
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    data = struct.pack(f"{len(values)}{'d' if descr == '<f8' else 'f'}", *values)
    return b"\x93NUMPY" + bytes([version, 0]) + length + header + data


class ImagesTest(KernelTest):
    def test_every_kind_is_filled_and_checked(self):
        # A wrong order of rows or layers would show against these.
        self.write("in.bin", struct.pack("256f", *range(256)))
        for kind, at, pixels in [
            ("1d", "(int)i", 8),
            ("1d_buffer", "(int)i", 8),
            ("1d_array", "(int2)(i % 8, i / 8)", 16),
            ("2d", "(int2)(i % 8, i / 8)", 32),
            ("2d_array", "(int4)(i % 8, i / 8 % 4, i / 32, 0)", 64),
            ("3d", "(int4)(i % 8, i / 8 % 4, i / 32, 0)", 64),
        ]:
            with self.subTest(kind):
                self.write("in.npy", npy(range(4 * pixels)))
                self.write("want.npy", npy([v + v // 4 for v in range(4 * pixels)]))
                self.case(
                    f"if (i < N - P) write_imagef(y, {at}, read_imagef(x, {at}) + i);",
                    f"read_only image{kind}_t x, write_only image{kind}_t y",
                    prelude="#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n",
                    sizes={"N": pixels},
                    define=["N"],
                    params={"P": [0, 1]},
                    local=[4],
                    args=[
                        image("in", kind, init="in.npy"),
                        image("out", kind, expected="want.npy"),
                    ],
                )
                self.assert_winner({"P": 0}, {"k P=1 lws=4": f"element {4 * pixels - 4} is -nan"})

    def test_a_normalised_image_may_round_the_other_way_and_no_more(self):
        for dtype, steps in {"unorm8": 255, "unorm16": 65535}.items():
            self.case(
                "int2 at = (int2)(i % 8, i / 8);"
                f"write_imagef(y, at, read_imagef(x, at) + P / {steps}.f);",
                "read_only image2d_t x, write_only image2d_t y",
                sizes={"N": 32},
                params={"P": [0, 1, 2]},
                local=[4],
                args=[
                    image("in", dtype=dtype, init={"range": [0, 0.5]}),
                    image("out", dtype=dtype),
                ],
                tolerance=1e-6,
            )
            self.tune("--mode=exhaustive")
            self.assertEqual(list(self.rejected()), ["k P=2 lws=4"])

    def test_a_sampler_filters_as_it_is_told(self):
        self.write("in.npy", npy([v for v in range(8) for _ in range(4)]))
        self.write("want.npy", npy([3.5] + [v + 0.5 for v in range(7)]))
        sampler = {"normalized": True, "addressing": "repeat", "filter": "linear"}
        self.case(
            "float2 at = (float2)(i / 8.f, 0.5f);"
            "y[i] = (P ? read_imagef(x, (int2)(i, 0)) : read_imagef(x, s, at)).x;",
            "read_only image2d_t x, sampler_t s, global float* y",
            sizes={"N": 8},
            params={"P": [1, 0]},
            local=[4],
            args=[
                image("in", height=1, init="in.npy"),
                {"sampler": sampler},
                buffer("out", expected="want.npy"),
            ],
            tolerance=1e-3,
        )
        self.assert_winner({"P": 0}, {"k P=1 lws=4": "element 0 is 0, not 3.5"})

    def test_an_image_that_the_device_cannot_have_skips_its_case(self):
        self.case("y[i] = 1;", "read_only image2d_t x, global float* y")
        (case,) = self.cases()
        # OpenCL has no luminance in integers.
        odd = image("in", dtype="s32", channels="luminance")
        cases = [
            {**case, "name": "odd", "args": [odd, buffer("out")]},
            {**case, "name": "wide", "args": [image("in", width=2**24), buffer("out")]},
            {**case, "args": [image("in"), buffer("out")], "local": [4]},
        ]
        self.suite(*cases)
        table = self.tune().stdout
        self.assertRegex(table, "odd_N=64 .*skipped.* lacks the image format luminance s32 2d")
        self.assertRegex(table, "wide_N=64 .*skipped.* width of 16777216")
        self.assertEqual(list(self.entries()), ["k_N=64"])

    def test_an_image_that_is_taken_as_another_kind_of_number_is_refused(self) -> None:
        helper = (
            "float get(read_only image2d_t from, int2 at) { return read_imagef(from, at).x; }\n"
        )
        both = "read_only image2d_t x, read_only image2d_t z, global float* y"
        for dtype, value, prelude, wrong in [
            ("u8", "read_imagef(x, at).x", "", "read_imagef"),
            ("u8", "read_imagei(x, at).x", "", "read_imagei"),
            ("unorm8", "read_imageui(x, at).x", "", "read_imageui"),
            ("u8", "get(x, at)", helper, "read_imagef"),
            ("u8", "read_imagef(x, at).x + read_imageui(z, at).x", "", "read_imagef"),
            ("unorm8", "get(x, at) + read_imageui(z, at).x", helper, ""),
            ("u8", "read_imageui(x, at).x + read_imageui(z, at).x", helper, ""),
        ]:
            with self.subTest(dtype=dtype, value=value):
                self.case(
                    f"int2 at = (int2)(i % 8, 0); y[i] = {value};",
                    both,
                    prelude=prelude,
                    args=[image("in", dtype=dtype), image("in", dtype="u8"), buffer("out")],
                )
                log = self.lwstune("check", "suite.json", code=2 if wrong else 0)
                text = f"(x) of k: the source takes it with {wrong}, which is undefined"
                self.assertEqual(text in log.stdout + log.stderr, bool(wrong), log)

    def test_mistakes_are_named(self):
        signature = "read_only image2d_t x, sampler_t s, write_only image2d_t y"
        right = [image("in"), {"sampler": {}}, image("out")]
        for place, argument, reason in [
            (0, buffer("in"), "argument 0 (x) of k: it is an image2d_t"),
            (0, image("in", "3d"), "the suite gives an image3d_t"),
            (0, image("out"), "read_only, so its role must be in"),
            (1, {"type": "u32", "value": 0}, "it needs a 'sampler'"),
            (1, {"sampler": {"addressing": "repeat"}}, "only where 'normalized' is true"),
            (2, image("out", dtype="f64"), "argument 2: field 'type': 'f64' is not one of"),
            (2, image("out", depth=3), "field 'depth': there is no such field"),
        ]:
            with self.subTest(reason):
                args = right[:place] + [argument] + right[place + 1 :]
                self.case("", signature, args=args)
                self.assertIn(reason, self.tune(code=2).stderr)


class ValuesTest(KernelTest):
    PRELUDE = """
      typedef struct { char c; float3 v; short a[3]; struct { char d; long n; } inner; } S;
      struct __attribute__((packed)) Tight { char c; int n; };
    """

    def structs(self, *members):
        self.write("want.npy", npy([1 + 20 + 300 + 4000 + 64 + 70000] * 64))
        tight = [{"type": "s8", "value": 0}, {"type": "s32", "value": 70000}]
        self.case(
            "y[i] = s.c + s.v.z + s.a[2] + s.inner.n + t.n + (P ? 0 : s.inner.d) + (none != 0);",
            "S s, struct Tight t, global int* none, global float* y",
            prelude=self.PRELUDE,
            params={"P": [1, 0]},
            local=[4],
            args=[
                {"fields": members},
                {"fields": tight, "packed": True},
                {"role": "null"},
                buffer("out", expected="want.npy"),
            ],
        )

    def test_structs_are_laid_out_as_the_compiler_has_them(self):
        members = [
            {"type": "s8", "value": 1},
            {"type": "f32", "value": [0, 0, 20]},
            {"type": "s16", "count": 3, "value": [0, 0, 300]},
            {"fields": [{"type": "s8", "value": "N"}, {"type": "s64", "value": 4000}]},
        ]
        self.structs(*members)
        self.assert_winner({"P": 0}, {"k P=1 lws=4": "not 74385"})
        self.structs(*members[:3])
        log = self.tune(code=2).stderr
        self.assertRegex(log, r"argument 0 \(s\).*(has 64 bytes, but|does not take 48)")


class ComparisonsTest(KernelTest):
    SUMS = """
      local TYPE box[WG];
      TYPE mine = 0;
      for (int at = i; at < 4096 - P; at += get_global_size(0)) mine += x[at];
      box[get_local_id(0)] = mine;
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int at = 1; at < WG; ++at) mine += box[at];
      if (get_local_id(0) == 0) y[get_group_id(0)] = mine;"""

    def sums(self, dtype, name, body=SUMS, **output):
        self.case(
            body,
            "global const TYPE* x, global TYPE* y",
            define={"TYPE": name},
            params={"WG": [4, 16], "GROUPS": [8, 2], "P": [0, 1]},
            constraints=["not P or (WG == 4 and GROUPS == 2)"],
            local=["WG"],
            args=[buffer("in", dtype, 4096), buffer("out", dtype, check="sum", **output)],
            tolerance=1e-5 if dtype == "f32" else 0,
            **{"global": ["WG * GROUPS"]},
        )

    def test_partial_sums_are_compared_by_their_total(self):
        for dtype, name, output in [
            ("s32", "int", {"count": 8, "init": 0}),
            ("s32", "int", {"count": 32}),
            ("f32", "float", {"count": "GROUPS"}),
        ]:
            with self.subTest(output):
                self.sums(dtype, name, **output)
                self.assert_winner({"P": 0}, {"k GROUPS=2 P=1 WG=4 lws=4": "the sum is"})
                self.assertEqual(self.entry()["evaluated"], 5)

    def test_partial_sums_are_all_timed_once_the_output_is_summed(self) -> None:
        for check, rejected in {"each": 3, "sum": 0}.items():
            self.sums("s32", "int", count=8, init=0)
            (case,) = self.cases()
            case["params"]["P"] = [0]
            case["args"][1]["check"] = check
            self.suite(case)
            self.tune("--mode=exhaustive")
            self.assertEqual(len(self.rejected()), rejected)
        self.assertEqual(self.entry()["evaluated"], 4)

    def test_the_guard_of_a_summed_output_follows_its_count(self):
        self.sums("f32", "float", self.SUMS + "if (P) y[GROUPS] = 0;", count="GROUPS")
        self.assert_winner({"P": 0}, {"k GROUPS=2 P=1 WG=4 lws=4": "past the end of argument 1"})
        self.sums("s32", "int", count="GROUPS + 1")
        self.assertIn("leaves element 8 of argument 1 (y) unwritten", self.tune(code=1).stdout)

    def test_an_output_in_any_order_is_sorted(self):
        self.case(
            "float v = x[P == 1 ? 63 - i : i];"
            "if (v > (P == 2 ? 0.7f : 0.5f)) y[atomic_inc(n)] = v;",
            "global const float* x, global float* y, global int* n",
            params={"P": [0, 1, 2]},
            local=[4],
            args=[buffer("in"), buffer("out", check="sorted"), buffer("scratch", "s32", 1, init=0)],
        )
        self.tune("--mode=exhaustive")
        self.assertEqual(list(self.rejected()), ["k P=2 lws=4"])
        self.assertIn("once sorted", self.rejected()["k P=2 lws=4"])

    def test_doing_nothing_is_no_permutation(self):
        self.case(
            "if (P == 0 && i < 32) { float v = y[i]; y[i] = y[63 - i]; y[63 - i] = v; }",
            "global float* y",
            params={"P": [0, 1]},
            local=[4],
            args=[buffer("inout", check="sorted")],
        )
        self.assert_winner({"P": 0}, {"k P=1 lws=4": "wrote nothing"})

    def test_unchecked_buffers_are_still_guarded(self):
        for other in [buffer("scratch"), buffer("out", check="none")]:
            self.case(
                "t[i + (P == 2)] = P; if (P != 3) " + COPY,
                "global const float* x, global float* y, global float* t",
                params={"P": [0, 1, 2, 3]},
                local=[4],
                args=[buffer("in"), buffer("out"), other],
            )
            self.assert_winner(
                {}, {"k P=2 lws=4": "past the end of argument 2", "k P=3 lws=4": "wrote nothing"}
            )

    def test_checking_nothing_gets_a_warning(self):
        self.case(COPY, local=[4], args=[buffer("in"), buffer("out", check="none")])
        self.assertIn("a wrong candidate can win", self.tune().stderr)


class NumpyTest(KernelTest):
    def test_arrays_give_the_input_and_the_expected_output(self):
        self.write("x.npy", npy(range(64), shape=(8, 8), version=2))
        self.write("y 64.npy", npy(range(1, 65), shape=(64, 1), fortran=True))
        args = [buffer("in", init={"file": "x.npy"}), buffer("out", expected="y {N}.npy")]
        self.case("y[i] = x[i] + P;", params={"P": [0, 1]}, local=[4], args=args)
        self.assert_winner({"P": 1}, {"k P=0 lws=4": "element 0 is 0, not 1"})

    def test_a_wrong_array_is_named(self):
        values = range(64)
        for contents, reason in [
            (npy(values, "<f8"), "it holds float64, but the argument's type needs float32"),
            (npy(values, "<i4"), "it holds int32"),
            (npy(values, ">f4"), "big-endian"),
            (npy(values, "|O"), "Python objects"),
            (npy(values, [("a", "<f4")]), "records"),
            (npy(values, shape=(8, 8), fortran=True), "Fortran order"),
            (npy(range(60), shape=(6, 10)), "60 elements (6 x 10), but the argument has 64"),
            (npy(values)[:-4], "promises 256 bytes of data, and it has 252"),
            (npy(values)[:30], "header is damaged"),
            (npy(values, version=4), "version 4"),
            (b"1.0, 2.0", "not a NumPy array"),
        ]:
            with self.subTest(reason):
                self.write("x.npy", contents)
                self.case(COPY, args=[buffer("in", init="x.npy"), buffer("out")])
                log = self.tune(code=2).stderr
                self.assertIn(
                    "suite.json: case 1: field 'args': argument 0: field 'init': x.npy", log
                )
                self.assertIn(reason, log)
        self.write("x.npy", npy(range(128), shape=(8, 4, 4)))
        self.case(COPY, args=[image("in", init="x.npy"), buffer("out")])
        self.assertIn(
            "its shape is 8 x 4 x 4, but the image is 4 x 8 x 4", self.tune(code=2).stderr
        )


if __name__ == "__main__":
    unittest.main()
