"""bench and compare."""

import json
import os
import re
import shutil
import unittest
from xml.etree import ElementTree

from harness import BINARY, CliTest, flatten, flatten_id
from results_files import HOSTILE, results


class Bench(CliTest):
    def setUp(self):
        super().setUp()
        self.use_fake(noise=0.01)
        self.suite(flatten(4096, 8192))

    def bench(self, *args, code=0):
        return self.lwstune("bench", "suite.json", "--benchmark_min_time=0.002", *args, code=code)

    def test_results_are_strict_and_say_how_they_were_made(self):
        self.tune()
        self.bench("--db", "db.json", "--out", "out.json", "--processes", 3, "--commit", "abc")
        out = json.loads(self.read("out.json"), parse_constant=self.fail)
        context = out["context"]
        self.assertEqual((context["commit"], context["device_driver"]), ("abc", "1.0"))
        self.assertEqual(context["host_name"], os.uname().nodename)
        for key in ("device_name", "build_mode", "cpu_governor", "cpu_affinity", "date"):
            self.assertTrue(context[key], key)
        tuned = [row for row in out["benchmarks"] if f"{flatten_id(4096)}/tuned" in row["name"]]
        self.assertEqual([row["process"] for row in tuned], [0, 1, 2])
        self.assertEqual({row["launch_source"] for row in tuned}, {"exact"})
        self.assertIn(self.entries()[flatten_id(4096)]["variant"], tuned[0]["launch"])

    def test_a_plain_run_has_one_row_for_a_benchmark_and_still_gets_a_verdict(self):
        self.bench("--out", "base.json")
        rows = json.loads(self.read("base.json"))["benchmarks"]
        self.assertEqual([len(row["process_ratios"]) for row in rows], [5] * 6)
        self.use_fake(noise=0.01, rules=[{"when": ["direct", "bytes=8192"], "ns": 130000}])
        self.bench("--out", "new.json")
        verdict = self.lwstune("compare", "base.json", "new.json", "--format", "json", code=1)
        self.assertEqual(json.loads(verdict.stdout)["counts"], {"same": 1, "slower": 1})

    def test_no_output_takes_the_place_of_a_database(self):
        self.tune("--mode", "rapid")
        before = self.read("db.json")
        self.write("in.json", results({"a": 1}))
        for command in (["bench", "suite.json"], ["report", "in.json"]):
            refused = self.lwstune(*command, "--out", "db.json", code=2)
            self.assertIn("it is a tuning database", refused.stderr)
        self.assertEqual(self.read("db.json"), before)

    def test_cold_runs_are_marked_and_not_mixed_up_with_warm_ones(self):
        for name, flags in (("warm.json", []), ("cold.json", ["--cold"])):
            self.bench("--processes", 2, "--out", name, *flags)
        self.assertIn(
            "cache states differ", self.lwstune("compare", "warm.json", "cold.json").stderr
        )

    def test_against_gives_the_verdict_and_exit_code_of_compare(self):
        shutil.copy(BINARY, self.folder / "other build")
        self.assertIn("2 same", self.bench("--against", "other build").stdout)
        faster = json.dumps({"rules": [{"when": ["direct"], "ns": 80000}]})
        self.write("old", f"#!/bin/sh\nLWSTUNE_FAKE='{faster}' exec '{BINARY}' \"$@\"\n")
        (self.folder / "old").chmod(0o755)
        self.assertIn("2 slower", self.bench("--against", "old", "--processes", 4, code=1).stdout)
        self.assertIn("not an lwstune", self.bench("--against", "true", code=2).stderr)

    def test_against_takes_the_options_of_compare(self):
        self.use_fake(rules=[{"when": ["bytes=8192"], "fault": "refuse"}])
        flags = ["--against", BINARY, "--processes", 2]
        self.bench(*flags, code=1)
        self.assertIn("2 known failures", self.bench(*flags, "--allow-known-failures").stdout)
        self.assertIn("counters of bench", self.bench(*flags, "--counter", "x", code=2).stderr)
        self.assertIn("with --against", self.bench("--fail-on-missing", code=2).stderr)

    def test_against_adds_processes_only_for_a_case_in_doubt(self):
        # One case is 5% slower than the base on average, and noisy. Each call takes long enough to
        # leave time for more.
        self.write(
            "old",
            f"""#!/bin/sh
echo "$@" >> calls
case $(( $(wc -l < calls) % 2 )) in 0) ns=90000;; *) ns=100000;; esac
export LWSTUNE_FAKE='{{"rules": [{{"when": ["direct", "bytes=8192"], "ns": '$ns'}}]}}'
case "$*" in *--filter*|*--help*|*--version*) ;; *) sleep 0.5;; esac
exec '{BINARY}' "$@"
""",
        )
        (self.folder / "old").chmod(0o755)
        process = self.start("bench", "suite.json", "--benchmark_min_time=0.002", "--against=old")
        out, err = process.communicate(timeout=240)
        self.assertIn(f"Process 11, for {flatten_id(8192)} still in doubt", err)
        self.assertRegex(out, rf"{flatten_id(4096)}/tuned.* same")
        further = [call for call in self.read("calls").splitlines() if "--filter" in call]
        self.assertIn(flatten_id(8192), further[0])
        self.assertNotIn(flatten_id(4096), " ".join(further))


class Compare(CliTest):
    def compare(self, form):
        self.write("base.json", results({HOSTILE: 100, "steady": 50, "gone": 5}))
        self.write("new.json", results({HOSTILE: 200, "steady": 50, "fresh": 5}))
        done = self.lwstune("compare", "base.json", "new.json", "--format", form, code=1)
        self.assertNotIn("\x1b", done.stdout + done.stderr)
        return done.stdout

    def test_text(self):
        self.assertRegex(self.compare("text"), r"100 ns +200 ns +2.000 +1.9\d+ to 2.0\d+ +slower")

    def test_json(self):
        rows = json.loads(self.compare("json"))["benchmarks"]
        self.assertEqual(
            {row["name"]: row["verdict"] for row in rows},
            {HOSTILE: "slower", "steady": "same", "gone": "vanished", "fresh": "added"},
        )

    def test_junit(self):
        suite = ElementTree.fromstring(self.compare("junit")).find("testsuite")
        self.assertEqual((suite.get("tests"), suite.get("failures")), ("4", "2"))
        self.assertIn("<img src=x", suite.find("testcase[failure]").get("name"))

    def test_markdown_keeps_a_name_in_one_code_span_of_one_cell(self):
        (row,) = [line for line in self.compare("markdown").splitlines() if "img" in line]
        cells = re.split(r"(?<!\\)\|", row)
        self.assertEqual(len(cells), 9)
        self.assertRegex(cells[1], r"^ `` a\\\|b `c` <img.*\[x\]\(y\) `` $")

    def test_exit_codes(self):
        self.write("a.json", results({"a": 100}))
        self.write("b.json", results({"a": 108}))
        self.write("one.json", '{"benchmarks": [{"name": "a", "real_time": 900}]}')
        self.write("other.json", results({"b": 100}))
        self.lwstune("compare", "a.json", "b.json", code=1)
        self.lwstune("compare", "a.json", "b.json", "--threshold", "10%")
        self.lwstune("compare", "a.json", "b.json", "--threshold", "0.1", code=2)
        self.lwstune("compare", "a.json", "other.json", code=2)
        self.lwstune("compare", "a.json", "missing.json", code=2)
        self.assertIn(
            "too few samples", self.lwstune("compare", "a.json", "one.json", code=4).stdout
        )


if __name__ == "__main__":
    unittest.main()
