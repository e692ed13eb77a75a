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

    def test_a_benchmark_that_vanished_or_is_now_skipped_fails_unless_allowed(self):
        base = results(STEADY)
        skipped = with_rows(base, lambda row: {"skipped": True} if row["name"] == "BM_0" else {})
        for new in (results({"BM_1": 100}), skipped):
            self.judge(base, new, code=1)
            self.judge(base, new, "--allow-missing")
        self.judge(skipped, skipped)
        self.judge(results({"BM_1": 100}), base)


class NoVerdict(GateTest):
    def beside_steady(self, *times):
        file = json.loads(results(STEADY))
        file["benchmarks"] += [{"name": "b", "real_time": ns} for ns in times]
        return json.dumps(file)

    def test_a_large_slowdown_that_is_not_settled_does_not_pass(self):
        for old, now in ([100], [10000]), ([100, 101], [10000]), ([100, 101], [300, 4000]):
            base, new = self.beside_steady(*old), self.beside_steady(*now)
            rows = self.judge(base, new, code=4)["benchmarks"]
            self.assertEqual([row["name"] for row in rows if row["unsettled"]], ["b"])
            flags = ["base.json", "new.json", "--format=junit"]
            self.assertIn('errors="1"', self.lwstune("compare", *flags, code=4).stdout)
            self.judge(new, base)
        self.judge(self.beside_steady(100), self.beside_steady(108))

    def test_nor_do_the_results_of_different_devices(self):
        for key, old, now in (
            ("host_name", "a", "b"),
            ("num_cpus", 4, 8),
            ("device_name", "Mali-G72", "Mali-G76"),
            ("caches", [{"level": 2, "size": 2**19}], [{"level": 2, "size": 2**20}]),
        ):
            base = results(STEADY, **{key: old})
            for times, code in (STEADY, 0), ({**STEADY, "BM_0": 200}, 1):
                new = results(times, **{key: now})
                self.assertIn("devices differ", self.judge(base, new, code=4)["headline"])
                self.judge(base, new, "--allow-other-device", code=code)

    def test_one_device_in_hosts_of_two_names_is_judged(self):
        self.judge(*(results(STEADY, device_name="Mali-G72", host_name=name) for name in "ab"))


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


class Profiles(GateTest):
    def profile(self, local=256, ns=1000, launches=20, wall_ms=50, build_ms=20):
        rows, runs = [], []
        for process in range(5):
            noise = 1 + process / 1000
            rows.append(
                {"name": f"k/global:4096/local:{local}", "real_time": ns * noise}
                | {"process": process, "launches": launches, "total_time_ns": launches * ns * noise}
            )
            runs.append(
                {"wall_time_ns": wall_ms * 1e6 * noise, "build_time_ns": build_ms * 1e6 * noise}
            )
        context = {"lwstune_version": "0.4.0", "processes": "5"}
        return json.dumps({"context": context, "benchmarks": rows, "runs": runs})

    def failures(self, code=1, **changes):
        rows = self.judge(self.profile(), self.profile(**changes), code=code)["benchmarks"]
        return {row["name"]: row["verdict"] for row in rows if row["fails"]}

    def test_another_local_size_is_judged_by_its_time(self):
        self.assertEqual(self.failures(local=1, ns=50000), {"k/global:4096/local:1": "slower"})
        self.failures(local=64, ns=900, code=0)

    def test_so_is_another_count_of_launches(self):
        self.assertEqual(self.failures(launches=1000), {"k/global:4096/local:256/total": "slower"})
        self.failures(launches=10, code=0)

    def test_a_slower_start_fails(self):
        self.assertEqual(
            self.failures(wall_ms=250, build_ms=220),
            {"program/wall": "slower", "program/builds": "slower"},
        )
        self.failures(wall_ms=30, build_ms=0, code=0)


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

    def test_an_unknown_direction_is_refused_and_can_be_given(self):
        for name in ("accuracy", "realtime_factor", "memory_saved", "misses_per_second"):
            files = [self.write(f"{n}.json", self.counted(name, n)) for n in (100, 50)]
            refused = self.lwstune("compare", *files, "--counter", name, code=2)
            self.assertIn("--better", refused.stderr)
            self.lwstune("compare", *files, "--counter", name, "--better=higher", code=1)

    def test_a_name_that_may_be_a_rate_is_never_taken_for_a_cost_in_silence(self):
        for name in ("MB_s", "memory_bw", "peak_GBs"):
            self.judge(self.counted(name, 100), self.counted(name, 50), "--counter", name, code=1)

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
