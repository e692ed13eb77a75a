"""T4 results, as `tune` writes them and `simulate` reads them."""

import csv
import gzip
import json
import signal
import unittest
from typing import Any

from harness import KernelTest, flatten, flatten_id

NAME = f"t4/{flatten_id(4096)}.t4.json"


class T4Test(KernelTest):
    def results(self, name: str = NAME) -> list[dict[str, Any]]:
        return json.loads(self.read(name))["results"]

    def simulated(self, name: str) -> str:
        return self.lwstune("simulate", name, "--seeds", 2, "--evaluations", 9, "--json").stdout

    def test_each_fault_has_its_invalidity(self) -> None:
        faults = {2: "build", 4: "wrong", 8: "refuse"}
        self.use_fake(rules=[{"when": [f"ITEMS={n}"], "fault": faults[n]} for n in faults])
        self.suite(flatten(4096))
        self.tune("--mode", "exhaustive", "--t4", "t4")
        expected = {2: "compile", 4: "correctness", 8: "runtime"}
        for result in self.results():
            invalidity = expected.get(result["configuration"]["items"], "correct")
            self.assertEqual(result["invalidity"], invalidity, result)
            self.assertEqual(result["correctness"], int(invalidity == "correct"))
            self.assertEqual(len(result["measurements"]), result["correctness"])
        self.assertEqual(len({result["invalidity"] for result in self.results()}), 4)

    def test_it_holds_the_trials_of_the_landscape_and_simulates_alike(self) -> None:
        self.use_fake(spread=0.5, rules=[{"when": ["ITEMS=2"], "fault": "build"}])
        self.suite(flatten(4096))
        self.tune("--mode", "exhaustive", "--t4", "t4", "--record", "times")
        landscape = f"times/{flatten_id(4096)}.csv"
        rows = list(csv.DictReader(self.read(landscape).splitlines()))
        self.assertEqual(len(rows), self.entry()["candidates"])
        for row, result in zip(rows, self.results(), strict=True):
            for name in ["vec", "items", "lws_x"]:
                self.assertEqual(int(row[name]), result["configuration"].get(name, 0))
            times = [] if row["time_ms"] == "failed" else [float(row["time_ms"])]
            self.assertEqual(result["times"]["runtimes"], times)
        answer = json.loads(self.lwstune("simulate", NAME, "--mode=exhaustive", "--json").stdout)
        self.assertEqual((answer["of_optimum"], answer["evaluations"]), (1, len(rows)))

        packed = gzip.compress(self.read(NAME).encode())
        self.assertEqual(self.simulated(self.write("packed", packed)), self.simulated(NAME))
        cut = self.lwstune("simulate", self.write("cut.json.gz", packed[:-20]), code=2)
        self.assertIn("cut.json.gz: it cannot be unpacked as gzip: it is cut short", cut.stderr)

    def test_a_stopped_search_is_written_and_its_continuation_has_both_runs(self) -> None:
        self.use_fake(build_ms=300, spread=0.5)
        self.suite(flatten(4096))
        flags = ["--mode", "exhaustive", "--t4", "t4", "--jobs", 1]
        process = self.start("tune", "suite.json", "--db", "db.json", *flags)
        self.wait_until(lambda: self.read("log").count("build") >= 4)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), 130)
        first = [result["configuration"] for result in self.results()]
        self.assertEqual(len(first), len(self.record()["searches"][flatten_id(4096)]["trials"]))

        self.use_fake(spread=0.5)
        self.tune(*flags)
        both = [result["configuration"] for result in self.results()]
        self.assertLess(len(first), len(both))
        self.assertEqual(len(both), self.entry()["candidates"])
        self.assertEqual([one for one in first if one not in both], [])

    def test_other_tuners_files_are_not_overwritten(self) -> None:
        self.use_fake()
        self.suite(flatten(4096))
        cache = '{"tune_params_keys": ["a"], "cache": {"1": {"a": 1, "time": 2},'
        self.write(NAME, cache)
        self.assertIn("is not a file of T4 results", self.tune("--t4", "t4", code=2).stderr)
        self.assertEqual(self.read(NAME), cache)
        (self.folder / NAME).unlink()
        for _ in range(2):
            self.tune("--mode", "rapid", "--force", "--t4", "t4")
        refused = self.lwstune("bench", "suite.json", "--out", NAME, code=2)
        self.assertIn("a file of T4 results", refused.stderr)


if __name__ == "__main__":
    unittest.main()
