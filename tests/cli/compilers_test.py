"""What is compiled when, and by which process, on the fake driver."""

import re
import unittest

from harness import FAKE_DRIVER, CliTest, flatten, flatten_id

SHORT_NS = 5000
LONG_NS = 100000
# Each makes other programs, since a shape is compiled in.
SIZES = (4096, 8192, 12288, 16384)
SPLICE_2 = "splice items=2"


class CompilersTest(CliTest):
    def setUp(self):
        super().setUp()
        self.suite(flatten(*SIZES))
        self.env["LD_PRELOAD"] = str(FAKE_DRIVER.with_name("libmany_cores.so"))

    def tune_with(
        self, jobs, mode="normal", ns=LONG_NS, copy_ns=500, rules=(), again=False, build_ms=0
    ):
        rules = [{"when": ["copy"], "ns": copy_ns}, *rules]
        self.use_fake(log_cores=True, ns=ns, rules=rules, build_ms=build_ms)
        if not again:
            (self.folder / "db.json").unlink(missing_ok=True)
        self.tune("--mode", mode, "--jobs", jobs, "--cores", "all")

    def events(self, kind=""):
        lines = self.read("log").splitlines()
        return [line for line in lines if line.startswith(kind) and "ITEMS" in line]

    def winners(self):
        return {entry["variant"] for entry in self.entries().values()}

    def cores_of(self, kind):
        return {int(line.split("cores=")[1]) for line in self.events(kind)}

    def test_programs_are_compiled_in_other_processes_and_only_once(self):
        self.suite(flatten(4096))
        self.tune_with(3, "exhaustive", build_ms=50)
        builds = re.findall(r"build (.* ITEMS.*) pid=(\d+)", self.read("log"))
        self.assertEqual(len(builds), len({program for program, _ in builds}))
        self.assertGreaterEqual(len({pid for _, pid in builds}), 3)

    def test_the_next_case_is_compiled_beside_long_launches_on_other_cores(self):
        self.suite(flatten(*SIZES[:2]))
        self.tune_with(8, ns=LONG_NS, copy_ns=LONG_NS)
        events = self.events()

        def first(*words):
            return next(i for i, line in enumerate(events) if all(word in line for word in words))

        second_opening = events[first("bytes=8192") : first("splice", "bytes=8192")]
        self.assertEqual({line.split()[0] for line in second_opening}, {"launch"})
        (compiling,) = self.cores_of("build")
        timing = int(events[first("splice", "bytes=4096")].split("cores=")[1])
        self.assertEqual(timing & compiling, 0)

    def test_a_search_that_still_builds_keeps_the_compilers_until_its_race(self):
        self.suite(flatten(*SIZES[:2]))
        self.tune_with(8, ns=LONG_NS, copy_ns=LONG_NS / 2)
        launches = [line for line in self.events("launch") if "bytes=4096" in line]
        on_all_cores = [line.endswith(f"cores={0xFFFF}") for line in launches]
        self.assertEqual(on_all_cores, sorted(on_all_cores, reverse=True))
        self.assertEqual((on_all_cores[0], on_all_cores[-1]), (True, False))

    def test_nothing_is_compiled_beside_short_launches_or_without_spare_cores(self):
        for jobs, copy_ns in ((4, SHORT_NS), (15, LONG_NS)):
            for mode in ("normal", "exhaustive"):
                self.tune_with(jobs, mode, ns=LONG_NS, copy_ns=copy_ns)
                self.assertEqual(self.cores_of("launch"), {0xFFFF})

    def test_short_defaults_as_fast_as_a_copy_are_all_that_is_built_and_at_once(self):
        self.tune_with(8, ns=SHORT_NS, copy_ns=SHORT_NS, build_ms=500)
        self.assertEqual(len(self.events("build")), len(SIZES))
        self.assertEqual(self.events()[: len(SIZES)], self.events("build"))
        self.assertEqual([entry["finished"] for entry in self.entries().values()], [True] * 4)

    def test_any_other_default_is_challenged(self):
        for ns, copy_share in ((SHORT_NS, 0.94), (SHORT_NS, 1.06), (LONG_NS, 1)):
            with self.subTest(ns=ns, copy_share=copy_share):
                faster = {"when": ["splice"], "ns": 0.9 * ns}
                self.tune_with(8, ns=ns, copy_ns=copy_share * ns, rules=[faster])
                self.assertEqual(self.winners(), {"splice"})

    def test_a_local_size_that_beats_the_copy_reopens_the_search(self):
        rules = [
            {"when": ["direct", "lws=64"], "ns": 0.7 * SHORT_NS},
            {"when": ["splice"], "ns": 0.5 * SHORT_NS},
        ]
        self.tune_with(8, ns=SHORT_NS, copy_ns=SHORT_NS, rules=rules)
        self.assertEqual(self.winners(), {"splice"})

    def test_a_stored_winner_is_timed_before_a_default_replaces_it(self):
        script = {"ns": SHORT_NS, "copy_ns": SHORT_NS, "rules": [{"when": ["splice"], "ns": 2500}]}
        self.tune_with(1, "rapid", **script)
        self.tune_with(8, again=True, **script)
        self.assertEqual({entry["mode"] for entry in self.entries().values()}, {"normal"})
        self.assertEqual(self.winners(), {"splice"})

    def test_a_short_candidate_of_a_long_case_is_not_timed_beside_compilers(self):
        self.suite(flatten(*SIZES[:2]))
        for copy_ns in (LONG_NS, LONG_NS / 2):
            self.tune_with(8, copy_ns=copy_ns, rules=[{"when": ["splice"], "ns": SHORT_NS}])
            launches = [line for line in self.events("launch splice") if "bytes=4096" in line]
            beside = [line for line in launches if not line.endswith(f"cores={0xFFFF}")]
            # A check, and the one batch that showed it to be short.
            self.assertLessEqual(len(beside), 33)
            self.assertGreater(len(launches), 200)

    def test_a_coming_default_that_fails_is_tried_ahead_only_once(self):
        self.suite(flatten(4096, 4097))
        rules = [{"when": ["splice"], "fault": "build"}]
        self.tune_with(8, ns=SHORT_NS, rules=rules, build_ms=50)
        events = self.events()
        first_case = events[: max(i for i, line in enumerate(events) if "bytes=4096" in line)]
        # The first case has such a program too.
        self.assertEqual(sum("build splice VEC=16 ITEMS=1" in line for line in first_case), 2)

    def test_a_coming_case_that_cannot_be_built_or_run_does_not_harm_this_one(self):
        # The odd size's default is `splice`.
        self.suite(flatten(4096, 1 << 30, 4097))
        for fault in ("build", "build_crash"):
            rules = [{"when": ["splice"], "fault": fault}]
            self.tune_with(4, ns=SHORT_NS, copy_ns=SHORT_NS, rules=rules)
            entries = self.entries()
            self.assertEqual(list(entries), [flatten_id(4096), flatten_id(4097)])
            self.assertFalse(entries[flatten_id(4096)].get("rejected"))
            self.assertIsNone(entries[flatten_id(4097)]["default_time_ns"])

    def test_compilers_are_paused_while_short_launches_are_timed(self):
        self.suite(flatten(4096))

        def interruptions(ns):
            """Of runs of one candidate's launches, beyond the check that begins them."""
            self.use_fake(ns=ns, sleep=True, build_ms=40, rules=[{"when": ["copy"], "ns": ns / 2}])
            self.tune("--mode", "exhaustive", "--jobs", 4, "--cores", "all", "--force")
            return len(re.findall(r"(launch .*\n)\1(?:compiling\n)+\1", self.read("log")))

        self.assertEqual(interruptions(25_000), 0)
        self.assertGreater(interruptions(500_000), 0)

    def test_a_build_that_never_ends_is_a_result(self):
        self.suite(flatten(4096))
        hang = {"when": ["splice", "ITEMS=2"], "fault": "build_hang"}
        self.use_simulated_clock()
        for jobs in (1, 3):
            self.use_fake(rules=[hang, {"when": ["splice", "ITEMS=4"], "ns": 50000}])
            self.tune("--mode", "exhaustive", "--jobs", jobs, "--build-timeout", "1m", "--force")
            (entry,) = self.entries().values()
            self.assertEqual((entry["params"]["items"], entry["finished"]), (4, True))
            self.assertEqual({name.split(" lws")[0] for name in entry["rejected"]}, {SPLICE_2})
            for reason in entry["rejected"].values():
                self.assertIn("--build-timeout", reason)
            self.assertEqual(len(self.events("build splice VEC=16 ITEMS=2")), 1)

    def test_the_others_go_on_beside_a_slow_build(self):
        self.suite(flatten(4096))
        self.use_fake()
        self.tune("--mode", "exhaustive")
        others = {
            key for key in self.launched(4096) if not key.startswith("splice VEC=16 ITEMS=1 ")
        }
        (self.folder / "db.json").unlink()
        self.use_simulated_clock()
        self.use_fake(rules=[{"when": ["splice", "VEC=16", "ITEMS=1"], "fault": "build_hang"}])
        self.tune("--mode", "exhaustive", "--jobs", 2, "--budget", "1m")
        (entry,) = self.entries().values()
        self.assertEqual(self.launched(4096), others)
        self.assertEqual((entry["evaluated"], entry["finished"]), (len(others), False))

    def test_a_build_that_needs_most_of_a_small_boards_memory_is_ended(self):
        self.suite(flatten(4096))
        self.env["LD_PRELOAD"] += f" {FAKE_DRIVER.with_name('liblittle_memory.so')}"
        self.tune_with(
            3, "exhaustive", rules=[{"when": ["splice", "ITEMS=2"], "fault": "build_hog"}]
        )
        (entry,) = self.entries().values()
        self.assertEqual({name.split(" lws")[0] for name in entry["rejected"]}, {SPLICE_2})
        for reason in entry["rejected"].values():
            self.assertIn("more than 200 MiB", reason)
        self.assertTrue(entry["finished"])


if __name__ == "__main__":
    unittest.main()
