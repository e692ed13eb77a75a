"""One search for all the sizes of a user's kernel, on the machine's own OpenCL driver."""

import json
import signal
import unittest

from harness import KernelTest

SIZES = [48, 64, 256]
# SLOW=0 wins by far, unless it is wrong.
BODY = """volatile float s = x[i];
for (int k = 0; k < SLOW * 3000; ++k) s = x[i];
y[i] = s;"""
PARAMS = {"SLOW": [2, 1, 0], "A": [1, 2, 3, 4, 5, 16]}


class FamiliesTest(KernelTest):
    def family(self, body=BODY, sizes=SIZES, **fields):
        self.case(body, sizes={"N": sizes}, params=PARAMS, local=[8], **fields)

    def winners(self, param):
        return {name: entry["params"][param] for name, entry in self.entries().items()}

    def test_every_size_gets_its_winner_with_one_compiler_or_several(self):
        self.family()
        for jobs in (1, 2):
            (self.folder / "db.json").unlink(missing_ok=True)
            self.tune("--jobs", jobs)
            self.assertEqual(self.winners("SLOW"), {f"k_N={size}": 0 for size in SIZES})
            for entry in self.entries().values():
                self.assertEqual((entry["evaluated"], entry["finished"]), (18, True))
        stored = self.read("db.json")
        self.tune()
        self.assertEqual(self.read("db.json"), stored)

    def test_a_setting_that_is_wrong_at_one_size_wins_only_at_the_others(self):
        self.family(BODY + "\nif (SLOW == 0 && get_global_size(0) == 64) y[i] += 1;")
        self.tune()
        self.assertEqual(self.winners("SLOW"), {"k_N=48": 0, "k_N=64": 1, "k_N=256": 0})

    def test_a_size_is_given_only_the_settings_that_it_allows(self):
        self.family(constraints=["N % A == 0 || SLOW == 2", "SLOW > 0 || A == 3"], sizes=[48, 64])
        self.suite({**self.cases()[0], "params": {**PARAMS, "B": [0, 1]}})
        self.tune()
        self.assertEqual(self.winners("SLOW"), {"k_N=48": 0, "k_N=64": 1})

    def test_settings_that_crash_or_do_not_build_cost_only_themselves(self):
        self.family(
            BODY
            + "\n#if A == 2\n#error no\n#endif\nif (A == 3 && SLOW == 0) y[i + (1L << 40)] = 0;"
        )
        self.tune("--jobs", 2)
        self.assertEqual(set(self.winners("SLOW").values()), {0})
        self.assertTrue(set(self.winners("A").values()).isdisjoint({2, 3}))

    def test_a_size_that_does_not_fit_is_skipped_and_the_others_are_tuned(self):
        self.family(sizes=[64, 2**37, 256])
        self.assertIn("skipped", self.tune().stderr)
        self.assertEqual(self.winners("SLOW"), {"k_N=64": 0, "k_N=256": 0})

    def test_a_short_budget_leaves_no_size_behind_and_a_rerun_goes_on(self):
        self.family()
        self.use_simulated_clock(request_ms=10)
        self.tune("--budget", "6s")
        first = self.entries()
        self.assertEqual(len(first), len(SIZES))
        self.assertFalse(any(entry["finished"] for entry in first.values()))
        self.tune("--budget", "10m")
        self.assertEqual(set(self.winners("SLOW").values()), {0})
        self.assertEqual({entry["evaluated"] for entry in self.entries().values()}, {18})

    def test_after_ctrl_c_every_size_has_an_answer_and_a_rerun_finishes(self):
        # The search stays in the first launch of such a setting.
        self.family(BODY + "\nif (A == 16) while (s == s) {}")
        process = self.start("tune", "suite.json", "--db", "db.json", "--timeout", "1h")
        self.wait_until(
            lambda: (self.folder / "db.json").exists() and len(self.entries()) == len(SIZES)
        )
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), 130)
        self.assertEqual(len(self.entries()), len(SIZES))
        self.suite({**self.cases()[0], "constraints": ["A < 16"]})
        self.tune()
        self.assertEqual(set(self.winners("SLOW").values()), {0})

    def test_sizes_that_are_added_leave_the_others_as_they_are(self):
        self.family(sizes=[48, 64])
        self.tune()
        before = self.entries()
        self.family(sizes=[48, 64, 128, 256])
        self.tune()
        self.assertEqual({name: self.entries()[name] for name in before}, before)
        self.assertEqual(set(self.winners("SLOW").values()), {0})

    def test_a_size_that_is_compiled_in_starts_with_what_was_fast_at_the_others(self):
        self.family(sizes=[48], define=["N"])
        self.tune()
        self.family(sizes=[48, 64], define=["N"])
        self.tune()
        search = self.record()["searches"]["k_N=64"]
        slow = search["parameters"].index("SLOW")
        self.assertEqual([trial["values"][slow] for trial in search["trials"][:7]], [2] + 6 * [0])


class SimulateTest(KernelTest):
    def simulate(self, case, *flags, code=0):
        self.write("times.csv", "N,T,time_us\n8,1,4\n8,2,2\n16,1,8\n16,4,1\n32,1,9\n")
        return self.lwstune("simulate", "times.csv", "--suite", self.suite(case), *flags, code=code)

    def test_only_the_suites_sizes_are_tuned(self):
        answer = json.loads(self.simulate({"sizes": {"N": [8, 16]}}, "--json").stdout)
        self.assertEqual((answer["of_optimum"], answer["builds"]), (1, 3))
        self.assertAlmostEqual(answer["default_of_optimum"], 0.25)

    def test_the_selector_is_judged_on_the_other_sizes_and_stored(self):
        rows = [
            f"{size},{kind},{1 + 3 * ((size < 40) == (kind == 'float4'))}"
            for size in range(8, 100)
            for kind in ("float", "float4")
        ]
        self.write("many.csv", "\n".join(["N,T,time_us", *rows]))
        case = {"name": "k", "sizes": {"N": [8, 12, 20, 31, 39, 40, 55, 70, 99]}, "global": "N"}
        case |= {"covers": {"N": [8, 90]}, "params": {"T": ["float", "float4"]}}
        flags = ["--suite", self.suite(case), "--db", "db.json", "--json", "--seeds", 2]
        untuned = json.loads(self.lwstune("simulate", "many.csv", *flags).stdout)["untuned"]
        self.assertEqual((untuned["sizes"], untuned["misses"]), (75, 0))
        self.assertGreater(untuned["of_optimum"], 0.9)
        for size, match, kind in ((12, "exact", "float"), (80, "selected", "float4")):
            found = json.loads(
                self.lwstune("db", "lookup", "db.json", f"k_N={size}", "--json").stdout
            )
            self.assertEqual((found["match"], found["params"]), (match, {"T": kind}))

    def test_mistakes_are_named(self):
        for case, words in (
            ({"sizes": {"N": 9}}, "times.csv: it has no time for the size N=9"),
            ({"sizes": [{"N": 8}, {"T": 1}]}, "field 'sizes': each must have the same names"),
            ({"sizes": {"N": "many"}}, "field 'sizes'"),
            ({"name": "k"}, "field 'sizes': it is needed"),
        ):
            self.assertIn(words, self.simulate(case, code=2).stderr)


if __name__ == "__main__":
    unittest.main()
