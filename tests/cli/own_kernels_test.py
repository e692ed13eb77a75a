"""A user's kernels, with real faults, on the machine's own OpenCL driver."""

import struct
import unittest

from harness import KernelTest

COPY = "y[i] = x[i];"


class OwnKernelsTest(KernelTest):
    def test_real_faults(self):
        body = """
          if (MODE == 1) y[i + 1] = x[i];
          if (MODE == 2) y[i + (1L << 40)] = 1;
          if (MODE == 3) while (((volatile global float*)y)[0] != 12345) {}
          if (MODE == 4) return;
          if (MODE == 5) ((global float*)x)[i] += 1;
          y[i] = MODE == 6 && i == 9 ? 100 : MODE == 7 ? x[i] + 1e-6f : x[i];
          #if MODE == 8
          #error no
          #endif"""
        self.case(body, params={"MODE": list(range(9))}, local=[16], tolerance=1e-5)
        log = self.tune("--mode", "exhaustive", "--timeout", "5s").stderr
        reasons = {int(name[7]): reason for name, reason in self.reasons(log).items()}
        wanted = {
            1: "past the end of argument 1 (y)",
            2: "crashed",
            3: "hung",
            4: "wrote nothing",
            5: "into argument 0 (x)",
            6: "element 9 is 100",
            8: "failed to build",
        }
        self.assertEqual(reasons.keys(), wanted.keys())
        for mode, reason in wanted.items():
            self.assertIn(reason, reasons[mode])
        self.assertIn(self.entry()["params"]["MODE"], (0, 7))

    def test_the_global_size_is_padded_only_on_request(self):
        self.case(COPY, sizes={"N": 61})
        self.tune("--mode", "exhaustive")
        self.assertEqual((self.entry()["candidates"], self.rejected()), (3, {}))
        self.case(COPY, sizes={"N": 61}, bounds_checked=True)
        self.tune("--mode", "exhaustive")
        self.assertIn("past the end", self.rejected()["k lws=64"])

    def test_local_memory_scalars_and_inout(self):
        body = """
          part[get_local_id(0)] = x[index[i]] * scale.y + n;
          barrier(CLK_LOCAL_MEM_FENCE);
          x_sum[i] += part[get_local_id(0)];"""
        signature = (
            "global const float* x, constant int* index, global float* x_sum, "
            "local float* part, float2 scale, int n"
        )
        self.write("x64.bin", struct.pack("64f", *[2] * 5, *[9] * 59))
        self.write("want.bin", struct.pack("64f", *[2 * 3 + 32 + 0.5] * 64))
        args = [
            {"type": "f32", "count": "N", "role": "in", "init": {"file": "x{N}.bin"}},
            {"type": "s32", "count": "N", "role": "in", "init": {"range": [0, "N / 12"]}},
            {"type": "f32", "count": "N", "role": "inout", "init": 0.5, "expected": "want.bin"},
            {"type": "f32", "count": "LWS_X", "role": "local"},
            {"type": "f32", "value": [1, 3]},
            {"type": "s32", "value": "N / 2"},
        ]
        self.case(body, signature, args=args, constraints=["LWS_X >= 16"])
        self.tune()
        self.assertEqual((self.entry()["candidates"], self.rejected()), (3, {}))
        self.write("want.bin", bytes(256))
        self.assertIn("element 0 is 38.5, not 0", self.tune(code=1).stdout)
        self.lwstune("bench", "suite.json", "--out", "want.bin", code=2)

    def test_required_sizes_and_a_reference_kernel(self):
        plain = "kernel void plain(global const float* x, global float* y) {\n"
        plain += "  y[get_global_id(0)] = x[get_global_id(0)]; }\n"
        self.case(
            "y[i] = x[i] + (T == 4) + N - 64;",
            attribute="__attribute__((reqd_work_group_size(T, 1, 1)))",
            prelude=plain,
            params={"T": [4, 8, 24]},
            define=["N"],
            reference="plain",
            tolerance=1e-4,
        )
        self.tune()
        self.assertEqual((self.entry()["lws"], list(self.rejected())), ([8, 1, 1], ["k T=4 lws=4"]))

    def test_three_dimensions(self):
        body = "i += 2 * get_global_id(1) + 4 * get_global_id(2); " + COPY
        self.case(body, sizes={"N": 12}, **{"global": [2, 2, 3]})
        self.tune()
        self.assertEqual((self.entry()["candidates"], self.rejected()), (9, {}))

    def test_a_baseline_that_cannot_be_trusted_is_not_tuned(self):
        for body, reason in {
            "": "writes nothing",
            "y[i] += x[i];": "inout",
            "y[i + 1] = 0;": "past the end",
        }.items():
            self.case(body)
            self.assertIn(reason, self.tune(code=1).stdout)
            self.assertFalse((self.folder / "db.json").exists())

    def test_edits_make_entries_stale(self):
        fields = {"prelude": '#include "a.h"\n', "local": [16], "include": ["my headers"]}
        self.write("my headers/a.h", "#define A 1\n")
        self.case("y[i] = A;", **fields)
        self.tune()
        lookup = ["db", "lookup", "db.json", "k_N=64", "--suite", "suite.json"]
        self.assertIn("exact", self.lwstune(*lookup).stdout)
        self.assertIn("tuned already", self.tune().stderr)
        self.write("my headers/a.h", "#define A 2\n")
        self.assertIn("stale (source changed)", self.lwstune(*lookup).stdout)
        bench = self.lwstune("bench", "suite.json", "--db", "db.json", "--benchmark_min_time=0.001")
        self.assertIn("stale (source changed)", bench.stdout)
        self.assertNotIn("tuned already", self.tune().stderr)
        self.assertIn("exact", self.lwstune(*lookup).stdout)

    def test_mistakes_are_named_and_the_database_is_untouched(self):
        pair = "global const float* x, global float* y"
        buffers = [{"type": "f32", "count": "N", "role": role} for role in ("in", "out")]
        by_zero = {"params": {"P": [1, 0]}, "args": [*buffers, {"type": "s32", "value": "N / P"}]}
        for body, signature, fields, reason in [
            ("y[i] = nonesuch;", pair, {"params": {"V": [1, 2, 3]}}, "my kernels/k.cl:3"),
            (COPY, pair, {"kernel": "other"}, "no kernel 'other'; it has: k"),
            (COPY, pair + ", int n", {}, "argument 2 (n) of k: it is missing"),
            ("y[i] = 0;", "global float* y", {}, "argument 1 is one too many"),
            ("y[i] = x;", "float x, global float* y", {}, "argument 0 (x) of k: it is a float"),
            (COPY, "global const int* x, global float* y", {}, "the suite says f32"),
            (COPY, pair, {"global": ["N / V"], "params": {"V": [1, 0]}}, "'N / V' divides by zero"),
            (COPY, pair + ", int n", by_zero, "'N / P' divides by zero"),
            (COPY, pair, {"global": ["M"]}, "'M' uses the unknown name"),
            (COPY, pair, {"local": [5]}, "5 does not divide the global size 64"),
            (COPY, pair, {"constraints": ["N < 0"]}, "no combination"),
        ]:
            with self.subTest(reason):
                self.case(body, signature, **fields)
                first = self.suite({"op": "flatten", "shape": "1x1x1x16"}, name="first.json")
                log = self.lwstune("tune", first, "suite.json", "--db", "db.json", code=2).stderr
                self.assertEqual(log.count(reason), 1, log)
                self.assertIn("suite.json: case 1", log)
                self.assertFalse((self.folder / "db.json").exists())


if __name__ == "__main__":
    unittest.main()
