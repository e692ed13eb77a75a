"""Wrong kernels that must not win, and honest ones that must, on the machine's own driver."""

import struct
import unittest

from harness import KernelTest, buffer

COPY = "y[i] = x[i];"


class ChecksTest(KernelTest):
    def settings(self, body, values, **fields):
        """Tunes P over `values`. Returns the reason for each that is rejected."""
        self.case(body, **{"params": {"P": values}, "local": [1], **fields})
        (self.folder / "db.json").unlink(missing_ok=True)
        self.log = self.tune("--mode", "exhaustive").stderr
        return {int(name.split()[1][2:]): why for name, why in self.reasons(self.log).items()}

    def refusal(self, body, *flags, **fields):
        self.case(body, **{"local": [16], **fields})
        out = self.tune(*flags, code=1).stdout
        self.assertFalse((self.folder / "db.json").exists())
        return out

    def test_errors_are_judged_against_the_size_of_the_data(self):
        # One large element must not hide the rest.
        body = "y[i] = i == 0 ? 1 : 1e-5f * x[i] * (P == 1 ? 1.05f : P == 2 ? 1.001f : 1);"
        rejected = self.settings(body, [0, 1, 2], tolerance=0.01)
        self.assertEqual(list(rejected), [1])
        self.assertRegex(
            rejected[1], r"element 1 is .*, not .*; \d+ of 64 differ, by up to \S+e-07"
        )

    def test_large_elements_excuse_no_error_in_small_ones(self):
        body = "y[i] = i % 2 ? x[i] : P ? 0 : 1e-6f * x[i];"
        self.assertEqual(list(self.settings(body, [0, 1], sizes={"N": 1024}, tolerance=1e-5)), [1])

    def test_a_count_may_not_be_off_by_its_whole_update(self):
        fields = {"signature": "global const float* x, global uint* y", "tolerance": 1e-5}
        args = [buffer("in"), buffer("inout", "u32")]
        body = "if (P == 0 || i < 16) y[i] += x[i] > 0;"
        self.assertEqual(list(self.settings(body, [0, 1], args=args, **fields)), [1])

    def test_rounding_passes_in_kernels_that_have_no_float_input(self):
        total = "float s = 0; for (int j = 0; j < 256; ++j) s += x[i * 256 + (P ? 255 - j : j)]"
        for signature, args, rest in [
            (
                "global float* x",
                [buffer("inout", count="N * 256")],
                "; for (int j = 0; j < 256; ++j) x[i * 256 + j] -= s / 256;",
            ),
            (
                "global const uchar* x, global float* y",
                [buffer("in", "u8", "N * 256"), buffer("out")],
                " / 255.f; y[i] = s / 256 - 0.5f;",
            ),
        ]:
            fields = {"signature": signature, "args": args, "tolerance": 1e-5}
            self.assertEqual(self.settings(total + rest, [0, 1], **fields), {})

    def test_a_sum_in_another_order_passes(self):
        row = """float s = 0;
          for (int j = 0; j < 4096; ++j) s += TERM(x[i * 4096 + (P ? 4095 - j : j)]);"""
        args = [buffer("in", count="N * 4096"), buffer("out")]
        for term in ("v", "v * 1e-6f", "v * 1e6f"):
            with self.subTest(term):
                fields = {"prelude": f"#define TERM(v) ({term})\n", "args": args, "tolerance": 1e-4}
                self.assertEqual(self.settings(row + "y[i] = s;", [0, 1], **fields), {})

    def test_outputs_that_are_all_rounding_pass_and_a_real_error_in_them_does_not(self):
        body = """
          float s = 0, t = 0;
          for (int j = 0; j < 256; ++j) s += x[i * 256 + j];
          for (int j = 0; j < 256; ++j) t += x[i * 256 + (j * (P == 1 ? 7 : 3)) % 256];
          y[i] = s - t + (P == 2 ? 5e-3f : 0);"""
        args = [buffer("in", count="N * 256"), buffer("out")]
        self.assertEqual(list(self.settings(body, [0, 1, 2], args=args, tolerance=0.01)), [2])

    def test_an_update_is_judged_against_its_own_size(self):
        body = """
          if (P == 0) y[i] -= 1e-5f * x[i];
          if (P == 2) y[i] -= 0.5e-5f * x[i];
          if (P == 3 && i % 2) y[i] -= 1e-5f * x[i];
          for (int j = 0; P == 4 && j < 2; ++j) ((volatile global float*)y)[i] -= 0.5e-5f * x[i];"""
        args = [buffer("in"), buffer("inout")]
        rejected = self.settings(body, [0, 1, 2, 3, 4], args=args, tolerance=1e-4)
        self.assertEqual(sorted(rejected), [1, 2, 3])
        self.assertIn("wrote nothing", rejected[1])

    def test_integers_beside_floats_are_exact_unless_they_have_a_tolerance(self):
        body = "y[i] = x[i] * (1 + P * 1e-6f); at[i] = 100000 + i + P;"
        fields = {"signature": "global const float* x, global float* y, global int* at"}
        args = [buffer("in"), buffer("out"), buffer("out", "s32")]
        rejected = self.settings(body, [0, 1], args=args, tolerance=1e-3, **fields)
        self.assertIn("(at), element 0 is 100001, not 100000", rejected[1])
        self.assertIn("an argument can have its own", rejected[1])
        args[2]["tolerance"] = 1e-4
        self.assertEqual(self.settings(body, [0, 1], args=args, tolerance=1e-3, **fields), {})

    def test_the_tolerance_covers_integers_that_are_all_the_output(self):
        fields = {"signature": "global const float* x, global uchar* y", "tolerance": 0.02}
        args = [buffer("in"), buffer("out", "u8")]
        rejected = self.settings("y[i] = 100 + 20 * x[i] + P;", [0, 1, 9], args=args, **fields)
        self.assertEqual(list(rejected), [9])

    def test_a_baseline_that_proves_nothing_is_refused(self):
        for body, reason in {
            "y[i] = i > 5 ? NAN : x[i];": "58 of the 64 elements",
            "y[i] = i > 5 ? exp(200 + x[i]) : x[i];": "NaN or infinite",
            "y[i] = INFINITY;": "NaN or infinite",
            "y[i] = 0 * x[i];": "only zeros",
        }.items():
            with self.subTest(body):
                self.assertIn(reason, self.refusal(body))

    def test_a_baseline_that_may_mean_it_gets_at_most_a_warning(self):
        self.write("zeros.bin", bytes(256))
        alone = {"signature": "global float* y", "args": [buffer("out")]}
        in_place = {"args": [buffer("in"), buffer("inout")]}
        for body, fields, warning in [
            ("if (x[i] <= 0) y[i] = 0;", in_place, ""),
            ("if (x[i] <= 0) y[i] = -INFINITY;", in_place, "NaN or infinite"),
            ("y[i] *= 0;", {**alone, "args": [buffer("inout")]}, "only zeros"),
            ("y[i] = log(x[i]);", {}, "NaN or infinite"),
            ("y[i] = i % 8 ? -INFINITY : x[i];", {}, "NaN or infinite"),
            ("if (i < 32) y[i] = x[i];", {}, "leaves 32 of the 64 elements"),
            ("y[i] = 0;", alone, ""),
            ("y[i] = 0;", {"args": [buffer("in"), buffer("out", expected="zeros.bin")]}, ""),
        ]:
            with self.subTest(body):
                self.assertEqual(self.settings(body + "(void)P;", [0], **fields), {})
                warnings = [line for line in self.log.splitlines() if "the baseline" in line]
                self.assertEqual([warning in line for line in warnings], [True] * bool(warning))

    def test_a_baseline_that_writes_less_than_others_is_refused(self):
        # The right one is too slow to be checked for its own sake.
        slow = "volatile float s = x[i]; for (int j = 0; j < 100 * (P == 1); ++j) s = s;"
        for covered in ("N / P", "N - 16 * (P - 1)"):
            fields = {"params": {"P": [4, 1]}, "global": [covered], "sizes": {"N": 1 << 20}}
            out = self.refusal(slow + "y[i] = s;", "--mode", "rapid", **fields)
            self.assertRegex(out, r"baseline \(k P=4.*unwritten that k P=1 lws=16 writes")

    def test_a_written_minus_one_is_not_taken_for_unwritten(self):
        fields = {"signature": "global const float* x, global int* y"}
        args = [buffer("in"), buffer("out", "s32")]
        rejected = self.settings("y[i] = x[i] > 0 ? i : P - 1;", [0, 1], args=args, **fields)
        self.assertIn("is 0, not -1", rejected[1])

    def test_a_baseline_that_is_outvoted_stores_nothing(self):
        body = "y[i] = x[i] + (P == 1);"
        for mode in ("rapid", "exhaustive"):
            out = self.refusal(body, "--mode", mode, params={"P": [1, 2, 3]})
            self.assertIn("the baseline (k P=1 lws=16) is the odd one out: 2 settings", out)
            self.assertIn("Give a 'reference'", out)

    def test_slow_settings_and_those_before_a_crash_vote_too(self):
        # Checks of this size are too dear to be made of every candidate.
        slow = "volatile float s = x[i]; for (int j = 0; j < 20 * (P > 1); ++j) s = s;"
        fields = {"sizes": {"N": 1 << 20}, "params": {"P": [0, 1, 2, 3, 4]}}
        self.assertIn("3 settings", self.refusal(slow + "y[i] = s + (P > 1);", **fields))
        for last in range(1, 4):
            body = f"y[i + (P == {last})] = x[i] + (P > 0);"
            self.assertIn("2 settings", self.refusal(body, params={"P": [0, 1, 2, 3]}))

    def test_settings_that_could_not_be_right_have_no_vote(self):
        signature = "global const float* x, global int* y"
        fields = {"signature": signature, "args": [buffer("in"), buffer("out", "s32")]}
        for body in ("y[i] = P ? 0 : 100 * x[i];", "if (i < 60 || !P) y[i] = 100 * x[i];"):
            self.assertEqual(sorted(self.settings(body, [0, 1, 2], **fields)), [1, 2])

    def test_a_baseline_that_none_agrees_with_is_pointed_out(self):
        body = "y[i] = x[i] + (P == 1);"
        self.settings(body, [1, 2])
        self.assertIn("no other setting that was checked agrees", self.log)
        self.settings(body, [2, 1, 3])
        self.assertNotIn("the baseline", self.log)


class MeaningTest(KernelTest):
    def test_a_float_argument_is_computed_in_floating_point(self):
        self.write("want.bin", struct.pack("64f", *[1 / 64 + 32.5] * 64))
        scalar = {"type": "f32", "value": ["1 / N", "0.5 * (N + 1)"]}
        args = [buffer("out", expected="want.bin"), scalar]
        self.case("y[i] = s.x + s.y;", "global float* y, float2 s", args=args, local=[16])
        self.assertNotIn("floating point", self.tune().stderr)
        scalar["value"] = ["1 / N", "(N + 1) / 2"]
        self.case("y[i] = s.x + s.y;", "global float* y, float2 s", args=args, local=[16])
        self.assertIn("it is 32.5 and not 32", self.tune().stderr)

    def test_the_source_of_a_case_that_is_left_out_is_no_output(self):
        self.case(COPY)
        ops = self.suite({"op": "flatten", "shape": "1x1x1x16"}, name="ops.json")
        flags = ["--filter", "flatten", "--out", "my kernels/k.cl"]
        self.lwstune("bench", ops, "suite.json", *flags, code=2)
        self.assertIn(COPY, self.read("my kernels/k.cl"))

    def test_parameters_that_change_nothing_are_warned_of(self):
        prelude = """
          #ifndef GUARD_H
          #define GUARD_H
          #ifndef UNROL
          #define UNROL 1
          #endif
          #ifndef VEC
          #define VEC 1
          #endif
          #if !defined(ROWS)
          #define ROWS 1
          #endif
          #endif  // UNROL
          #if defined(FAST)
          #endif
          #ifdef QUICK
          #endif
        """
        names = ["TILE", "UNROL", "FAST", "QUICK", "VEC", "ROWS", "GROUP"]
        self.case(
            "y[i] = x[i] * (TILE + 0 * VEC * ROWS);",
            prelude=prelude,
            params={name: [1, 2] for name in names},
            constraints=[" == ".join(names)],
            sizes={"N": [64, 128]},
            local=["GROUP"],
        )
        log = self.tune().stderr
        for text in ("UNROL occurs nowhere", "#if FAST", "#if QUICK"):
            self.assertEqual(log.count(text), 1, log)
        self.assertEqual(log.count("suite.json: case 1"), 3, log)
        self.assertEqual({entry["candidates"] for entry in self.entries().values()}, {2})

    def test_a_source_that_overrides_the_suite_is_refused(self):
        self.write("my kernels/tile.h", "#ifndef TILE_H\n#define TILE_H\n#define TILE 4\n#endif\n")
        for prelude, fields, text in [
            ('#include "tile.h"', {"params": {"TILE": [4, 8]}}, "parameter TILE"),
            ("#undef TILE\n#define TILE 4", {"params": {"TILE": [8]}}, "parameter TILE"),
            ("#define TILE 4", {"define": {"TILE": "N / 8"}}, "macro TILE"),
            ("#define TILE 1\n#define N 32", {"define": ["N"]}, "size N"),
            ("#define TILE 1\n#define N 64", {"define": ["N"]}, ""),
            ("#define TILE 4", {"params": {"TILE": [4]}}, ""),
        ]:
            with self.subTest(prelude):
                self.case("y[i] = x[i] * TILE;", prelude=prelude + "\n", local=[16], **fields)
                log = self.lwstune("check", "suite.json", code=2 if text else 0)
                self.assertEqual(
                    f"defines the {text} itself" in log.stderr + log.stdout, bool(text)
                )
                if text:
                    self.tune(code=2)

    def test_types_are_checked_through_typedefs(self):
        prelude = """
          typedef float real; typedef real wide __attribute__((ext_vector_type(4)));
          typedef global const float* source; typedef uint bits; typedef struct { int a; } pair;
        """
        good = [buffer("in"), buffer("out")]
        ints = [buffer("in", "s32"), buffer("out")]
        for signature, args, code, text in [
            (
                "global real* x, global real* y, real s",
                [*good, {"type": "s32", "value": 3}],
                2,
                "(s)",
            ),
            (
                "global const wide* x, global float* y",
                ints,
                2,
                "made of float, but the suite says s32",
            ),
            ("source x, global float* y", ints, 2, "the suite says s32"),
            ("global bits* x, global float* y", good, 0, "made of int, but the suite says f32"),
            ("source x, global real* y, pair p", [*good, {"type": "s32", "value": 3}], 0, ""),
        ]:
            with self.subTest(signature):
                self.case("y[i] = i;", signature, prelude=prelude, args=args, local=[16])
                log = self.tune("--force", code=code).stderr
                self.assertIn(text, log)
                self.assertEqual("field 'args'" in log, bool(text), log)

    def test_a_first_setting_that_cannot_run_gives_way(self):
        for body, local in [
            ("local float s[P == 1 ? 1 << 24 : 1]; s[i * (P == 1)] = x[i]; y[i] = *s;", 1),
            ("\n#if P == 1\n#error too large\n#endif\n" + COPY, 1),
            ("y[i + ((long)(P == 1) << 40)] = x[i];", 1),
            (COPY, "P == 1 ? 1 << 20 : 1"),
        ]:
            with self.subTest(body):
                self.case(body, params={"P": [1, 2, 3]}, local=[local])
                self.tune("--force")
                self.assertIn(self.entry()["params"]["P"], (2, 3))
                self.assertIsNotNone(self.entry()["default_time_ns"])
        self.lwstune("bench", "suite.json", "--processes", 1, "--benchmark_min_time=0.001")

    def test_a_case_is_tuned_without_a_copy_that_does_not_fit(self):
        # PoCL then allows 256 MiB in a buffer.
        self.env["POCL_MEMORY_LIMIT"] = "1"
        big = buffer("in", "u8", 200 << 20, init=1)
        signature = "global uchar* a, global uchar* b, global uchar* c, global float* y"
        self.case(
            "y[i] = a[i] + b[i] + c[i];", signature, args=[big] * 3 + [buffer("out")], local=[16]
        )
        self.tune()
        self.assertIsNone(self.entry()["copy_time_ns"])


class IncludesTest(KernelTest):
    def test_the_working_folder_does_not_choose_the_header(self):
        self.write("want.bin", struct.pack("64f", *[2] * 64))
        self.write("my kernels/direct.h", "#define F 2\n")
        self.write("my kernels/outer.h", "#include <inner.h>\n")
        self.write("more/inner.h", "#define F 2\n")
        for name in ("direct.h", "inner.h"):
            self.write(name, "#define F 3\n")
        for prelude in (
            '#include "direct.h"',
            '#include "outer.h"',
            '#define H "direct.h"\n#include H',
        ):
            with self.subTest(prelude):
                args = [buffer("in"), buffer("out", expected="want.bin")]
                self.case(
                    "y[i] = F;", prelude=prelude + "\n", args=args, local=[16], options="-I more"
                )
                self.tune("--force")


if __name__ == "__main__":
    unittest.main()
