"""What a second `tune` does after an edit or on another device, on the machine's OpenCL driver."""

import json
import unittest

from harness import KernelTest, buffer

# SLOW=0 wins by far. A changes nothing.
BODY = """volatile float s = x[i];
for (int k = 0; k < SLOW * 3000; ++k) s = x[i];
y[i] = s + 0 * A;"""
PARAMS = {"SLOW": [2, 1, 0], "A": [1, 2]}


class EditTest(KernelTest):
    def edit(self, body=BODY, params=PARAMS, **fields):
        self.case(body, params=params, local=[8], **fields)

    def trials(self):
        """By setting, in the order of the search."""
        search = self.record()["searches"]["k_N=64"]
        ordered = sorted(search["trials"], key=lambda trial: trial["seconds"])
        names = search["parameters"]
        return {
            tuple(trial["values"][names.index(name)] for name in PARAMS): trial for trial in ordered
        }

    def tried_anew(self):
        """Tunes, and gives the settings that it searched."""
        document = json.loads(self.read("db.json"))
        # A mark that lasts as long as the trial does.
        for trial in document["devices"][0]["searches"]["k_N=64"]["trials"]:
            trial["seconds"] = 1000
        self.write("db.json", json.dumps(document))
        self.tune()
        return {setting for setting, one in self.trials().items() if one["seconds"] != 1000}


class Edits(EditTest):
    def test_comments_and_spaces_cost_no_search(self):
        self.edit(sizes={"N": [64, 128]})
        self.tune()
        before = self.entries()
        self.edit(
            BODY.replace("; ", ";   ") + " /* why */", prelude="// a\n\n", sizes={"N": [64, 128]}
        )
        self.assertIn("tuned already", self.tune().stderr)
        for name, entry in self.entries().items():
            self.assertNotEqual(entry["source_hash"], before[name]["source_hash"])
            for field in ("params", "time_ns", "finished"):
                self.assertEqual(entry[field], before[name][field])

    def test_a_selector_outlasts_a_comment(self):
        fields = {
            "sizes": {"N": [64, 128]},
            "covers": {"N": [8, 256]},
            "constraints": ["N % 8 == 0"],
        }
        self.edit(**fields)
        self.tune("--mode=rapid")
        self.edit(prelude="// a\n", **fields)
        self.assertIn("tuned already", self.tune("--mode=rapid").stderr)
        self.assertEqual(
            self.record()["selectors"]["k"]["source_hash"], self.entries()["k_N=64"]["source_hash"]
        )

    def test_a_comment_that_changes_the_code_is_an_edit(self):
        for body, prelude in (("\nif (__LINE__ == 900) y[i] = 0;", "// a\n"), ("", "#define Z\n")):
            self.edit(BODY + body)
            self.tune()
            self.edit(BODY + body, prelude=prelude)
            self.assertEqual(len(self.tried_anew()), 6)

    def test_what_only_looks_like_a_comment_or_a_tolerance_is_an_edit(self):
        line = {"options": "-DL=__LINE__"}
        for before, after in (
            ({"prelude": "// a\n#define Z\n"}, {"prelude": "// a \\ \n#define Z\n"}),
            (line, {**line, "prelude": "// a\n"}),
            ({"define": {"tolerance": 0}}, {"define": {"tolerance": 1}}),
        ):
            self.edit(**before)
            self.tune()
            self.edit(**after)
            self.assertEqual(len(self.tried_anew()), 6, after)

    def test_a_header_may_get_a_first_comment(self):
        for comment in ("", "// Licence\n\n"):
            self.write("my kernels/k.h", comment + "#define Z\n")
            self.edit(prelude='#include "k.h"\n')
            self.assertEqual("tuned already" in self.tune().stderr, bool(comment))

    def test_a_new_baseline_judges_again(self):
        body = BODY + "\nif (SLOW == 0 || SLOW == 3) y[i] += 1;"
        for mended in ({"default": {"SLOW": 2}}, {"params": {"SLOW": [4, 2, 1], "A": [1]}}):
            (self.folder / "db.json").unlink(missing_ok=True)
            fields = {"params": {"SLOW": [3, 2, 1, 0], "A": [1]}}
            self.edit(body, **fields)
            self.tune()
            self.edit(body, **fields | mended)
            self.assertNotIn("displaced", self.tune().stderr)
            self.assertEqual(self.entry()["params"]["SLOW"], 1)

    def test_a_new_value_times_only_its_settings(self):
        self.edit(params={"SLOW": [2, 1], "A": [1, 2]})
        self.tune()
        self.edit()
        self.assertEqual(self.tried_anew(), {(0, 1), (0, 2)})
        self.assertEqual(self.entry()["params"]["SLOW"], 0)

    def test_a_new_value_does_not_try_a_rejected_setting_again(self):
        body = BODY + "\nif (SLOW == 1) y[i] += 1;"
        self.edit(body, params={"SLOW": [2, 1], "A": [1, 2]})
        self.tune()
        self.edit(body)
        self.assertEqual(self.tried_anew(), {(0, 1), (0, 2)})

    def test_a_removed_value_wins_no_longer(self):
        self.edit()
        self.tune()
        self.edit(params={"SLOW": [2, 1, 3], "A": [1, 2]})
        self.assertEqual(self.tried_anew(), {(3, 1), (3, 2)})
        self.assertEqual(self.entry()["params"]["SLOW"], 1)

    def test_a_tolerance_judges_again(self):
        body = BODY + "\nif (SLOW == 0) y[i] *= 1.001f;"
        self.edit(body, tolerance=1e-5)
        self.tune()
        self.assertEqual(self.entry()["params"]["SLOW"], 1)
        self.edit(body, tolerance=1e-2)
        self.assertEqual(self.tried_anew(), {(0, 1), (0, 2)})
        self.assertEqual(self.entry()["params"]["SLOW"], 0)
        self.edit(body, tolerance=1e-6)
        self.tune()
        self.assertEqual(self.entry()["params"]["SLOW"], 1)

    def test_the_old_winner_stays_among_equals(self):
        self.edit(params={"SLOW": [2, 0], "A": list(range(8))})
        self.tune()
        winner = self.entry()["params"]
        # The others are a little slower, so that chance cannot beat it, but not by enough to lose.
        self.edit(
            BODY + f"\nfor (int k = 0; k < (A != {winner['A']}) * 20; ++k) s = x[i];",
            params={"SLOW": [2, 0], "A": list(range(8))},
        )
        self.tune()
        self.assertEqual(self.entry()["params"], winner)
        self.assertEqual(list(self.trials())[1], (0, winner["A"]))

    def test_an_old_winner_that_is_now_wrong_or_slow_goes(self):
        for now in ("y[i] += 1", "for (int k = 0; k < 30000; ++k) s = x[i]"):
            (self.folder / "db.json").unlink(missing_ok=True)
            self.edit()
            self.tune()
            self.edit(f"{BODY}\nif (SLOW == 0) {now};")
            self.tune()
            self.assertEqual(self.entry()["params"]["SLOW"], 1)


class OtherDevices(EditTest):
    def tuned_elsewhere(self):
        self.tune("--mode=exhaustive")
        document = json.loads(self.read("db.json"))
        document["devices"][0] |= {"name": "Another GPU", "vendor": "Another"}
        self.write("db.json", json.dumps(document))

    def record(self):
        devices = json.loads(self.read("db.json"))["devices"]
        return next(device for device in devices if device["vendor"] != "Another")

    def test_their_best_comes_first_and_is_checked_here(self):
        params = {"SLOW": [9, 8, 7, 6, 5, 4, 3, 2, 1, 0], "A": [1, 2]}
        self.edit(params=params)
        self.tuned_elsewhere()
        self.edit(BODY + "\nif (SLOW == 0) y[i] += 1;", params=params)
        self.tune()
        self.assertIn(0, [slow for slow, _ in self.trials()][:3])
        self.assertEqual(self.entry()["params"]["SLOW"], 1)


class ColdData(EditTest):
    def test_the_entry_records_it_and_a_warm_winner_is_not_reused(self):
        self.edit()
        self.tune()
        self.assertNotIn("cold", self.entry())
        self.edit(args=[buffer("in", cold=True), buffer("out")])
        self.assertEqual(len(self.tried_anew()), 6)
        self.assertEqual((self.entry()["cold"], self.entry()["params"]["SLOW"]), (True, 0))
        flags = ["--db=db.json", "--processes=1", "--benchmark_min_time=0.00001"]
        self.assertIn(
            "exact", self.lwstune("bench", "suite.json", *flags, "--benchmark_format=json").stdout
        )

    def test_only_a_buffer_can_be_cold(self):
        scalar = {"type": "s32", "value": 1, "cold": True}
        for args in ([buffer("in", cold="very"), buffer("out")], [scalar, buffer("out")]):
            self.edit(args=args)
            self.assertIn("cold", self.tune(code=2).stderr)


if __name__ == "__main__":
    unittest.main()
