"""Kernels that give the right output once, by luck, and must not win. Each is the faster one."""

import itertools
import json
import struct
import unittest

from harness import ROOT, KernelTest, buffer


def delay(steps):
    return f"float w = i; for (int j = 0; j < {steps}; ++j) w = sin(w); if (w < -2) return;"


# Of the right setting.
SLOW = delay("100 * (P == 0)")


class BackgroundTest(KernelTest):
    def assert_rejected(self, body, cause, signature=None, **fields):
        fields = {"params": {"P": [0, 1]}, "local": [16], "sizes": {"N": 1024}, **fields}
        self.case(SLOW + body, *filter(None, [signature]), define=["N"], **fields)
        self.assert_winner({"P": 0}, {"k P=1 lws=16": cause})

    def test_a_read_outside_a_buffer(self):
        beside = "(P || i + 1 < N ? x[i + 1] : {})"
        for value in (
            f"x[i] + {beside.format(0)}",
            "x[i] + (P || i > 0 ? x[(int)i - 1] : 0)",
            # These two take no notice of a NaN.
            f"fmax(x[i] * x[i], {beside.format(0)})",
            f"fmin(-1 - x[i] * x[i], {beside.format(0)})",
        ):
            with self.subTest(value):
                self.assert_rejected(f"y[i] = {value};", "it reads outside a buffer")
        self.assert_rejected(
            f"y[i] = min(x[i], {beside.format('x[i]')});",
            "it reads outside a buffer",
            "global const uint* x, global uint* y",
            args=[buffer("in", "u32", init={"range": [1, 100]}), buffer("out", "u32")],
        )

    def test_a_read_outside_that_is_only_compared(self):
        for value in ("x[i]", 1, 2):
            self.assert_rejected(
                f"y[i] = (P || i + 1 < N) && x[i + 1] == {value};",
                "it reads outside a buffer",
                "global const int* x, global int* y",
                args=[buffer("in", "s32", init={"range": [1, 3]}), buffer("out", "s32")],
            )

    def test_work_that_is_skipped_where_the_output_is_there_already(self):
        body = "if (P && y[i] > 0 && y[i] < 100) return;" + delay("100 * P") + "y[i] = 50 + x[i];"
        self.case(SLOW.replace("w", "v") + body, params={"P": [0, 1]}, local=[16])
        self.assert_winner({"P": 0}, {"k P=1 lws=16": "it does less work"})

    def test_an_output_that_is_left_as_the_poison(self):
        cause = "it depends on what an output or scratch held before"
        signature = "global const float* x, global uchar* y"
        body = "if (x[i] < 0) y[i] = 0; else if (!P) y[i] = 255;"
        for check in ("each", "sorted"):
            args = [buffer("in"), buffer("out", "u8", check=check)]
            self.assert_rejected(body, cause, signature, args=args)
        self.write("want.bin", bytes([0, 255] * 512))
        self.assert_rejected(
            "if (i % 2 == 0) y[i] = 0; else if (!P) y[i] = 255;",
            cause,
            signature,
            args=[buffer("in"), buffer("out", "u8", expected="want.bin")],
        )
        image = {"image": "1d", "type": "unorm8", "width": "N", "role": "out"}
        self.assert_rejected(
            "if (x[i] < 0 || !P) write_imagef(y, (int)i, (float4)(x[i] >= 0));",
            cause,
            "global const float* x, write_only image1d_t y",
            args=[buffer("in"), image],
        )

    def test_scratch_that_is_not_cleared(self):
        self.assert_rejected(
            "if (!P) t[i] = UINT_MAX; atomic_min(t + i, x[i]); y[i] = t[i];",
            "it depends on what an output or scratch held before",
            "global const uint* x, global uint* y, global uint* t",
            args=[buffer(role, "u32") for role in ("in", "out", "scratch")],
        )

    def test_local_memory_that_is_not_written(self):
        body = """
          int l = get_local_id(0);
          if (!P && l == 0) t[16] = 0;
          t[l] = x[i];
          barrier(CLK_LOCAL_MEM_FENCE);
          y[i] = t[l] + t[l + 1];"""
        cause = "wrong output"
        self.assert_rejected("local float t[17];" + body, cause)
        signature = "global const float* x, global float* y, local float* t"
        args = [buffer("in"), buffer("out"), buffer("local", count=17)]
        self.assert_rejected(body, cause, signature, args=args)

    def test_local_memory_that_the_driver_does_not_report(self):
        self.env["OPENCL_LAYERS"] = str(ROOT / "tests/fake_driver/libunreported_local_memory.so")
        self.test_local_memory_that_is_not_written()
        signature = "global const float* x, global float* y, local float* t"
        args = [buffer("in"), buffer("out"), buffer("local", count=30000)]
        body = "if (!P) t[29999] = 0; barrier(CLK_LOCAL_MEM_FENCE); y[i] = x[i] + t[29999];"
        self.assert_rejected(body, "wrong output", signature, args=args)

        args[-1] = buffer("local", count="P * LOCAL_MEM_BYTES")
        self.case("y[i] = x[i] + t[0];", signature, args=args, params={"P": [1]})
        self.assertIn("bytes of local memory", self.lwstune("check", "suite.json", code=2).stderr)

    def test_the_next_best_wins_whatever_the_mode_or_the_budget(self):
        body = delay("20 * P") + "y[i] = x[i] + (P < 2 || i + 1 < 1024 ? x[i + 1] : 0);"
        for flags in (["--mode=rapid"], ["--budget=60s"]):
            self.case(body, sizes={"N": 1024}, params={"P": [20, 0, 1, 2]})
            self.tune("--force", *flags)
            self.assertEqual(self.entry()["params"], {"P": 2})

    def test_a_baseline_that_fails_does_not_stay(self):
        body = SLOW + "y[i] = x[i] + (P || i < 63 ? x[i + 1] : 0);"
        self.case(body, params={"P": [1, 0]}, local=[16])
        self.assert_winner({"P": 0}, {"k P=1 lws=16": "it reads outside"})
        self.case(body, params={"P": [1]}, local=[16])
        self.assertIn("it reads outside", self.tune(code=1).stdout)

    def test_what_the_baseline_leaves_unwritten_may_stay_so(self):
        for body, output in [
            ("if (i % 8) y[i] = x[i];", buffer("out")),
            ("if (x[i] > 0) y[atomic_inc(n)] = x[i];", buffer("out", check="sorted")),
        ]:
            self.case(
                body + "(void)P;",
                "global const float* x, global float* y, global int* n",
                params={"P": [0, 1]},
                local=[16],
                args=[buffer("in"), output, buffer("scratch", "s32", 1, init=0)],
            )
            self.assert_winner({}, {})


class RaceTest(KernelTest):
    """A variable that outlives a launch stands in for a race, which no test can count on."""

    def racy(self, goes_wrong, sizes):
        self.case(
            SLOW + f"y[i] = x[i] + (P && i == 0 ? (++launches, {goes_wrong}) : 0);",
            prelude="#define launches (*(volatile local uint*)(cells + 2048))\n",
            signature="global const float* x, global float* y, local uint* cells",
            params={"P": [0, 1]},
            define=["N"],
            sizes={"N": sizes},
            local=[16],
            args=[buffer("in"), buffer("out"), buffer("local", "u32", 1)],
        )
        # PoCL then has one block of local memory, far longer than any kernel here asks for.
        self.env["POCL_MAX_PTHREAD_COUNT"] = "1"

    def test_one_launch_in_many_is_enough(self):
        self.racy("launches % 16 == 15 && launches > 1", 64)
        self.assert_winner({"P": 0}, {"k P=1 lws=16": "varies between launches"})

    def test_a_setting_that_varies_at_one_size_wins_at_no_other(self):
        for sizes in ([64, 128], [128, 64]):
            self.racy("N == 128 ? launches % 1000 + 1 : 0", sizes)
            log = self.tune("--force").stderr
            self.assertEqual([one["params"] for one in self.entries().values()], [{"P": 0}] * 2)
            self.assertEqual("removed its stored winner" in log, sizes[0] == 64, log)

    def test_the_winner_of_an_earlier_run_goes_only_if_it_fails_itself(self):
        for goes_wrong, winner in [("0", 1), ("launches % 16 == 15", 0)]:
            (self.folder / "db.json").unlink(missing_ok=True)
            self.racy(f"N == 128 ? launches % 1000 + 1 : {goes_wrong}", [64, 128])
            self.tune("--filter=N=64")
            # As if it had passed by luck.
            document = json.loads(self.read("db.json"))
            entry = document["devices"][0]["entries"]["k_N=64"]
            entry.update(params={"P": 1}, rejected={})
            self.write("db.json", json.dumps(document))
            self.tune()
            self.assertEqual(self.entries()["k_N=64"]["params"], {"P": winner})

    def test_a_setting_that_is_plainly_wrong_at_one_size_may_win_at_another(self):
        self.racy("N == 128", [64, 128])
        self.tune()
        winners = {name: one["params"]["P"] for name, one in self.entries().items()}
        self.assertEqual(winners, {"k_N=64": 1, "k_N=128": 0})


class SameStateTest(KernelTest):
    def test_a_launch_cannot_skip_its_work_by_what_the_last_one_left(self):
        body = "y[i] = x[i]; if (P && done[i] == 1) return;" + delay("STEPS * (1 + 4 * P)")
        fills = (buffer("out", "s32", init=0), buffer("scratch", "s32"))
        # Short launches are timed in batches, and long ones singly.
        for done, steps in itertools.product(fills, (2, 100)):
            self.case(
                body + "done[i] = 1;",
                "global const float* x, global float* y, global int* done",
                define={"STEPS": steps},
                sizes={"N": 1024},
                params={"P": [0, 1]},
                local=[16],
                args=[buffer("in"), buffer("out"), done],
            )
            self.assert_winner({"P": 0}, {})


class RoundingTest(KernelTest):
    ROW = "float s = 0, q = 0; x += 64 * i;"

    def rows(self, body, right, order):
        rows = [[5 + 1e-3 * ((7 * i + j * j) % 31 - 15) / 9 for j in range(64)] for i in range(64)]
        data = struct.pack("4096f", *(value for row in rows for value in row))
        stored = struct.unpack("4096f", data)
        self.write("x.bin", data)
        self.write("y.bin", struct.pack("64f", *(right(stored[64 * i :][:64]) for i in range(64))))
        args = [buffer("in", count=4096, init={"file": "x.bin"}), buffer("out", expected="y.bin")]
        self.case(self.ROW + body, params={"P": order}, local=[16], args=args, tolerance=1e-4)

    def test_an_unstable_kernel_does_not_excuse_itself(self):
        body = """
          for (int j = 0; j < 64; ++j) s += x[j] - (P ? 0 : x[0]);
          for (int j = 0; j < 64; ++j) q += P ? x[j] * x[j] : pown(x[j] - x[0] - s / 64, 2);
          y[i] = q / 64 - (P ? s / 64 * s / 64 : 0);"""

        def variance(row):
            return sum((value - sum(row) / 64) ** 2 for value in row) / 64

        for order in ([0, 1], [1, 0]):
            self.rows(body, variance, order)
            self.assert_winner({"P": 0}, {"k P=1 lws=16": "wrong output"})

    def test_terms_that_cancel_are_still_allowed_for(self):
        body = "for (int j = 0; j < 64; ++j) s += x[P == 1 ? 63 - j : j]; y[i] = x[0] - s / 64;"
        body += "if (P == 2) y[i] = 1;"
        self.rows(body, lambda row: row[0] - sum(row) / 64, [2, 0, 1])
        self.assert_winner({}, {"k P=2 lws=16": "wrong output"})


class UncheckedTest(KernelTest):
    def test_t4_results_call_only_checked_candidates_correct(self):
        # Checks of this size are too dear to be made of every candidate.
        body = "for (volatile int j = 0; j < 10 * (P > 8); ++j) {} y[i] = x[i] + (P > 8) * P;"
        values = list(range(12))
        self.case(body, sizes={"N": 1 << 21}, params={"P": values}, local=[256], reference="right")
        with open(self.folder / "my kernels/k.cl", "a") as source:
            source.write("kernel void right(global const float* x, global float* y) {")
            source.write("y[get_global_id(0)] = x[get_global_id(0)]; }")
        self.tune("--t4=t4")
        results = json.loads(self.read("t4/k_N=2097152.t4.json"))["results"]
        self.assertEqual(
            {one["configuration"]["P"]: (one["correctness"], one["invalidity"]) for one in results},
            {P: (0, "correctness") if P > 8 else (1, "correct") for P in values},
        )


if __name__ == "__main__":
    unittest.main()
