"""What the commands store and show of a user's kernel: its recipe, values and rates."""

import csv
import json
import unittest

from harness import KernelTest, flatten

QUICK = ["--benchmark_min_time=0.001"]


class RecipeTest(KernelTest):
    def look_up(self, *args):
        return self.lwstune("db", "lookup", "db.json", "k_N=64", *args).stdout

    def test_tune_gives_a_kept_entry_the_recipe_that_it_lacks(self):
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


class RatesTest(KernelTest):
    def setUp(self):
        super().setUp()
        self.case("y[i] = x[i];", local=[8], flops="3000 * N", bytes="8000 * N")
        (case,) = json.loads(self.read("suite.json"))["cases"]
        self.suite({**case, "name": "bytes", "flops": 0}, case)

    def test_the_tables_have_the_columns_that_some_case_needs(self):
        table = self.tune().stdout.splitlines()
        self.assertRegex(table[0], r"GFLOP/s +GB/s +winner")
        rate = float(table[2].split()[-4])
        self.assertAlmostEqual(rate * self.entries()["k_N=64"]["time_ns"] / 192000, 1, delta=0.02)
        self.assertEqual(table[1].split()[-4], "-")
        self.assertRegex(self.tune("--filter", "bytes").stdout, r"share of copy +GB/s +winner")
        self.use_fake()
        self.suite(flatten(64))
        self.assertRegex(self.tune("--mode", "rapid").stdout, r"share of copy +winner")

    def test_every_row_of_the_results_has_its_own_rates(self):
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

    def test_csv_has_flops_though_the_first_case_has_none(self):
        flags = ["--benchmark_format=csv", "--benchmark_filter=tuned", "--processes", 1]
        output = self.lwstune("bench", "suite.json", *flags, *QUICK).stdout
        first, second = csv.DictReader(output.splitlines())
        self.assertEqual(first["flops_per_second"], "")
        ratio = float(second["flops_per_second"]) / float(second["bytes_per_second"])
        self.assertAlmostEqual(ratio, 3 / 8, places=4)


if __name__ == "__main__":
    unittest.main()
