"""What the commands store and show of a user's kernel: its recipe, values and rates."""

import csv
import json
import unittest

from harness import KernelTest, flatten

QUICK = ["--benchmark_min_time=0.001"]


class RecipeTest(KernelTest):
    def look_up(self, *args: str) -> str:
        return self.lwstune("db", "lookup", "db.json", "k_N=64", *args).stdout

    def test_tune_gives_a_kept_entry_the_recipe_that_it_lacks(self) -> None:
        self.case("y[i] = x[i];", params={"V": [3]}, local=[8], define=["N"], options="-DX=1")
        self.tune()
        tuned = self.read("db.json")
        self.assertRegex(
            self.look_up(),
            r"^exact: k V=3 lws=8\n  sources: my kernels/k.cl\n  options: .*-DV=3.*\n"
            r"  kernel k: global 64, local 8\n$",
        )
        answer = json.loads(self.look_up("--json"))
        self.assertEqual(answer["stages"], [{"kernel": "k", "global": [64], "local": [8, 1, 1]}])
        self.assertEqual(answer["values"], {"V": 3})

        database = json.loads(tuned)
        del database["devices"][0]["entries"]["k_N=64"]["recipe"]
        self.write("db.json", json.dumps(database))
        self.assertEqual(self.look_up(), "exact: k V=3 lws=8\n")
        self.assertIn("tuned already", self.tune().stderr)
        self.assertEqual(self.read("db.json"), tuned)

    def test_every_command_shows_values_and_no_places(self) -> None:
        params = {"T": ["float", "int"], "S": [0.5], "FAST": [True]}
        self.case("y[i] = (T)x[i] * S * FAST;", params=params, local=[8])
        winner, wrong = (f"k FAST=true S=0.5 T={name} lws=8" for name in params["T"])
        tuned = self.tune()
        self.assertIn(winner, tuned.stdout)
        self.assertIn(f"k_N=64: {winner}, ", tuned.stderr)
        self.assertIn(f"rejected {wrong}: wrong output", tuned.stderr)
        self.assertEqual(list(self.rejected()), [wrong])
        self.assertEqual(self.entry()["params"], {"FAST": 1, "S": 0, "T": 0})
        values = json.loads(self.look_up("--json"))["values"]
        self.assertEqual(values, {"FAST": True, "S": 0.5, "T": "float"})

        self.write("empty.json", '{"format": "lwstune-db", "version": 1, "devices": []}')
        self.lwstune("report", "db.json", "--out", "r.html")
        flags = ["--db", "db.json", "--out", "r.json", "--processes", 1, *QUICK]
        for text in [
            self.look_up(),
            self.lwstune("db", "show", "db.json").stdout,
            self.lwstune("db", "diff", "empty.json", "db.json").stdout,
            self.read("r.html"),
            self.lwstune("bench", "suite.json", *flags).stdout,
            json.loads(self.read("r.json"))["benchmarks"][0]["launch"],
        ]:
            self.assertIn(winner, text)

    def test_the_winning_variants_stages_and_counts_are_looked_up(self) -> None:
        self.write("my kernels/b.cl", "kernel void nothing(global float* y) {}")
        args = [
            {"name": "x", "type": "f32", "count": "N", "role": "in"},
            {"name": "y", "type": "f32", "count": "N", "role": "out"},
            {"name": "t", "type": "f32", "count": "N * V", "role": "scratch"},
        ]
        stages = [
            {"kernel": "k", "global": ["N"], "local": [8], "args": ["x", "t"]},
            {"kernel": "k", "global": ["N"], "args": ["t", "y"]},
        ]
        idle = [{"kernel": "nothing", "global": ["N"], "local": [8], "args": ["y"]}]
        variants = [
            {"name": "twice", "source": "my kernels/k.cl", "stages": stages, "options": "-DW=1"},
            {"name": "idle", "source": ["my kernels/k.cl", "my kernels/b.cl"], "stages": idle},
        ]
        self.case("y[i] = x[i];")
        case = {"name": "k", "sizes": {"N": 64}, "params": {"V": [2]}, "args": args}
        self.suite({**case, "variants": variants})
        self.tune()
        self.assertEqual(list(self.rejected()), ["idle V=2 lws=8"])
        self.assertRegex(
            self.look_up("--suite", "suite.json"),
            r"^exact: twice V=2( stage2.lws=(\d+))? lws=8\n  sources: my kernels/k.cl\n"
            r"  options: -DW=1 -DV=2\n  kernel k: global 64, local 8\n"
            r"  kernel k: global 64, local (?(1)\2|auto)\n  count of t: 128\n$",
        )
        self.write("my kernels/b.cl", "")
        self.assertRegex(self.look_up("--suite", "suite.json"), r"^stale .*: twice .*\n$")

    def test_an_entry_that_a_budget_stopped_has_its_recipe(self) -> None:
        hang = "while (sizeof(T) == 8) ((volatile global float*)y)[i] = 0;"
        self.case(f"{hang} y[i] = x[i];", params={"T": ["float", "float2"]}, local=[8])
        self.lwstune("bench", "suite.json", "--processes", 1, *QUICK)  # fills the driver's cache
        self.tune("--budget", "4s")
        self.assertFalse(self.entry()["finished"])
        self.assertEqual(json.loads(self.look_up("--json"))["options"], "-DT=float")


class RatesTest(KernelTest):
    def setUp(self) -> None:
        super().setUp()
        self.case("y[i] = x[i];", local=[8], bytes="8000 * N")
        (case,) = json.loads(self.read("suite.json"))["cases"]
        self.suite({**case, "name": "bytes"}, {**case, "flops": "3000 * N"})

    def test_the_tables_have_the_columns_that_some_case_needs(self) -> None:
        table = self.tune().stdout.splitlines()
        self.assertRegex(table[0], r"GFLOP/s +GB/s +winner")
        rate = float(table[2].split()[-4])
        self.assertAlmostEqual(rate * self.entries()["k_N=64"]["time_ns"] / 192000, 1, delta=0.02)
        self.assertEqual(table[1].split()[-4], "-")
        self.assertRegex(self.tune("--filter", "bytes").stdout, r"tuned +speed-up +GB/s +winner")
        self.use_fake()
        self.suite(flatten(64))
        self.assertRegex(self.tune("--mode", "rapid").stdout, r"share of copy +winner")

    def test_every_row_of_the_results_has_its_own_rates(self) -> None:
        for flags in [[], ["--processes", 2], ["--benchmark_repetitions=3", "--processes", 1]]:
            bench = ["bench", "suite.json", "--filter", "^k", "--out", "r.json", *QUICK, *flags]
            self.assertRegex(self.lwstune(*bench).stdout, r"GFLOP/s +GB/s +winner")
            rows = json.loads(self.read("r.json"))["benchmarks"]
            for row in rows:
                if "/copy" in row["name"]:
                    self.assertNotIn("bytes_per_second", row)
                elif row.get("aggregate_name", "median") == "median":
                    seconds = row["real_time"] * 1e-9
                    self.assertAlmostEqual(row["flops_per_second"] * seconds, 192000, delta=1)
                    self.assertAlmostEqual(row["bytes_per_second"] * seconds, 512000, delta=1)
                else:
                    self.assertIn("flops_per_second", row)

    def test_csv_has_flops_though_the_first_case_has_none(self) -> None:
        flags = ["--benchmark_format=csv", "--benchmark_filter=tuned", "--processes", 1]
        output = self.lwstune("bench", "suite.json", *flags, *QUICK).stdout
        first, second = csv.DictReader(output.splitlines())
        self.assertEqual(first["flops_per_second"], "")
        ratio = float(second["flops_per_second"]) / float(second["bytes_per_second"])
        self.assertAlmostEqual(ratio, 3 / 8, places=4)


if __name__ == "__main__":
    unittest.main()
