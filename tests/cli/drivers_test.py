"""Drivers that lie, lack something or do not load, played by the fake driver."""

import json
import shutil
import unittest

from harness import FAKE_DRIVER, CliTest, flatten, flatten_id

ID = flatten_id(4096)
RUN = ["run", "flatten", "--shape=1x1x1x4096", "--dtype=u8", "--input=in", "--output=out"]
DATA = bytes(range(256)) * 16


class DriverTest(CliTest):
    def setUp(self):
        super().setUp()
        self.suite(flatten(4096))
        self.write("in", DATA)

    def retune(self, *args, code=0):
        return self.tune("--mode=rapid", "--force", *args, code=code)

    def bench(self, *args, processes=1, code=0):
        flags = [f"--processes={processes}", "--benchmark_min_time=0.005", "--out=out.json"]
        result = self.lwstune("bench", "suite.json", *flags, *args, code=code)
        rows = json.loads(self.read("out.json"))["benchmarks"]
        self.rows = {row["name"].split("/")[1]: row for row in rows}
        return result


class Clocks(DriverTest):
    def test_a_false_clock_gives_way_to_the_hosts(self):
        for clock, reason in {
            "counter": "starts at 2 and ends at 3",
            "constant": "1000 ns for every launch",
            "slow": "for a launch that kept the host",
            "fast": "but the host waited only",
        }.items():
            with self.subTest(clock):
                self.use_fake(clock=clock, ns=200000)
                self.assertIn(reason, self.retune().stderr)
                self.assertEqual(self.entries()[ID]["clock"], "host")
                self.assertGreaterEqual(self.entries()[ID]["time_ns"], 200000)
                self.assertIn("timed by the host clock", self.bench().stderr)
                self.assertGreaterEqual(self.rows["tuned"]["real_time"], 200000)

    def test_a_clock_that_fails_in_the_middle_of_a_benchmark(self):
        self.use_fake(clock="counter", ns=200000, lies_from=200)
        self.bench("--benchmark_min_time=0.05")
        for row in self.rows.values():
            self.assertIn("host clock", row["label"])
        self.assertGreaterEqual(self.rows["tuned"]["real_time"], 200000)

    def test_a_true_clock_is_believed_though_the_host_waits_far_longer(self):
        self.use_fake(clock="true", ns=5000, wait_ms=3)
        self.retune()
        self.assertNotIn("clock", self.entries()[ID])
        self.assertAlmostEqual(self.entries()[ID]["time_ns"], 5000, delta=1)
        self.assertEqual(self.read("log").count("build clock_probe"), 1)

    def test_bench_ends_though_the_clock_barely_moves(self):
        self.use_fake(ns=10, wait_ms=1)
        self.bench()
        self.assertLess(self.rows["tuned"]["iterations"] * 10, 0.005e9)


class EndedLaunches(DriverTest):
    REASON = "the driver ended the launch: CL_OUT_OF_RESOURCES"
    FAST = {"when": ["gather"], "ns": 1000}

    def test_one_never_wins_by_either_clock(self):
        for clock in ("", "counter"):
            self.use_fake(clock=clock, rules=[{**self.FAST, "fault": "ended"}])
            self.retune()
            entry = self.entries()[ID]
            self.assertNotEqual(entry["variant"], "gather")
            self.assertEqual(set(entry["rejected"].values()), {"refused: " + self.REASON})

    def test_one_fails_its_benchmark_and_run(self):
        self.use_fake(rules=[self.FAST])
        self.retune()
        self.use_fake(rules=[{**self.FAST, "fault": "ended"}])
        self.bench("--db=db.json", code=3)
        self.assertIn(self.REASON, self.rows["tuned"]["error_message"])
        self.assertNotIn("error_message", self.rows["default"])
        self.assertIn(self.REASON, self.lwstune(*RUN, "--db=db.json", code=3).stderr)
        self.assertFalse((self.folder / "out").exists())

    def test_one_is_seen_at_any_place_in_a_batch(self):
        for clock in ("", "counter"):
            for place in (3001, 3002, 3003):
                self.use_fake(clock=clock, ns=5000, ends_at=place)
                flags = ["--benchmark_min_time=10", "--benchmark_filter=tuned"]
                self.assertIn(self.REASON, self.bench(*flags, code=3).stderr)


class Limits(DriverTest):
    def test_without_64_bit_integers(self):
        self.use_fake()
        self.retune()
        usual = self.entries()[ID]["source_hash"]
        self.use_fake(embedded=True, rules=[{"when": ["splice"], "ns": 50000}])
        for jobs in (1, 3):
            self.tune("--mode=exhaustive", "--force", "--jobs", jobs)
            entry = self.entries()[ID]
            self.assertEqual((entry["variant"], entry["source_hash"]), ("splice", usual))
            self.assertNotIn("rejected", entry)
        # This needs the copy kernel.
        self.bench("--db=db.json", "--cold")
        self.lwstune(*RUN, "--db=db.json")
        self.assertEqual((self.folder / "out").read_bytes(), DATA)

    def test_a_default_gives_way_to_the_kernels_group_limit(self):
        for limit in (128, 48, 16):
            self.use_fake(group_limit=limit)
            self.retune()
            entry = self.entries()[ID]
            self.assertEqual((entry["lws"][0], entry["default_time_ns"]), (limit, 100000))
            self.assertNotIn("rejected", entry)
            for flags in ([], ["--cold"], ["--db=db.json"]):
                self.bench(*flags)
                self.assertRegex(self.rows["default"]["launch"], f"lws={limit}$")
            for flags in ([], ["--variant=gather"], ["--param=items=2"]):
                self.assertIn(f"lws={limit},", self.lwstune(*RUN, *flags).stderr)
        self.assertIn("at most 16", self.lwstune(*RUN, "--lws=64", code=2).stderr)

    def test_a_stored_winner_over_the_limit_gives_way_too(self):
        self.use_fake()
        self.retune()
        self.use_fake(group_limit=64)
        self.assertIn("lws=64,", self.lwstune(*RUN, "--db=db.json").stderr)
        self.bench("--db=db.json")
        self.assertRegex(self.rows["tuned"]["launch"], "lws=64$")

    def test_a_case_runs_without_a_copy_that_does_not_fit(self):
        # The rows overlap, so the input is far smaller than a copy's: 25 KiB in all, against 40.
        self.suite({**flatten(), "shape": "1x1x64x256", "in_strides": "1,1,1,1"})
        self.use_fake(memory_kib=32)
        self.assertRegex(self.retune().stdout, r"Geometric mean: speed-up [\d.]+x\n")
        (entry,) = self.entries().values()
        self.assertIsNone(entry["copy_time_ns"])
        self.assertIn("no copy fits", self.bench("--db=db.json", processes=3).stderr)
        self.assertEqual(set(self.rows), {"tuned", "default"})
        self.lwstune("compare", "out.json", "out.json")
        self.lwstune("report", "out.json", "db.json", "--out=report.html")
        self.bench("--benchmark_filter=copy")
        self.assertEqual(self.rows, {})

    def test_skipping_every_case_is_no_failure(self):
        self.use_fake()
        self.suite(flatten(100_000_000))
        self.assertIn("every case was skipped", self.tune().stderr)
        self.assertIn("every case was skipped", self.bench().stderr)
        self.assertEqual([row["skipped"] for row in self.rows.values()], [True] * 3)


class NoDevice(DriverTest):
    def setUp(self):
        super().setUp()
        self.use_fake(no_device=True)
        self.env["OCL_ICD_VENDORS"] = str(self.folder / "vendors")
        self.env.pop("RUSTICL_ENABLE", None)

    def said(self):
        return self.lwstune("devices").stderr

    def test_each_icd_is_named_with_its_reason(self):
        self.write("text.so", "This is no library, though it is long enough to be one. " * 2)
        reasons = {
            "missing": ("libnone.so.1\n", r"failed to load: libnone.so.1: cannot open"),
            "text": (f"{self.folder}/text.so\n", r"failed to load: .*invalid ELF header"),
            "crlf": (f"{FAKE_DRIVER}\r\n", r"failed to load: .*\.so\\.*: cannot open"),
            "empty": ("", r"failed to load: it names no library"),
            "other": ("libm.so.6\n", r"failed to load: libm.so.6 is no OpenCL driver"),
            "idle": (f"{FAKE_DRIVER}\n", r".* loads, but offers no device"),
        }
        for name, (text, _) in reasons.items():
            self.write(f"vendors/{name}.icd", text)
        for said in (self.said(), self.tune("--device=cl:0", code=3).stderr, self.retune().stderr):
            for name, (_, reason) in reasons.items():
                self.assertRegex(said, rf"vendors/{name}\.icd {reason}")

    def test_the_variable_may_name_a_file_or_a_library(self):
        self.write("one.icd", "libnone.so.1\n")
        for name in (self.folder / "one.icd", "libnone.so.1"):
            self.env["OCL_ICD_VENDORS"] = str(name)
            self.assertIn("failed to load: libnone.so.1: cannot open", self.said())

    def test_rusticl_needs_its_variable(self):
        shutil.copy(FAKE_DRIVER, self.folder / "libRusticlOpenCL.so.1")
        self.write("vendors/rusticl.icd", f"{self.folder}/libRusticlOpenCL.so.1\n")
        self.assertIn("RUSTICL_ENABLE is unset", self.said())
        self.env["RUSTICL_ENABLE"] = "mali"
        self.assertIn("RUSTICL_ENABLE is 'mali'", self.said())

    def test_nothing_is_said_once_there_is_a_gpu(self):
        self.write("vendors/missing.icd", "libnone.so.1\n")
        self.write("vendors/fake.icd", f"{FAKE_DRIVER}\n")
        self.env["LWSTUNE_FAKE"] = "{}"
        self.assertNotIn("ICD", self.said())


if __name__ == "__main__":
    unittest.main()
