"""How far a search goes, and what a large space costs."""

import csv
import json
import os
import unittest

from harness import CliTest, KernelTest, flatten, flatten_id

COPY = "y[i] = x[i];"
MIB = 1 << 20


def parameters(count, values):
    return {f"P{i}": list(range(1, values + 1)) for i in range(count)}


class SpacesTest(KernelTest):
    """On the machine's own OpenCL driver."""

    def usage_of_tuning(self, *flags):
        """For a budget that is enough for a few candidates."""
        self.use_simulated_clock(request_ms=40)
        process = self.start("tune", "suite.json", "--db", "db.json", "--budget", "10s", *flags)
        _, status, usage = os.wait4(process.pid, 0)
        self.assertEqual(status, 0, process.stderr.read())
        return usage

    def test_bench_does_not_list_the_space(self):
        # No machine could list these.
        self.case(COPY, params=parameters(60, 2), local=[64])
        self.assertIn(
            "k_N=64/default", self.lwstune("bench", "suite.json", "--processes", 1).stdout
        )

    def test_a_trillion_settings_are_searched_in_little_memory(self):
        self.case(COPY, params=parameters(12, 10), local=[64], constraints=["P0 + P11 != 2"])
        self.assertLess(self.usage_of_tuning().ru_maxrss * 1024, 600 * MIB)
        self.assertEqual(self.entry()["candidates"], 99 * 10**10)
        self.assertGreater(self.entry()["evaluated"], 1)

    def test_a_few_valid_settings_among_a_million_are_tuned(self):
        values = list(range(1, 1025))
        self.case(
            COPY,
            sizes={"N": 1024},
            params={"LS": values, "WPT": values},
            constraints=["N % WPT == 0", "(N / WPT) % LS == 0"],
            local=["LS"],
        )
        self.tune("--mode", "rapid")
        self.assertEqual((self.entry()["candidates"], self.entry()["finished"]), (66, True))

    def test_constraints_on_the_local_size_leave_the_budget_to_the_search(self):
        self.case(
            "i += 64 * (get_global_id(1) + 64 * get_global_id(2));" + COPY,
            sizes={"N": 64**3},
            params=parameters(5, 10),
            constraints=["LWS_X == P0 * 8 && LWS_Y == P1 && LWS_Z == P2"],
            **{"global": [64, 64, 64]},
        )
        # The simulated clock does not see the time that counting takes.
        self.assertLess(self.usage_of_tuning("--mode", "rapid").ru_utime, 10)
        self.assertGreater(self.entry()["evaluated"], 1)
        self.assertEqual(self.entry()["lws"][0], 8 * self.entry()["params"]["P0"])

    def test_a_real_compiler_is_stopped_at_the_timeout(self):
        # HEAVY=1 is right, and takes minutes to compile. The default's build has no timeout.
        self.case(
            "volatile float s = x[i];\n#if HEAVY\n"
            "X8(X8(X8(X8(X8(X8(if (s > 7) s *= x[i];))))))\n#endif\ny[i] = s;",
            prelude="#define X8(x) x x x x x x x x\n",
            params={"HEAVY": [0, 1]},
            local=[64],
        )
        self.tune("--mode", "exhaustive", "--build-timeout", "2s")
        self.assertEqual((self.entry()["params"], self.entry()["finished"]), ({"HEAVY": 0}, True))
        self.assertIn("--build-timeout", self.rejected()["k HEAVY=1 lws=64"])

    def test_a_space_that_cannot_be_listed_is_not_called_complete(self):
        values = {"range": [1, 1025]}
        params = {"A": values, "B": values, "C": values}
        self.case(COPY, params=params, constraints=["A * B * C == 5"], local=[64])
        said = self.tune("--mode", "exhaustive").stderr
        self.assertIn("There may be more candidates", said)
        self.assertNotIn("budget is spent", said)

    def test_being_as_fast_as_a_copy_does_not_end_the_search_of_a_users_kernel(self):
        self.case(COPY, params=parameters(1, 8), local=[64])
        self.tune()
        self.assertEqual(self.entry()["evaluated"], 8)


class BudgetTest(CliTest):
    """On the fake driver."""

    def setUp(self):
        super().setUp()
        self.suite(flatten(4096))

    def entry(self):
        return self.entries()[flatten_id(4096)]

    def test_a_budget_takes_any_mode_further(self):
        self.use_fake()
        result = self.tune("--mode", "rapid")
        self.assertLess(self.entry()["evaluated"], self.entry()["candidates"] / 2)
        self.assertRegex(result.stderr, r"\d+% of the candidates were tried. To try more")
        self.assertIn("the best never improved", result.stderr)
        result = self.tune("--mode", "rapid", "--budget", "1h", "--force")
        self.assertEqual(self.entry()["evaluated"], self.entry()["candidates"])
        self.assertIn("Every candidate was tried", result.stderr)

    def test_a_larger_budget_continues(self):
        self.use_fake(spread=0.5)
        self.use_simulated_clock(request_ms=20)
        result = self.tune("--budget", "3s", "--jobs", 1)
        self.assertEqual(result.stderr.count("continues") + result.stderr.count("goes on"), 1)
        self.assertIn(self.entry()["evaluated"], range(2, self.entry()["candidates"]))
        self.use_fake(spread=0.5)
        result = self.tune("--budget", "1h")
        self.assertRegex(result.stderr, r"last improved at candidate \d+, after")
        self.assertEqual(self.entry()["evaluated"], self.entry()["candidates"])
        launched = {line for line in self.read("log").splitlines() if line.startswith("launch")}
        self.assertLess(len(launched), self.entry()["candidates"])

    def tune_with_a_hanging_build(self, *flags):
        """Returns whether that build was started."""
        self.use_fake(rules=[{"when": ["splice", "VEC=16", "ITEMS=1"], "fault": "build_hang"}])
        self.use_simulated_clock()
        self.tune("--mode", "exhaustive", "--jobs", 1, *flags)
        return "build splice VEC=16 ITEMS=1 " in self.read("log")

    def test_a_slow_build_does_not_cost_the_case_its_entry(self):
        self.assertTrue(self.tune_with_a_hanging_build("--budget", "1m"))
        self.assertEqual((self.entry()["finished"], self.entry().get("rejected")), (False, None))
        self.assertTrue(self.tune_with_a_hanging_build("--build-timeout", "1m"))
        self.assertTrue(self.entry()["finished"])
        (reason,) = set(self.entry()["rejected"].values())
        self.assertIn("--build-timeout", reason)

    def test_a_rerun_gets_past_a_build_that_took_the_whole_budget(self):
        self.assertTrue(self.tune_with_a_hanging_build("--budget", "1m"))
        before = self.entry()["evaluated"]
        self.assertFalse(self.tune_with_a_hanging_build("--budget", "1m"))
        rerun = self.entry()
        self.assertGreater(rerun["evaluated"], before)
        self.assertFalse(rerun["finished"])
        # It left only the candidates of that build.
        self.tune_with_a_hanging_build("--build-timeout", "1m")
        self.assertEqual(rerun["evaluated"] + len(self.entry()["rejected"]), rerun["candidates"])

    def test_a_recording_has_the_builds_times_and_simulates(self):
        self.use_fake(build_ms=30, spread=0.5)
        self.tune("--mode", "exhaustive", "--record", "times")
        name = f"times/{flatten_id(4096)}.csv"
        rows = list(csv.DictReader(self.read(name).splitlines()))
        self.assertGreaterEqual(min(float(row["compile_ms"]) for row in rows), 30)
        programs = {(r["variant"], r["items"], r["vec"]): float(r["compile_ms"]) for r in rows}
        flags = ["--mode", "exhaustive", "--seeds", 2, "--json"]
        one, four = (
            json.loads(self.lwstune("simulate", name, *flags, "--jobs", jobs).stdout)
            for jobs in (1, 4)
        )
        self.assertEqual((one["of_optimum"], one["evaluations"]), (1, len(rows)))
        self.assertGreater(one["seconds"], sum(programs.values()) / 1000)
        self.assertLess(four["seconds"], one["seconds"])


if __name__ == "__main__":
    unittest.main()
