"""Sizes that were never tuned, and few builds for all, on the machine's own OpenCL driver."""

import json
import unittest

from harness import KernelTest, buffer

SIGNATURE = "global const float* x, global float* y, int n"
ARGS = [buffer("in"), buffer("out"), {"type": "s32", "value": "N"}]
QUICK = ("--processes=1", "--benchmark_min_time=0.001")


def slow_if(condition):
    """In one work-item, so that the smallest size too is slowed far beyond a launch's noise."""
    return f"for (volatile int k = 0; k < (i == 0 && ({condition}) ? 600000 : 0); ++k);\n"


# V=4 is far faster, and right only where it divides N.
VECTORS = slow_if("V == 1") + "for (int k = 0; k < V; ++k) y[i * V + k] = x[i * V + k];"
# Each of the two is far faster on one side of 100.
SIDES = slow_if("(n < 100) == BIG") + "y[i] = x[i];"


class SelectorTest(KernelTest):
    def covered(self, body=VECTORS, **fields):
        usual = {"params": {"V": [1, 4]}, "global": ["N / V"], "local": [1], "args": ARGS}
        self.case(body, SIGNATURE, **{**usual, "covers": {"N": [4, 400]}, **fields})

    def sides(self, **fields):
        self.covered(SIDES, **{"params": {"BIG": [0, 1]}, "global": ["N"], **fields})

    def tune(self, *args, code=0):
        return super().tune("--mode", "rapid", *args, code=code)

    def lookup(self, size, *flags, code=0):
        config_id = size if isinstance(size, str) else f"k_N={size}"
        done = self.lwstune("db", "lookup", "db.json", config_id, "--json", *flags, code=code)
        return json.loads(done.stdout)

    def test_a_covered_size_gets_the_best_build_that_is_legal_there(self):
        self.covered(constraints=["N % V == 0"])
        self.assertRegex(self.tune().stdout, r"k: its selector has 2 builds.*did not learn from")
        for size, width in ((4, 4), (37, 1), (236, 4), (399, 1), (400, 4)):
            answer = self.lookup(size, "--suite", "suite.json")
            self.assertEqual((answer["match"], answer["options"]), ("selected", f"-DV={width}"))
            self.assertEqual(answer["stages"][0]["global"], [size // width])
        self.assertEqual(self.lookup(64)["match"], "exact")
        for size in (3, 404):
            self.assertEqual(self.lookup(size, "--nearest", code=4)["match"], "default")
        stored = self.read("db.json")
        self.tune()
        self.assertEqual(self.read("db.json"), stored)

        self.lwstune("bench", "suite.json", "--db=db.json", "--draw=3", "--out=a.json", *QUICK)
        rows = [
            row for row in json.loads(self.read("a.json"))["benchmarks"] if "/tuned" in row["name"]
        ]
        self.assertEqual([row["launch_source"] for row in rows], ["exact"] + 3 * ["selected"])

        self.covered(constraints=["N % V == 0", "V == 1 || N > 40"])
        self.assertTrue(self.lookup(8, "--suite", "suite.json", code=4)["case_changed"])
        self.tune()
        self.assertEqual(self.lookup(8)["params"], {"V": 1})

    def test_it_finds_where_the_winner_changes_from_sizes_of_its_own(self):
        self.sides()
        case = self.cases()[0]
        del case["sizes"]
        self.suite(case)
        self.tune()
        self.assertEqual(len(self.entries()), 12)
        for size in (5, 41, 71, 139, 399):
            self.assertEqual(self.lookup(size)["params"], {"BIG": int(size >= 100)})

    def test_a_build_that_needs_a_forgotten_constraint_is_left_out_and_the_size_named(self):
        for body, fields in (
            (VECTORS, {}),
            # It reads past the end.
            (
                slow_if("V == 1")
                + "y[i] = x[i] + (i == 0 ? x[(n + V - 1) / V * V - 1] - x[n - 1] : 0);",
                {"global": ["N"]},
            ),
            (slow_if("V == 1") + "y[i] = x[i] + (V == 4 && n == 400);", {"global": ["N"]}),
        ):
            self.covered(body, **fields)
            self.assertRegex(self.tune().stderr, r"leaves out k V=4, which fails at N=\d+: ")
            self.assertEqual(self.lookup(64)["params"], {"V": 4})
            self.assertEqual(self.lookup(128)["params"], {"V": 1})

    def test_a_baseline_that_may_be_the_wrong_one_judges_nothing(self):
        body = "float s = 0; for (int k = 0; k < n / V * V; ++k) s += x[k]; y[i] = s;"
        self.covered(body, params={"V": [4, 1]}, **{"global": ["N"]})
        self.assertRegex(self.tune(code=1).stderr, r"no selector was made: at N=\d+: the baseline")
        self.assertEqual(self.lookup(64)["match"], "exact")
        self.lookup(37, code=4)
        # Here it is outvoted, and right.
        self.covered(body, params={"V": [1, 2, 4, 8]}, **{"global": ["N"]})
        self.tune()
        self.assertEqual(self.lookup(37)["params"], {"V": 1})

    def test_nor_does_one_that_does_more_in_each_work_item_or_leaves_output_unwritten(self):
        flag = {"params": {"WIDE": [True, False]}, "define": {"V": "WIDE ? 4 : 1"}}
        in_place = [buffer("in"), buffer("inout"), ARGS[2]]
        for body, fields, words in (
            (
                "for (int k = 0; k < V; ++k) y[i * V + k] += 1;",
                {**flag, "args": in_place},
                "may be the wrong one",
            ),
            (VECTORS, {"params": {"V": [4]}}, "leaves some of its output unwritten"),
        ):
            self.covered(body, **fields)
            self.assertIn(words, self.tune(code=1).stderr)
            self.lookup(37, code=4)

    def test_one_that_the_suite_no_longer_vouches_for_is_gone_and_no_merge_brings_it_back(self):
        self.covered(constraints=["N % V == 0"])
        self.tune()
        self.write("old.json", self.read("db.json"))
        self.assertIn(
            "k: a selector for N=4..400, 2 builds", self.lwstune("db", "show", "db.json").stdout
        )
        case = self.cases()[0]
        del case["covers"]
        self.suite(case)
        self.assertIn("removed its selector", self.tune().stderr)
        self.assertIn("was removed", self.lwstune("db", "diff", "old.json", "db.json").stdout)
        self.lwstune("db", "merge", "old.json", "--out", "db.json")
        self.lookup(37, code=4)
        self.assertEqual(self.lookup(64)["match"], "exact")

    def test_the_most_local_memory_need_not_be_at_a_corner(self):
        count = "V > 1 ? (1 + min(N, 404 - N)) * (LOCAL_MEM_BYTES / 200) : 1"
        self.with_local_memory(count)
        self.tune()
        self.assertEqual(
            [self.lookup(size)["params"]["V"] for size in (20, 201, 203, 390)], [4, 1, 1, 4]
        )

    def with_local_memory(self, count):
        room = {"type": "u8", "role": "local", "name": "room", "count": count}
        self.case(
            slow_if("V == 1") + "room[0] = 0; y[i] = x[i] + room[0];",
            SIGNATURE + ", local char* room",
            params={"V": [1, 4]},
            local=[1],
            args=[*ARGS, room],
            covers={"N": [4, 400]},
        )

    def test_local_memory_that_grows_bars_a_build_only_where_it_does_not_fit(self):
        self.with_local_memory("N * (LOCAL_MEM_BYTES / 200)")
        self.assertIn("bytes of local memory", self.lwstune("check", "suite.json", code=2).stderr)
        self.with_local_memory("V > 1 ? N * (LOCAL_MEM_BYTES / 200) : 1")
        self.tune()
        self.assertEqual([self.lookup(size)["params"]["V"] for size in (20, 201, 400)], [4, 1, 1])
        self.assertEqual(self.lookup(400)["counts"], {"room": 1})

    def test_a_size_without_a_range_keeps_its_values_and_may_be_compiled_in(self):
        self.covered(
            sizes={"C": [1, 3], "N": 64}, define=["C"], constraints=["N % V == 0", "N % 2 == 0"]
        )
        self.tune()
        self.assertEqual(self.lookup("k_C=3_N=12")["options"], "-DV=4 -DC=3")
        for config_id in ("k_C=2_N=12", "k_C=3_N=13"):
            self.lookup(config_id, code=4)

    def test_mistakes_are_named_before_any_build(self):
        for fields, words in (
            ({"covers": {"N": [9, 8]}}, "'covers': 'N': the range from 9 to 8 is empty"),
            ({"covers": {"N": 9}}, "a range is [least, most]"),
            ({"covers": {"N": [4, 9], "M": [1, 2]}}, "'M' is not one of the sizes"),
            ({"covers": {"N": [5, 7]}, "constraints": ["N % 4 == 0"]}, "no size in these ranges"),
            ({"covers": {"N": [4, 2**37]}}, f"at N={2**37}, the case does not fit the device"),
            ({"weight": "-N"}, "'weight': it must not be negative"),
        ):
            self.covered("#error built", **fields)
            self.assertIn(words, self.tune(code=2).stderr)
            self.assertFalse((self.folder / "db.json").exists())

    def test_few_builds_serve_all_sizes_by_their_weights(self):
        def winners(weight, most):
            self.sides(sizes={"N": [8, 16, 200]}, weight=weight)
            case = self.cases()[0]
            del case["covers"]
            self.suite(case)
            self.assertIn(f"3 sizes use {most} build", self.tune("--max-builds", most).stdout)
            return [self.entries()[f"k_N={size}"]["params"]["BIG"] for size in (8, 16, 200)]

        self.assertEqual(winners(1, 1), [0, 0, 0])
        self.assertEqual(winners("N", 1), [1, 1, 1])
        stored = self.read("db.json")
        winners("N", 1)
        self.assertEqual(self.read("db.json"), stored)
        self.assertEqual(winners("N", 2), [0, 0, 1])

    def test_a_budget_that_ends_before_the_checks_stores_no_selector(self):
        self.covered(constraints=["N % V == 0"])
        self.use_simulated_clock(request_ms=10)
        self.assertIn("it has no selector yet", self.tune("--budget", "3s").stdout)
        self.lookup(37, code=4)
        self.tune("--budget", "1m")
        self.assertEqual(self.lookup(37)["match"], "selected")

    def test_every_listed_size_is_answered_before_any_time_goes_to_the_selector(self):
        self.covered(sizes={"N": list(range(8, 200, 8))}, define=["N"], constraints=["N % V == 0"])
        self.use_simulated_clock(request_ms=10)
        self.tune("--budget", "32s")
        self.assertEqual(len(self.entries()), 24)

    def test_without_a_selector_only_a_winner_that_is_legal_is_borrowed(self):
        self.case(
            slow_if("SLOW") + "y[i] = x[i];",
            sizes={"K": 8, "N": [8, 128]},
            params={"TILE": ["N"], "SLOW": [1, 0]},
            local=["TILE"],
        )
        self.tune()
        self.assertEqual(self.lookup("k_K=4096_N=8", "--nearest")["borrowed_from"], "k_K=8_N=8")
        self.lookup("k_K=8_N=96", "--nearest", code=4)


if __name__ == "__main__":
    unittest.main()
