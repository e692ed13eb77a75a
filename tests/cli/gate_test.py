"""compare on the situations that CI services really make."""

import json
import unittest

from harness import KernelTest
from results_files import results

STEADY = {f"BM_{i}": 100 for i in range(6)}


def with_rows(text, change):
    file = json.loads(text)
    file["benchmarks"] = [{**row, **change(row)} for row in file["benchmarks"]]
    return json.dumps(file)


def failing(text, name, message="no second device"):
    error = {"error_occurred": True, "error_message": message, "real_time": 0}
    return with_rows(text, lambda row: error if row["name"] == name else {})


def retimed(text, time):
    return with_rows(text, lambda _: {"real_time": time})


class GateTest(KernelTest):
    def judge(self, base, new, *flags, code=0):
        files = [self.write("base.json", base), self.write("new.json", new)]
        return json.loads(
            self.lwstune("compare", *files, "--format=json", *flags, code=code).stdout
        )

    def warnings(self, base, new):
        return "\n".join(self.judge(base, new)["warnings"])


class Controls(GateTest):
    def bench(self, element):
        args = [{"type": element, "count": "N", "role": role} for role in ("in", "out")]
        kind = {"f32": "float", "u64": "ulong"}[element]
        self.case("y[i] = x[i];", f"global const {kind}* x, global {kind}* y", args=args)
        flags = ["--processes=2", "--benchmark_min_time=0.002", "--out", "out.json"]
        self.lwstune("bench", "suite.json", *flags)
        return self.read("out.json")

    def test_a_copy_is_a_control_only_while_its_work_is_the_same(self):
        narrow, wide = self.bench("f32"), self.bench("u64")
        base = retimed(narrow, 100)
        doubled = self.judge(base, retimed(wide, 200), code=1)
        self.assertEqual(doubled["counts"], {"slower": 1})
        self.assertNotIn("the machine is", json.dumps(doubled))
        self.assertIn("the machine is", self.warnings(base, retimed(narrow, 200)))


class Failures(GateTest):
    def test_a_known_failure_passes_only_when_allowed_and_is_listed(self):
        broken = failing(results(STEADY), "BM_0")
        self.judge(broken, broken, code=1)
        verdict = self.judge(broken, broken, "--allow-known-failures")
        self.assertEqual(verdict["counts"], {"known failure": 1, "same": 5})
        for form in ("text", "markdown", "junit"):
            flags = ["--allow-known-failures", "--format", form]
            listed = self.lwstune("compare", "base.json", "new.json", *flags).stdout
            self.assertIn("no second device", listed)

    def test_a_new_failure_is_never_known(self):
        broken = failing(results(STEADY), "BM_0")
        self.judge(results(STEADY), broken, "--allow-known-failures", code=1)
        added = failing(results({**STEADY, "BM_new": 1}), "BM_new")
        self.judge(results(STEADY), added, "--allow-known-failures", code=1)

    def test_a_benchmark_that_vanished_or_is_now_skipped_fails_when_asked(self):
        base = results(STEADY)
        skipped = with_rows(base, lambda row: {"skipped": True} if row["name"] == "BM_0" else {})
        for new in (results({"BM_1": 100}), skipped):
            self.judge(base, new)
            self.judge(base, new, "--fail-on-missing", code=1)
        self.judge(skipped, skipped, "--fail-on-missing")
        self.judge(results({"BM_1": 100}), base, "--fail-on-missing")


class WholeSuite(GateTest):
    def test_a_suite_that_is_slower_by_unequal_amounts_fails(self):
        new = dict(zip(STEADY, (106, 108, 109, 111, 113, 115), strict=True))
        self.assertEqual(self.judge(results(STEADY), results(new), code=1)["counts"], {"slower": 6})


class SteadyAmongNoisy(GateTest):
    """As on a GPU, where the host disturbs launches of a few microseconds, and not long ones."""

    def run_of(self, long_ns, short_ns, long_copy=(5000, 0.05)):
        times = {"long/tuned": (long_ns, 0.0001), "long/copy": long_copy}
        for i, ns in enumerate(short_ns):
            times |= {f"short{i}/{role}": (ns, 0.05) for role in ("tuned", "copy")}
        rows = [
            {"name": f"{name}/manual_time", "real_time": ns * (1 + noise * (process % 5 - 2))}
            | {"time_unit": "ns", "process": process}
            for name, (ns, noise) in times.items()
            for process in range(10)
        ]
        context = {"lwstune_version": "0.3.0", "processes": "10"}
        return json.dumps({"context": context, "benchmarks": rows})

    def test_neither_their_drift_nor_their_copies_hide_its_slowdown(self):
        base = self.run_of(300_000, [5000] * 5)
        for short_ns in ([4300, 5600, 4700, 5500, 5100], [5900] * 5):
            new = self.run_of(330_000, short_ns, (short_ns[0], 0.05))
            self.assertEqual(self.judge(base, new, code=1)["counts"]["slower"], 1)

    def test_a_copy_that_is_as_steady_still_speaks_for_the_machine(self):
        base = self.run_of(300_000, [5000] * 5, (290_000, 0.0001))
        self.judge(base, self.run_of(360_000, [6000] * 5, (348_000, 0.0001)))


class Counters(GateTest):
    def counted(self, name, value):
        return with_rows(results({"a": 100}), lambda _: {name: value})

    def test_a_counter_gates_in_its_own_direction(self):
        for name, worse in (("bytes_per_second", 50), ("GFLOPS", 50), ("allocations", 200)):
            base, new = self.counted(name, 100), self.counted(name, worse)
            self.judge(base, new)
            self.assertEqual(self.judge(base, new, "--counter", name, code=1)["counter"], name)
            self.assertEqual(self.judge(new, base, "--counter", name)["counts"], {"faster": 1})

    def test_a_rate_of_any_name_is_known_by_following_the_time(self):
        def rated(ns):
            return with_rows(results({"a": ns}), lambda row: {"frames": 1e9 / row["real_time"]})

        self.assertEqual(
            self.judge(rated(1), rated(2), "--counter=frames", code=1)["better"], "higher"
        )

    def test_an_unknown_direction_is_said_and_can_be_given(self):
        base, new = self.counted("score", 100), self.counted("score", 50)
        self.assertIn("--better", self.judge(base, new, "--counter=score")["warnings"][0])
        self.judge(base, new, "--counter=score", "--better=higher", code=1)

    def test_a_name_that_may_be_a_rate_is_never_taken_for_a_cost_in_silence(self):
        for name in ("MB_s", "memory_bw", "peak_GBs"):
            self.judge(self.counted(name, 100), self.counted(name, 50), "--counter", name, code=1)
        for name in ("realtime_factor", "frames_s"):
            found = self.judge(self.counted(name, 100), self.counted(name, 50), "--counter", name)
            self.assertIn("--better", found["warnings"][0])

    def test_a_constant_count_does_not_drift(self):
        def counts(*values):
            return with_rows(results(STEADY), lambda row: {"allocs": values[int(row["name"][-1])]})

        base, new = counts(*[100] * 6), counts(100, 115, 96, 104, 92, 88)
        found = self.judge(base, new, "--counter=allocs", code=1)
        self.assertEqual(found["counts"], {"slower": 1, "same": 3, "faster": 2})

    def test_a_counter_can_rise_from_zero(self):
        self.judge(self.counted("allocs", 0), self.counted("allocs", 3), "--counter=allocs", code=1)

    def test_a_misspelt_counter_is_an_error_that_names_the_others(self):
        self.write("a.json", self.counted("items_per_second", 1))
        refused = self.lwstune("compare", "a.json", "a.json", "--counter=items", code=2)
        self.assertIn("items_per_second", refused.stderr)

    def test_a_users_counter_named_process_leaves_the_samples_apart(self):
        base, new = (with_rows(results({"a": ns}), lambda _: {"process": 1}) for ns in (100, 150))
        self.assertEqual(self.judge(base, new, code=1)["counts"], {"slower": 1})


class Warnings(GateTest):
    def test_what_differs_between_the_sides_is_named(self):
        for key, old, now, words in (
            ("library_version", "v1.8.3", "v1.9.1", "Google Benchmark differ: 1.8.3, then 1.9.1"),
            ("gpu_clock_mhz", "850", "300", "GPU's clocks in MHz differ: 850, then 300"),
        ):
            base = results(STEADY, **{key: old})
            self.assertIn(words, self.warnings(base, results(STEADY, **{key: now})))
            self.assertEqual(self.warnings(base, base), "")

    def test_too_few_benchmarks_for_drift_are_said(self):
        few = results({"a": 1, "b": 2})
        self.assertIn("drift between the runs is not allowed for", self.warnings(few, few))

    def test_a_noisy_verdict_says_how_many_runs_would_settle_it(self):
        def noisy(factor):
            rows = [{"name": "a", "real_time": ns * factor} for ns in (80, 100, 120)]
            return json.dumps({"benchmarks": rows})

        (row,) = self.judge(noisy(1), noisy(1.1))["benchmarks"]
        self.assertEqual(row["verdict"], "too noisy")
        self.assertIn(f"about {row['more_runs']} more runs a side would settle it", row["notes"])


if __name__ == "__main__":
    unittest.main()
