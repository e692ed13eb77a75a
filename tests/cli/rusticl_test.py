"""The main job on a second real driver: Mesa's rusticl, on the CPU through llvmpipe."""

import json
import os
import unittest

from harness import GOLDEN, KernelTest

DRIVER = os.environ.get("LWSTUNE_RUSTICL")


@unittest.skipUnless(DRIVER, "LWSTUNE_RUSTICL is unset; tools/test sets it")
class RusticlTest(KernelTest):
    def setUp(self):
        super().setUp()
        self.env["OCL_ICD_VENDORS"] = DRIVER
        self.env["RUSTICL_ENABLE"] = "llvmpipe"
        self.env["LP_NUM_THREADS"] = "2"
        # Each process would otherwise translate libclc again.
        self.env["XDG_CACHE_HOME"] = os.environ.get("TEST_TMPDIR", str(self.folder))

    def tune_bench_and_look_up(self):
        self.tune("--device=llvmpipe", "--mode=rapid", "--jobs=1")
        flags = ["--device=llvmpipe", "--processes=1", "--benchmark_min_time=0.002"]
        self.lwstune("bench", "suite.json", "--db=db.json", "--out=out.json", *flags)
        rows = json.loads(self.read("out.json"))["benchmarks"]
        self.assertEqual(len(rows), 3 * len(self.entries()))
        # No launch is this short, but the clock of Mesa 22.3 says 1 ns for each.
        self.assertGreater(min(row["real_time"] for row in rows), 100)
        for config_id, entry in self.entries().items():
            self.assertGreater(entry["time_ns"], 100)
            if self.record()["driver"].startswith("22."):
                self.assertEqual(entry["clock"], "host")
            found = json.loads(self.lwstune("db", "lookup", "db.json", config_id, "--json").stdout)
            self.assertEqual((found["match"], found["lws"]), ("exact", entry["lws"]))
            (tuned,) = [row for row in rows if row["name"].startswith(f"{config_id}/tuned")]
            self.assertEqual(tuned["launch_source"], "exact")

    def test_built_in_ops(self):
        self.suite(
            {"op": "channel_shuffle", "shape": "2x12x7x7", "groups": 4, "dtype": "u8"},
            {"op": "im2col", "shape": "1x3x9x11", "kernel": "3x3", "dtype": "f32"},
        )
        self.tune_bench_and_look_up()
        for entry in self.entries().values():
            self.assertNotIn("rejected", entry)

    def test_a_users_kernel(self):
        self.case("y[i] = x[i] * (P == 3 ? 3 : 2);", params={"P": [1, 2, 3]}, local=[16])
        self.tune("--device=llvmpipe", "--mode=exhaustive", "--jobs=2")
        self.assertEqual([name.split()[1] for name in self.rejected()], ["P=3"])
        self.tune_bench_and_look_up()

    def test_a_golden_case_of_each_op(self):
        self.check_golden({case["op"]: case for case in GOLDEN}.values(), "--device=llvmpipe")

    def test_it_says_that_the_variable_is_unset(self):
        del self.env["RUSTICL_ENABLE"]
        self.assertIn("RUSTICL_ENABLE is unset", self.lwstune("devices").stderr)


if __name__ == "__main__":
    unittest.main()
