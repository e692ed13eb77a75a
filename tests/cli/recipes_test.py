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
        del database["devices"][0]["entries"]["k_N=64"]["recipe"], database["families"]
        self.write("db.json", json.dumps(database))
        self.assertEqual(self.look_up(), "exact: k V=3 lws=8\n")
        self.assertIn("tuned already", self.tune().stderr)
        self.assertEqual(self.read("db.json"), tuned)

    def test_every_command_shows_values(self) -> None:
        params = {"T": ["float", "int"], "S": [0.5], "FAST": [True]}
        self.case("y[i] = (T)x[i] * S * FAST;", params=params, local=[8])
        winner, wrong = (f"k FAST=true S=0.5 T={name} lws=8" for name in params["T"])
        tuned = self.tune()
        self.assertIn(winner, tuned.stdout)
        self.assertIn(f"k_N=64: {winner}, ", tuned.stderr)
        self.assertIn(f"rejected {wrong}: wrong output", tuned.stderr)
        self.assertEqual(list(self.rejected()), [wrong])
        self.assertEqual(self.entry()["params"], {"FAST": True, "S": 0.5, "T": "float"})
        answer = json.loads(self.look_up("--json"))
        self.assertEqual([answer["params"], answer["values"]], [self.entry()["params"]] * 2)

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


class ChangedCaseTest(KernelTest):
    def setUp(self) -> None:
        super().setUp()
        self.case("y[i] = x[i];", params={"WG": [8]}, local=["WG"])
        self.tune()

    def look_up(self, *args: str, code: int = 0) -> str:
        return self.lwstune("db", "lookup", "db.json", "k_N=64", *args, code=code).stdout

    def bench(self) -> tuple[str, str, str]:
        flags = ["--db", "db.json", "--out", "r.json", "--processes", 1, *QUICK]
        log = self.lwstune("bench", "suite.json", *flags).stderr
        row = json.loads(self.read("r.json"))["benchmarks"][0]
        return row["launch"], row["launch_source"], log

    def test_a_new_parameter_takes_its_default(self) -> None:
        params = {"WG": [4, 8], "PAD": [0, 1], "T": ["int", "float"]}
        self.case("y[i] = x[i];", params=params, local=["WG"], default={"PAD": 1})
        self.assertRegex(self.look_up("--suite", "suite.json"), r"^stale \(case changed\): k WG=8")
        self.assertEqual(self.bench()[:2], ("k PAD=1 T=int WG=8 lws=8", "stale (case changed)"))

    def test_a_winner_that_the_suite_no_longer_allows_is_a_miss(self) -> None:
        for fields in [
            {"params": {"WG": [4]}},
            {"params": {"WG": [4, 8]}, "constraints": "WG < 8"},
        ]:
            self.case("y[i] = x[i];", local=["WG"], **fields)
            self.assertEqual(self.look_up("--suite", "suite.json", code=4), "")
            launch, source, log = self.bench()
            self.assertEqual((launch, source), ("k WG=4 lws=4", "default"))
            self.assertIn("k WG=8 lws=8, is not timed", log)

    def test_a_source_that_lies_nearby_is_checked_without_the_suite(self) -> None:
        self.assertTrue(json.loads(self.look_up("--json"))["source_checked"])
        self.assertRegex(self.look_up(), "^exact")
        self.case("y[i] = -x[i];", params={"WG": [8]}, local=["WG"])
        self.assertEqual(self.look_up(), "stale (source changed): k WG=8 lws=8\n")
        (self.folder / "my kernels/k.cl").unlink()
        self.assertFalse(json.loads(self.look_up("--json"))["source_checked"])


class Version1Test(KernelTest):
    def test_indices_in_an_entry_and_its_search_get_their_values_from_the_suite(self) -> None:
        self.case(
            "y[i] = (T)x[i];",
            params={"T": ["int", "float", "double"]},
            default={"T": "float"},
            local=[8],
        )
        self.tune("--mode=rapid")
        database = json.loads(self.read("db.json"))
        (record,) = database["devices"]
        hashes = {key: self.entry()[key] for key in ("source_hash", "case_hash")}
        entry = {"variant": "k", "params": {"T": 1}, "lws": [8, 1, 1], "mode": "rapid", **hashes}
        record["entries"]["k_N=64"] = entry | {"places_for": hashes["case_hash"]}
        record["searches"]["k_N=64"] = {
            "source_hash": "".join(hashes.values()),
            "mode": "normal",
            "ratios": {"k T=1 lws=8": 1},
            "rejected": {"k T=2 lws=8": "crashed: as stored"},
        }
        self.write(
            "db.json", json.dumps({"format": "lwstune-db", "version": 1, "devices": [record]})
        )
        self.lwstune("db", "lookup", "db.json", "k_N=64", code=4)
        self.assertIn("tuned already", self.tune("--mode=rapid").stderr)
        self.assertIn(
            "options: -DT=float", self.lwstune("db", "lookup", "db.json", "k_N=64").stdout
        )
        self.tune()
        self.assertEqual(self.rejected()["k T=double lws=8"], "crashed: as stored")
        self.assertIn("wrong output", self.rejected()["k T=int lws=8"])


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
