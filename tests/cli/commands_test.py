"""Each command's ordinary use, and its bad input."""

import contextlib
import json
import os
import pty
import subprocess
import unittest

from harness import GOLDEN, ROOT, CliTest, flatten, flatten_id


class RunTest(CliTest):
    def test_golden_cases_on_the_cpu(self):
        self.assertEqual(len(GOLDEN), 90)
        self.check_golden(GOLDEN, "--device", "cpu")

    def test_golden_cases_on_opencl(self):
        self.check_golden(GOLDEN[::30])

    def test_views_and_forced_launches(self):
        self.write("in", bytes(range(8)))
        run = "run flip_weights --shape 1x2x2x2 --dtype u8 --input in --output out".split()
        views = "--in_strides 99,20,5,2 --in_start 3 --out_strides 99,9,3,1".split()
        forced = "--variant direct --param items=4 --lws 5".split()
        result = self.lwstune(*run, *views, *forced)
        self.assertIn("direct items=4 vec=1 lws=5, forced", result.stderr)
        self.assertEqual(list((self.folder / "out").read_bytes()), [3, 2, 1, 0, 7, 6, 5, 4])
        self.assertIn("vec=8", self.lwstune(*run, "--param", "vec=8").stderr)
        self.assertIn("these do: ", self.lwstune(*run, "--variant", "x", code=2).stderr)


class BadInputTest(CliTest):
    def test_it_is_refused_before_any_device_work(self):
        self.use_fake()
        self.write("in", bytes(15))
        self.write("out", "precious")
        self.write("foreign.json", "{}")
        self.suite(flatten(64))
        self.suite(flatten(64), flatten(0), name="bad.json")
        run = "run flatten --input in --output out --dtype u8 --shape "
        for command, reason in {
            run + "1x1x4x4": "in: it has 15 bytes",
            run + "1x1x3x5 --groups 2": "field 'groups'",
            run + "1x1x3x5 --lws 0": "--lws",
            run + "1x1x3x5 --db missing.json": "missing.json",
            "run flatten --shape 1x1x3x5 --dtype u8 --input in --output in": "overwritten",
            "tune bad.json --db out": "bad.json: case 2: field 'shape'",
            "tune suite.json --db foreign.json": "foreign.json: not an lwstune database",
            "tune suite.json --db no/such/db.json": "no/such/db.json: cannot write",
            "tune suite.json --db .": "directory",
            "tune suite.json --db db.json --mode fast": "--mode",
            "tune suite.json --db db.json --budget soon": "--budget",
            "tune suite.json --db db.json --device tpu": "Fake GPU",
            "tune suite.json": "--db",
            "bench bad.json --out out": "bad.json: case 2",
            "bench suite.json --out suite.json": "overwritten",
            "bench suite.json --out out --benchmark_nonesuch=1": "--benchmark_nonesuch",
            "bench suite.json --out out --benchmark_format=xml": "--benchmark_",
            "bench suite.json --benchmark_repetitions=-1": "positive",
            "db merge foreign.json --out db.json": "foreign.json",
            "db import out --db db.json": "out: line 1",
            "db": "name a command",
        }.items():
            with self.subTest(command):
                self.assertIn(reason, self.lwstune(*command.split(), code=2).stderr)
        self.assertEqual((self.read("out"), self.read("foreign.json")), ("precious", "{}"))
        self.assertEqual(self.read("log"), "")
        names = {"bad.json", "foreign.json", "in", "log", "out", "suite.json"}
        self.assertEqual(set(os.listdir(self.folder)), names)

    def test_text_from_files_cannot_drive_the_terminal(self):
        self.suite({"op": "\x1b[2J", "shape": "1x1x1x1"})
        self.assertIn("'\\x1b[2J'", self.tune(code=2).stderr)


class DevicesTest(CliTest):
    def test_every_command_shows_an_example(self):
        for command in "devices,list,run,check,tune,bench,simulate,db".split(",") + [
            f"db {name}" for name in ["show", "lookup", "merge", "diff", "import", "export"]
        ]:
            text = self.lwstune(*command.split(), "--help").stdout
            self.assertIn(f"Example:\n  lwstune {command}", text)

    def test_list(self):
        self.assertRegex(
            self.lwstune("list").stdout, r"(?s)im2col +box direct gather tile.*networks +324"
        )

    def test_without_opencl_it_says_what_to_install_and_uses_the_cpu(self):
        self.env["OCL_ICD_VENDORS"] = str(self.folder)
        result = self.lwstune("devices", "--json")
        self.assertEqual([device["device"] for device in json.loads(result.stdout)], ["cpu"])
        self.assertIn("pocl-opencl-icd", result.stderr)
        self.suite(flatten(4096))
        self.assertIn("pocl-opencl-icd", self.tune("--device", "cl:0", code=3).stderr)
        self.assertIn("Device: cpu", self.tune().stderr)
        self.assertIn("threads", self.entries()[flatten_id(4096)]["params"])

    def test_an_unregistered_nvidia_driver_is_pointed_out(self):
        self.use_fake()
        (self.folder / "libnvidia-opencl.so.1").symlink_to(self.env["OCL_ICD_VENDORS"])
        self.env["LD_LIBRARY_PATH"] = str(self.folder)
        self.assertIn("/etc/OpenCL/vendors/nvidia.icd", self.lwstune("devices").stderr)


class TuneAndBenchTest(CliTest):
    FAST = {"when": ["gather", "lws=64"], "ns": 50000}

    def setUp(self):
        super().setUp()
        self.use_fake(rules=[self.FAST])
        self.suite(flatten(4096, 8192))

    def test_tune_then_look_up_then_bench(self):
        result = self.tune("--mode", "exhaustive", "--record", "times")
        self.assertRegex(result.stdout, r"100.0 us +50.0 us +10.0 us +2.00x +0.20 +gather .*lws=64")
        self.assertNotIn("\r", result.stderr)
        self.assertIn("gather", self.lwstune("db", "show", "db.json").stdout)

        lookup = ["db", "lookup", "db.json", flatten_id(4096), "--json"]
        answer = json.loads(self.lwstune(*lookup).stdout)
        self.assertEqual((answer["match"], answer["lws"]), ("exact", [64, 1, 1]))
        self.lwstune("db", "lookup", "db.json", flatten_id(5000), code=4)
        self.lwstune(*lookup, "--device", "other", code=4)
        nearest = self.lwstune("db", "lookup", "db.json", flatten_id(5000), "--nearest")
        self.assertIn(f"nearest ({flatten_id(4096)})", nearest.stdout)

        flags = ["--benchmark_repetitions=2", "--benchmark_filter=4096", "--out", "out.json"]
        self.lwstune("bench", "suite.json", "--db", "db.json", *flags)
        rows = json.loads(self.read("out.json"))["benchmarks"]
        times = [(r["name"], round(r["real_time"])) for r in rows if r["run_type"] == "iteration"]
        wanted = [("tuned", 50000), ("default", 100000), ("copy", 10000)]
        names = [(f"{flatten_id(4096)}/{role}/manual_time", ns) for role, ns in wanted]
        self.assertEqual(times, [name for name in names for _ in range(2)])

        landscape = f"times/{flatten_id(4096)}.csv"
        rows = len(self.read(landscape).splitlines()) - 1
        self.assertEqual(rows, self.entries()[flatten_id(4096)]["candidates"])
        simulate = ["simulate", landscape, "--evaluations", 30, "--seeds", 2, "--json", "--trace"]
        self.assertEqual(len(json.loads(self.lwstune(*simulate).stdout)["trace"]), 60)
        self.lwstune(*simulate, "--after", landscape, "--boards", 2)
        other = self.write("other.csv", "unheard_of,time_ms\n1,1\n")
        self.assertIn("none of the par", self.lwstune(*simulate, "--after", other, code=2).stderr)

    def test_a_new_driver_makes_answers_stale_and_adds_a_record(self):
        self.tune()
        self.use_fake(driver="2.0")
        answer = self.lwstune("db", "lookup", "db.json", flatten_id(4096))
        self.assertIn("stale (driver changed)", answer.stdout)
        self.tune()
        drivers = [record["driver"] for record in json.loads(self.read("db.json"))["devices"]]
        self.assertEqual(drivers, ["1.0", "2.0"])

    def test_bench_does_not_time_a_wrong_output(self):
        self.tune("--mode", "exhaustive")
        self.use_fake(rules=[{**self.FAST, "fault": "wrong"}])
        self.lwstune("bench", "suite.json", "--db", "db.json", "--out", "out.json", code=1)
        rows = json.loads(self.read("out.json"))["benchmarks"]
        self.assertEqual(
            [row.get("error_occurred", False) for row in rows], [True, False, False] * 2
        )

    def test_a_terminal_gets_a_bar_with_the_time_left(self):
        ours, theirs = pty.openpty()
        process = self.start(
            "tune", "suite.json", "--db", "db.json", stderr=theirs, stdout=subprocess.DEVNULL
        )
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
        os.close(ours)
        self.assertEqual(process.wait(), 0)
        self.assertRegex(shown.decode(), r"\r\x1b\[K\[#+ +\] 1/2, [0-9.]+ s left")

    def test_merge_diff_import_and_export(self):
        for shard in "12":
            self.lwstune("tune", "suite.json", "--db", shard, "--shard", f"{shard}/2")
        rows = (ROOT / "tests/data/acl_with_header.csv").read_text()
        self.lwstune("db", "import", self.write("acl.csv", rows), "--db", "2")
        self.lwstune("db", "merge", "1", "2", "--out", "db.json")
        self.lwstune("db", "merge", "2", "1", "--out", "other.json")
        self.assertEqual(self.read("db.json"), self.read("other.json"))
        self.assertEqual(len(self.entries()), 2)
        self.assertEqual(self.lwstune("db", "diff", "db.json", "other.json").stdout, "")
        difference = self.lwstune("db", "diff", "1", "db.json").stdout
        self.assertIn(f"+ {flatten_id(8192)}", difference)
        self.assertIn("MP132: 28;4;2;-1", difference)
        self.assertIn("28;4;2;-1", self.lwstune("db", "show", "db.json").stdout)
        self.lwstune("db", "export", "db.json", "--out", "back.csv")
        self.assertEqual(self.read("back.csv"), rows)


if __name__ == "__main__":
    unittest.main()
