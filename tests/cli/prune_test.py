"""Holding a database against its suites: `db show --suite` and `db prune`."""

import json
import re
import unittest

from harness import KernelTest, flatten, flatten_id

PRUNE = ("db", "prune", "db.json", "--suite", "suite.json", "--out", "out.json")


class PruneTest(KernelTest):
    def tune_kernel(self, body="y[i] = x[i];", sizes=(8, 16), **fields):
        self.describe(body, sizes, **fields)
        self.tune("--device=cl:0", "--mode=rapid")

    def describe(self, body="y[i] = x[i];", sizes=(8, 16), **fields):
        self.case(body, sizes={"N": list(sizes)}, local=[1], **fields)

    def states(self, file="db.json"):
        text = self.lwstune("db", "show", file, "--suite", "suite.json").stdout
        return dict(re.findall(r"^(\S.*?) +(stale|missing|orphaned)$", text, re.MULTILINE))

    def pruned(self, *flags):
        (self.folder / "out.json").unlink(missing_ok=True)
        self.said = self.lwstune(*PRUNE, *flags).stderr
        (record,) = json.loads(self.read("out.json"))["devices"]
        return record

    def answer(self, file, config_id):
        found = json.loads(self.lwstune("db", "lookup", file, config_id, "--json").stdout)
        return {name: found[name] for name in ("match", "params", "options", "stages", "counts")}

    def test_sizes_that_came_and_went(self):
        self.tune_kernel()
        self.assertEqual(self.states(), {})
        self.assertEqual(self.pruned(), self.record())
        self.describe(sizes=(16, 32))
        self.assertEqual(self.states(), {"k_N=8": "orphaned", "k_N=32": "missing"})
        record = self.pruned()
        self.assertEqual(record["entries"], {"k_N=16": self.entries()["k_N=16"]})
        self.assertEqual(list(record["searches"]), ["k_N=16"])

    def test_a_stale_entry_stays_until_there_is_a_current_one(self):
        self.tune_kernel()
        first = self.entries()
        self.describe("y[i] = 2 * x[i];")
        self.assertEqual(self.states(), {"k_N=8": "stale", "k_N=16": "stale"})
        self.assertEqual(self.pruned()["entries"], first)
        self.assertIn("2 entries for a source or a case that has changed", self.said)

        self.tune_kernel("y[i] = 2 * x[i];")
        self.assertIn("other_entries", self.record())
        self.describe()
        self.assertEqual(self.states(), {})
        record = self.pruned()
        self.assertEqual(record["entries"], first)
        self.assertFalse({"other_entries", "other_searches"} & set(record))

    def test_selectors_and_what_is_shipped(self):
        covered = {"covers": {"N": [1, 32]}, "params": {"T": ["float"], "U": [1, 2]}}
        self.tune_kernel("y[i] = (T)x[i] * U / U;", **covered)
        self.assertEqual(self.states(), {})
        record = self.pruned("--for-shipping")
        self.assertNotIn("searches", record)
        self.assertNotRegex(self.read("out.json"), '"evaluated"|"stages"')
        for size, match in ((8, "exact"), (9, "selected")):
            answer = self.answer("out.json", f"k_N={size}")
            self.assertEqual(answer, self.answer("db.json", f"k_N={size}"))
            self.assertEqual(answer["match"], match)
        for file in ("db", "out"):
            self.lwstune("db", "export", f"{file}.json", "--format=c", f"--out={file}.h")
        self.assertEqual(self.read("db.h"), self.read("out.h"))
        self.lwstune("db", "merge", "out.json", "--out=plain.json")
        (plain,) = json.loads(self.read("plain.json"))["devices"]
        self.assertEqual(plain["selectors"], self.record()["selectors"])
        self.assertLess(plain["entries"]["k_N=8"].items(), self.entries()["k_N=8"].items())

        self.describe("y[i] = (T)x[i] * U / U;", **covered | {"covers": {"N": [1, 64]}})
        self.assertEqual(self.states(), {"k's selector": "stale"})
        self.assertNotIn("selectors", self.pruned())
        self.assertEqual(self.states("out.json"), {"k's selector": "missing"})
        self.describe("y[i] = (T)x[i] * U / U;", params=covered["params"])
        self.assertEqual(self.states(), {"k's selector": "orphaned"})

    def test_ops_and_several_suites(self):
        self.suite(flatten(64, 128, 256))
        self.tune("--device=cpu", "--mode=rapid")
        self.describe()
        suites = [self.suite(flatten(size), name=f"{size}.json") for size in (64, 256)]
        self.lwstune(*PRUNE[:5], *suites, *PRUNE[5:], "--for-shipping")
        self.assertEqual(self.states("out.json"), {flatten_id(n): "orphaned" for n in (64, 256)})

    def test_no_tuning_is_lost(self):
        self.tune_kernel()
        whole = self.read("db.json")
        self.lwstune(*PRUNE, "--for-shipping")
        self.lwstune(*PRUNE, "--for-shipping")
        self.write("out.json", whole)
        self.assertIn("would be lost", self.lwstune(*PRUNE, code=2).stderr)
        self.lwstune(*PRUNE[:-1], "db.json", code=2)
        self.assertEqual([self.read("db.json"), self.read("out.json")], [whole, whole])
        self.suite(flatten(64))
        self.assertIn("no entry for any case", self.lwstune(*PRUNE[:-1], "new", code=2).stderr)
        self.assertIn("--suite", self.lwstune(*PRUNE[:3], "--out=new", code=2).stderr)


if __name__ == "__main__":
    unittest.main()
