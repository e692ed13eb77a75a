"""A call's result, and what a later call finds in the database."""

from __future__ import annotations

import os
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd

import lwstune
from tuning_support import RANDOM, SAXPY, N, TuningTest, X, Y, command, entries, saxpy, tune

SCALE = """
kernel void scale(global const float* x, global float* y) {
  const size_t i = get_global_id(0);
  y[i] = WAY == 1 ? x[i] : WAY == 2 ? fabs(x[i]) : 0.5f;
#if WAY == 4
#error no fourth way
#endif
}"""


class ResultTest(TuningTest):
    def test_five_lines_give_a_winner(self) -> None:
        source, n, x, y = SAXPY, N, X.copy(), Y.copy()
        result = lwstune.tune_kernel(
            source,
            "saxpy",
            args=[x, lwstune.inout(y), np.float32(2), np.uint32(n)],
            global_size=["N / VEC"],
            sizes={"N": n},
            params={"VEC": [1, 2, 4]},
            db="tuning.json",
        )
        entry = entries()["saxpy_N=256"]
        self.assertEqual(result.params, entry["params"])
        self.assertEqual(result.lws, entry["lws"] and (entry["lws"][0],))
        self.assertEqual(result.time_ns, entry["time_ns"])
        self.assertEqual(result.global_size, (n // result.params["VEC"],))
        self.assertEqual(result.options, f"-DVEC={result.params['VEC']}")
        self.assertEqual(len(result.trials), entry["evaluated"])
        self.assertEqual(pickle.loads(pickle.dumps(result)), result)
        np.testing.assert_array_equal([x, y], [X, Y])
        self.assertEqual(os.listdir(), ["tuning.json"])
        self.assertRegex(self.shown.getvalue(), r"(?ms)^Device: .*^saxpy_N=256: saxpy VEC=")
        self.assertNotIn("\r", self.shown.getvalue())

    def test_trials_say_why_a_candidate_failed(self) -> None:
        args = [X, lwstune.out(Y, expected=X)]
        result = tune(SCALE, "scale", args, params={"WAY": [3, 1, 4]}, mode="exhaustive")
        self.assertEqual(result.params, {"WAY": 1})
        self.assertIsNone(result.default_time_ns)
        trials = pd.DataFrame(result.trials).set_index("WAY")
        self.assertEqual(trials.status.to_dict(), {3: "correctness", 1: "correct", 4: "compile"})
        self.assertEqual(list(trials.time_ns.dropna().index), [1])
        self.assertIn("in args[1] (y), element 0 is 0.5", trials.reason[3])
        self.assertRegex(trials.reason[4], "<source>:6:.*no fourth way")
        self.assertIn("rejected scale WAY=3", self.shown.getvalue())
        self.assertEqual(os.listdir(), [])

    def test_a_list_of_sizes_gives_a_list_of_results(self) -> None:
        buffers = [{"type": np.float32, "count": "N", "role": role} for role in ("in", "inout")]
        args = [*buffers, 2.0, {"type": "u32", "value": "N"}]
        results = saxpy(args=args, sizes={"N": np.array([64, 128]), "B_N": "2 * 3"})
        self.assertEqual([one.sizes for one in results], [{"B_N": 6, "N": n} for n in (64, 128)])

    def test_values_may_be_numpys_and_any_sequence(self) -> None:
        source = SAXPY + "// A B C D"
        params = {
            "VEC": np.array([4]),
            "A": range(3, 4),
            "B": (np.float32(0.1),),
            "C": {"float4"},
            "D": (flag for flag in [np.True_]),
        }
        result = saxpy(source=source, params=params, sizes={"N": np.int64(N)}, db=Path("a.json"))
        self.assertEqual(result.params, {"VEC": 4, "A": 3, "B": 0.1, "C": "float4", "D": True})
        self.assertEqual(list(entries("a.json")), ["saxpy_N=256"])


class SecondCallTest(TuningTest):
    def test_it_searches_nothing_even_for_new_data_in_another_folder(self) -> None:
        first = saxpy(db="tuning.json")
        stored = Path("tuning.json").read_bytes()
        os.chdir(self.write("elsewhere/tuning.json", stored.decode()).parent)
        x, y = RANDOM.random((2, N), np.float32)
        args = [x, lwstune.inout(y), np.float32(2), np.uint32(N)]
        self.assertEqual(saxpy(args=args, db="tuning.json", progress=True), first)
        self.assertEqual(len(first.trials), 2)
        self.assertEqual(Path("tuning.json").read_bytes(), stored)
        self.assertIn("from the database", self.shown.getvalue())

    def test_any_other_change_is_tuned_and_the_earlier_winners_stay(self) -> None:
        other_scalar = [X, lwstune.inout(Y), np.float32(3), np.uint32(N)]
        shorter = [X[:128], lwstune.inout(Y[:128]), np.float32(2), np.uint32(128)]
        changes = [
            {},
            {"source": SAXPY.replace("+=", "-=")},
            {"params": {"VEC": [2]}},
            {"args": other_scalar},
            {"args": shorter},
            {"n": 64},
        ]
        results = [saxpy(db="tuning.json", progress=True, **change) for change in changes]
        self.assertNotIn("from the database", self.shown.getvalue())
        self.assertEqual(results[2].params, {"VEC": 2})
        again = [saxpy(db="tuning.json", progress=True, **change) for change in changes]
        self.assertEqual(again, results)
        self.assertEqual(self.shown.getvalue().count("from the database"), len(changes))

    def test_force_tunes_again(self) -> None:
        saxpy(db="tuning.json")
        saxpy(db="tuning.json", force=True, progress=True)
        self.assertRegex(self.shown.getvalue(), r"\(2 of 2 candidates\)")

    def test_a_budget_is_spent_once_and_a_larger_one_goes_on(self) -> None:
        keywords = {"params": {"VEC": [1], "UNUSED": range(1000)}, "db": "tuning.json"}
        self.use_simulated_clock(request_ms=20)
        first = saxpy(budget=6, **keywords)
        self.assertFalse(first.finished)
        self.assertEqual(saxpy(budget="6s", **keywords), first)
        further = saxpy(budget=12, **keywords)
        before, after = ({trial["UNUSED"] for trial in one.trials} for one in (first, further))
        self.assertGreater(after, before)
        for spent in (6, 12):
            self.assertEqual(saxpy(budget=spent, **keywords), further)

    def test_a_stored_winner_is_checked_against_a_new_expected_output(self) -> None:
        def call(x: np.ndarray, expected: np.ndarray) -> lwstune.Result:
            args = [x, lwstune.out(Y, expected)]
            result: lwstune.Result = tune(
                SCALE, "scale", args, params={"WAY": [1, 2]}, db="tuning.json"
            )
            return result

        first = call(X, X)
        self.assertEqual(call(Y, Y), first)
        with self.assertRaisesRegex(lwstune.WrongOutputError, r"args\[1\] \(y\), element 0"):
            call(X, Y)
        self.assertEqual(call(X, X), first)
        # Negative inputs tell the two ways apart.
        other = 3 - first.params["WAY"]
        self.assertEqual(call(-X, -X if other == 1 else X).params, {"WAY": other})
        self.assertIn("the stored winner fails on these arrays", self.shown.getvalue())

    def test_a_stored_winner_is_checked_on_new_arrays_with_no_expected_output(self) -> None:
        source = """
        kernel void k(global const float* x, global float* y) {
          const size_t i = get_global_id(0);
          for (volatile int j = 0; j < 500 * !FAST; ++j) {}
          y[i] = x[FAST ? i & ~7 : i];
        }"""
        keywords = {"params": {"FAST": [0, 1]}, "db": "tuning.json"}
        for x, fast in [(np.ones(N, np.float32), 1), (X, 0)]:
            result = tune(source, "k", [x, lwstune.out(Y)], **keywords)
            self.assertEqual(result.params, {"FAST": fast})
        self.assertNotIn(str(X[1])[:6], Path("tuning.json").read_text())

    def test_a_trial_that_was_not_checked_is_not_called_correct(self) -> None:
        source = """
        kernel void k(global const float* x, global float* y) {
          for (volatile int j = 0; j < 10 * P; ++j) {}
          y[get_global_id(0)] = x[get_global_id(0)] + P;
        }"""
        x = RANDOM.random(1 << 22, np.float32)
        args = [x, lwstune.out(x, expected=x)]
        keywords = {"global_size": x.size, "params": {"P": [0, 1, 2]}, "db": "tuning.json"}
        for _ in range(2):
            trials = tune(source, "k", args, **keywords).trials
            statuses = {trial["P"]: trial["status"] for trial in trials}
            self.assertEqual(statuses, {0: "correct", 1: "unchecked", 2: "unchecked"})


class HeadersAndKeptSuitesTest(TuningTest):
    ADD = """
    #include "one.h"
    #include <two.h>
    kernel void add(global const float* x, global float* y) {
      y[get_global_id(0)] = x[get_global_id(0)] + ONE + TWO;
    }"""

    def test_an_edited_header_is_tuned_again(self) -> None:
        self.write("one.h", "#define ONE 1")
        self.write("my headers/two.h", "#define TWO 2")
        args = [X, lwstune.out(Y)]
        keywords = {"options": ["-I", Path("my headers"), "-w"], "db": "tuning.json"}
        self.assertEqual(tune(self.ADD, "add", args, **keywords).options, "-w")
        before = entries()["add"]["source_hash"]
        self.write("my headers/two.h", "#define TWO 3")
        tune(self.ADD, "add", args, **keywords)
        self.assertNotEqual(entries()["add"]["source_hash"], before)

    def test_a_kept_suite_needs_nothing_outside_its_folder(self) -> None:
        source = self.write("project/kernels/add.cl", self.ADD)
        self.write("project/kernels/one.h", '#include "../common/deep.h"')
        self.write("project/common/deep.h", "#define ONE 1")
        self.write("project/other/two.h", "#define TWO 2")
        self.write("project/other/unused.h", "")
        X.tofile("project/x.bin")
        args = [
            {"type": "f32", "count": N, "role": "in", "init": Path("project/x.bin")},
            lwstune.out(Y, expected=X + 3),
        ]
        plain = self.write("project/kernels/plain.cl", self.ADD)
        keywords = {"options": "-Iproject/other", "reference": {"source": plain}}
        tune(source, "add", args, db="tuning.json", keep="kept", **keywords)
        Path("project").rename("gone")
        moved = Path("kept").rename(self.folder.parent / "on the board")
        self.assertNotIn(str(self.folder), (moved / "suite.json").read_text())
        self.assertEqual(list(moved.rglob("unused.h")), [])
        command("tune", moved / "suite.json", "--db=board.json", "--mode=rapid")
        for field in ("source_hash", "case_hash"):
            self.assertEqual(entries("board.json")["add"][field], entries()["add"][field])

    def test_keep_replaces_only_a_kept_suite(self) -> None:
        saxpy(keep=".", db="tuning.json")
        self.assertEqual(np.load("files/arg0.npy").tolist(), X.tolist())
        args = [Y, lwstune.inout(X), np.float32(2), np.uint32(N)]
        saxpy(args=args, keep=".", db="tuning.json")
        self.assertEqual(np.load("files/arg0.npy").tolist(), Y.tolist())
        message = self.refusal(
            saxpy, source=Path("files/inline_source.cl").rename("files/a.cl"), keep="."
        )
        self.assertRegex(message, "^keep: .*a.cl is an input too")
        for name in ("suite.json", "files/notes.txt"):
            folder = re.sub(r"\W", "", name)
            mine = self.write(f"{folder}/{name}", "mine")
            with self.assertRaisesRegex(lwstune.ArgumentError, "^keep: .* not from tune_kernel"):
                saxpy(keep=folder)
            self.assertEqual(mine.read_text(), "mine")
