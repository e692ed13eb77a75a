"""Candidates that fail, and runs that are cut short, on the fake driver."""

import os
import re
import signal
import unittest
from pathlib import Path

from harness import CliTest, flatten, flatten_id

GOOD = {"when": ["splice", "lws=64"], "ns": 60000}
REASONS = {
    "refuse": "refused: clEnqueueNDRangeKernel failed: CL_OUT_OF_RESOURCES",
    "hang": "hung",
    "crash": "crashed: Segmentation fault",
    "exit": "exited: code 7",
    "overrun": "wrote outside its output: at byte 4096",
    "nothing": "wrote nothing",
    "wrong": "wrong output: first at byte 2048",
    "corrupt_input": "wrong output: first at byte 0",
}


class FaultsTest(CliTest):
    def setUp(self):
        super().setUp()
        self.suite(flatten(4096))

    def test_each_fault_is_recorded_and_never_wins(self):
        for fault, reason in REASONS.items():
            with self.subTest(fault):
                bad = {"when": ["direct", "VEC=8", "ITEMS=2", "lws=32"], "ns": 1000, "fault": fault}
                self.use_fake(rules=[bad, GOOD])
                log = self.tune("--mode", "exhaustive", "--force", "--timeout", "2s").stderr
                entry = self.entries()[flatten_id(4096)]
                self.assertEqual((entry["variant"], entry["lws"][0]), ("splice", 64))
                self.assertEqual(list(entry["rejected"]), ["direct items=2 vec=8 lws=32"])
                self.assertIn(reason, entry["rejected"]["direct items=2 vec=8 lws=32"])
                self.assertIn(reason, log)

    def test_programs_that_do_not_build(self):
        for fault, reason in {"build": "the script says so", "build_crash": "crashed"}.items():
            for jobs in (1, 3):
                self.use_fake(rules=[{"when": ["gather", "ITEMS=2"], "fault": fault}, GOOD])
                log = self.tune("--mode", "exhaustive", "--force", "--jobs", jobs).stderr
                self.assertEqual(log.count(reason), 1)
                entry = self.entries()[flatten_id(4096)]
                self.assertEqual(entry["variant"], "splice")
                self.assertEqual({name[:14] for name in entry["rejected"]}, {"gather items=2"})

    def test_a_default_that_fails_is_replaced(self):
        self.use_fake(rules=[{"when": ["direct"], "ns": 1000, "fault": "wrong"}])
        self.tune()
        entry = self.entries()[flatten_id(4096)]
        self.assertNotEqual(entry["variant"], "direct")
        self.assertIsNone(entry["default_time_ns"])

    def test_a_case_with_no_working_candidate_is_named(self):
        self.suite(flatten(4096, 8192))
        for fault, code in {"wrong": 1, "nothing": 1, "crash": 3, "refuse": 3}.items():
            self.use_fake(rules=[{"when": ["bytes=4096"], "fault": fault}])
            result = self.tune("--mode", "rapid", code=code)
            self.assertRegex(result.stdout, rf"{flatten_id(4096)} .* FAILED")
            self.assertEqual(list(self.entries()), [flatten_id(8192)])

    def test_a_stored_winner_that_proves_wrong_does_not_stay(self):
        self.use_fake(rules=[GOOD])
        self.tune("--mode", "exhaustive")
        self.use_fake(rules=[{**GOOD, "fault": "wrong"}])
        self.tune("--mode", "rapid", "--force")
        self.assertNotEqual(self.entries()[flatten_id(4096)]["variant"], "splice")
        self.use_fake(rules=[{"when": ["bytes=4096"], "fault": "wrong"}])
        self.tune("--force", code=1)
        self.assertEqual(self.entries(), {})

    def test_a_case_too_large_for_the_device_is_skipped(self):
        self.use_fake()
        self.suite(flatten(100_000_000, 4096))
        self.assertIn("skipped: it needs a buffer of 96 MiB", self.tune().stdout)
        self.assertEqual(list(self.entries()), [flatten_id(4096)])

    def test_bad_timestamps_never_win(self):
        for fault in ("zero_events", "reversed_events", "missing_events"):
            slow = {"when": ["gather"], "ns": 3000000, "fault": fault}
            self.use_fake(sleep=True, ns=200000, rules=[slow])
            self.assertIn("host clock", self.tune("--force", "--mode", "rapid").stderr)
            entry = self.entries()[flatten_id(4096)]
            self.assertEqual(entry["clock"], "host")
            self.assertNotEqual(entry["variant"], "gather")
            self.assertGreaterEqual(entry["time_ns"], 200000)

    def test_drift_is_reported(self):
        self.use_fake(drop_at=300)
        self.assertIn("drifted by 43%", self.tune("--mode", "exhaustive").stderr)


class ResumeTest(CliTest):
    def setUp(self):
        super().setUp()
        self.suite(flatten(4096, 8192, 16384))

    def processes_here(self):
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if Path(os.readlink(process / "cwd")) == self.folder.resolve():
                    found.append(process)
            except OSError:
                continue
        return found

    def stop_in_the_second_case(self, how):
        """While its twentieth candidate hangs."""
        self.use_fake()
        self.lwstune("tune", "suite.json", "--db=all.json", "--mode=exhaustive", "--shard=1/3")
        self.use_fake(hangs_at=len(self.launched(4096)) + 20)
        flags = ["--mode", "exhaustive", "--timeout", "1h", "--jobs", 2]
        process = self.start("tune", "suite.json", "--db", "db.json", *flags)
        self.wait_until(lambda: len(self.launched(8192)) == 20)
        self.assertEqual(len(self.processes_here()), 4)
        process.send_signal(how)
        code = process.wait()
        self.wait_until(lambda: not self.processes_here())
        self.assertEqual(list(self.entries()), [flatten_id(4096)])
        return code

    def test_after_ctrl_c_the_search_goes_on_where_it_stopped(self):
        self.assertEqual(self.stop_in_the_second_case(signal.SIGINT), 130)
        hung = re.findall(r"launch (.*) bytes=8192\n", self.read("log"))[-1]
        tried = self.launched(8192) - {hung}
        self.use_fake(rules=[{"when": ["splice", "ITEMS=4"], "ns": 50000}])
        self.tune("--mode", "exhaustive")
        self.assertEqual(self.launched(4096), set())
        entry = self.entries()[flatten_id(8192)]
        self.assertEqual(entry["evaluated"], entry["candidates"])
        # The default is timed again, as the control, and so are up to six finalists.
        self.assertIn(len(self.launched(8192) & tried), range(1, 8))
        self.assertEqual(len(self.launched(8192) | tried), entry["candidates"])
        self.assertNotIn("searches", self.record())

    def test_after_kill_9_no_finished_case_is_repeated(self):
        self.stop_in_the_second_case(signal.SIGKILL)
        self.use_fake()
        self.tune("--mode", "exhaustive")
        self.assertEqual(self.launched(4096), set())
        self.assertEqual(len(self.entries()), 3)

    def test_the_budget_ends_even_a_hang(self):
        self.use_fake(rules=[{"when": ["bytes=4096"], "fault": "hang"}])
        self.use_simulated_clock()
        result = self.tune("--budget", "1s", "--timeout", "1h")
        self.assertEqual(len(self.launched(4096)), 1)
        self.assertIn("The budget is spent: 3 of 3", result.stderr)

    def test_the_budget_is_shared_and_a_cut_search_is_continued(self):
        self.use_fake()
        self.use_simulated_clock(request_ms=20)
        self.tune("--budget", "6s", "--mode", "exhaustive", "--jobs", 1)
        self.assertEqual([entry["finished"] for entry in self.entries().values()], [False] * 3)
        self.tune("--mode", "exhaustive")
        self.assertEqual([entry["finished"] for entry in self.entries().values()], [True] * 3)

    def test_only_a_deeper_mode_or_force_retunes(self):
        for flags, retunes, mode in [
            (["--mode", "rapid"], True, "rapid"),
            (["--mode", "normal"], True, "normal"),
            (["--mode", "rapid"], False, "normal"),
            (["--mode", "rapid", "--force"], True, "rapid"),
        ]:
            self.use_fake()
            self.tune(*flags)
            self.assertEqual(bool(self.launched(4096)), retunes, flags)
            self.assertEqual(self.entries()[flatten_id(4096)]["mode"], mode)

    def test_eight_writers_keep_the_union(self):
        self.use_fake()
        self.suite(flatten(*range(1024, 1024 + 16 * 24, 16)))
        flags = ["tune", "suite.json", "--db", "db.json", "--mode", "rapid", "--shard"]
        writers = [self.start(*flags, f"{i}/8") for i in range(1, 9)]
        self.assertEqual([writer.wait() for writer in writers], [0] * 8)
        self.assertEqual(len(self.entries()), 24)


if __name__ == "__main__":
    unittest.main()
