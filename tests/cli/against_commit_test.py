"""bench --against-commit, in real repositories."""

import json
import re
import shlex
import subprocess
import unittest

from harness import BINARY, ROOT, buffer, flatten
from repository import CASE, FAR_MORE_TURNS, QUICK, RepositoryTest


class Verdicts(RepositoryTest):
    def test_a_slowdown_fails_whether_or_not_it_is_committed(self):
        self.gate()
        self.kernel(turns=FAR_MORE_TURNS)
        self.assertEqual(self.verdict(code=1), "slower")
        self.commit()
        self.assertEqual(self.verdict(code=1, against="HEAD~"), "slower")

    def test_a_changed_output_fails_unless_it_is_allowed(self):
        self.kernel("i == 77 ? 0 : FACTOR * x[i]")
        (row,) = self.gate(code=1).values()
        self.assertEqual(row["verdict"], "output changed")
        self.assertRegex(self.log, "the output has changed: .*77")
        self.assertNotRegex(json.dumps(row["notes"]), r"\d\.\d{3}")
        (row,) = self.gate("--allow-changed-output").values()
        self.assertIn("the output changed", row["notes"][0])

    def test_rounding_within_the_tolerance_is_no_change(self):
        self.suite({**CASE, "tolerance": 1e-5}, name=self.SUITE)
        self.commit()
        self.kernel("x[i] / 3 * 3 * FACTOR")
        self.gate()

    def test_an_edited_reference_excuses_nothing(self):
        self.suite({**CASE, "reference": {"kernel": "k", "global": ["N"]}}, name=self.SUITE)
        self.commit()
        self.kernel("-x[i]")
        self.assertEqual(self.verdict(code=1), "output changed")

    def test_nor_does_a_wider_tolerance_or_a_shorter_output(self):
        self.kernel("1.01f * FACTOR * x[i]")
        self.suite({**CASE, "tolerance": 0.1}, name=self.SUITE)
        self.assertEqual(self.verdict(code=1), "output changed")
        self.kernel()
        half = {"global": ["N / 2"], "args": [buffer("in"), buffer("out", count="N / 2")]}
        self.suite(CASE | half, name=self.SUITE)
        self.assertEqual(self.verdict(code=1), "output changed")

    def test_a_case_that_is_gone_fails_unless_that_is_allowed(self):
        self.suite({**CASE, "sizes": {"N": [256, 512]}}, name=self.SUITE)
        self.assertEqual(self.gate()["k_N=512"]["verdict"], "added")
        self.commit()
        self.suite(CASE, name=self.SUITE)
        self.assertEqual(self.gate(code=1)["k_N=512"]["verdict"], "vanished")
        self.gate("--allow-missing")
        self.assertEqual(list(self.gate("--filter=256")), ["k_N=256"])

    def test_a_case_that_moves_to_another_shard_is_not_missed(self):
        self.suite({**CASE, "sizes": {"N": [256, 512]}}, name=self.SUITE)
        self.commit()
        self.suite({**CASE, "sizes": {"N": [128, 256, 512]}}, name=self.SUITE)
        seen = self.gate("--shard=1/2") | self.gate("--shard=2/2")
        self.assertEqual([name for name in seen if seen[name]["ratio"] is None], ["k_N=128"])

    def test_a_kernel_that_no_longer_compiles_is_bad_input(self):
        self.kernel("not C")
        self.gate(code=2)

    def test_a_winner_that_no_longer_compiles_fails_however_fast_the_default_is(self):
        self.suite({**CASE, "params": {"P": [2]}}, name=self.SUITE)
        self.lwstune("tune", self.SUITE, "--db=db.json")
        self.suite({**CASE, "params": {"P": [1, 2]}, "default": {"P": 1}}, name=self.SUITE)
        self.commit()
        self.gate("--db=db.json")
        self.write("include/factor.h", "#define FACTOR 2\n#if P == 2\n#error gone\n#endif\n")
        self.assertEqual(self.verdict("--db=db.json", code=1), "failed")

    def test_a_function_is_held_against_its_past(self):
        text = "void f(const int* x, int* y) { for (int i = 0; i < 64; ++i) y[i] = x[i] %s; }"
        args = [buffer("in", "s32", 64), buffer("out", "s32", 64)]
        self.suite({"source": "f.c", "function": "f", "args": args}, name=self.SUITE)
        self.write("kernels/f.c", text % "& 6")
        self.commit()
        self.write("kernels/f.c", text % "& 7 & 14")
        self.gate()
        self.write("kernels/f.c", text % "& 7")
        self.assertEqual(self.verdict(code=1), "output changed")

    def test_so_is_a_library_that_it_links(self):
        def archive(step):
            self.write("h.c", f"int h(int x) {{ return x + {step}; }}")
            subprocess.run("cc -c h.c && ar r libh.a h.o", shell=True, cwd=self.folder, check=True)

        self.write("kernels/f.c", "int h(int);\nint f(void) { return h(1); }")
        case = {"source": "f.c", "function": "f", "returns": {"type": "s32"}, "args": []}
        self.suite({**case, "options": "-L. -lh"}, name=self.SUITE)
        archive(1)
        self.commit()
        self.lwstune("tune", self.SUITE, "--db=db.json")
        archive(2)
        self.assertEqual(self.verdict(code=1), "output changed")
        look_up = ["db", "lookup", "db.json", "f", "--suite", self.SUITE]
        self.assertIn("stale", self.lwstune(*look_up).stdout)

    def test_a_base_that_fails_gives_no_verdict(self):
        self.write("kernels/other.cl", "not C")
        self.suite(CASE, {**CASE, "name": "other", "source": "other.cl"}, name=self.SUITE)
        self.commit()
        self.write("kernels/other.cl", self.read("kernels/k.cl"))
        self.gate(code=4)
        self.gate("--allow-known-failures")


class ThePast(RepositoryTest):
    def assert_header_is_the_pasts(self, header="include/factor.h"):
        self.write(header, "#define FACTOR 3\n")
        self.assertEqual(self.verdict(code=1), "output changed")

    def test_it_has_its_own_headers_however_they_are_named(self):
        plain = {key: value for key, value in CASE.items() if key != "include"}
        for fields in (
            {"include": "../include"},
            {"include": str(self.folder / "include")},
            {"options": "-Iinclude"},
        ):
            with self.subTest(fields):
                self.write("include/factor.h", "#define FACTOR 2\n")
                self.suite(plain | fields, name=self.SUITE)
                self.commit()
                self.assert_header_is_the_pasts()

    def test_and_its_own_submodules(self):
        self.git("init", "library")
        self.write("library/factor.h", "#define FACTOR 2\n")
        self.commit(folder="library")
        self.git("submodule", "add", "./library", "vendor")
        self.suite({**CASE, "include": "../vendor"}, name=self.SUITE)
        self.commit("kernels")
        self.assert_header_is_the_pasts("vendor/factor.h")

    def test_it_shares_what_git_does_not_track(self):
        self.write(".gitignore", "made/\n")
        self.write("made/factor.h", "#define FACTOR 2\n")
        self.suite({**CASE, "include": "../made"}, name=self.SUITE)
        self.commit()
        self.gate()
        self.assertIn("both sides use today's made/factor.h", self.log)

    def test_a_new_header_does_not_take_the_place_of_its_own(self):
        self.write("kernels/factor.h", "#define FACTOR 3\n")
        self.gate(code=2)
        self.assertIn("kernels/factor.h, which may hide that commit's include/factor.h", self.log)
        self.git("add", "kernels")
        self.assertEqual(self.verdict(code=1), "output changed")

    def test_a_suite_that_was_renamed_has_one(self):
        self.git("mv", self.SUITE, "kernels/renamed.json")
        self.SUITE = "kernels/renamed.json"
        self.assert_header_is_the_pasts()

    def test_it_has_its_own_database(self):
        self.use_fake(rules=[{"when": ["splice"], "ns": 1000}])
        self.suite(flatten(4096), name=self.SUITE)
        self.lwstune("tune", self.SUITE, "--db=db.json", "--mode=exhaustive")
        self.commit()
        self.gate("--db=db.json")
        self.write("db.json", '{"format": "lwstune-db", "version": 1, "devices": []}')
        (row,) = self.gate("--db=db.json", code=1).values()
        self.assertIn("the launch changed from splice", row["notes"][0])

    def test_it_works_from_a_folder_inside(self):
        self.write("include/factor.h", "#define FACTOR 3\n")
        self.folder /= "kernels"
        self.SUITE = "suite.json"
        self.assertEqual(self.verdict(code=1), "output changed")

    def test_the_checkout_and_its_repository_are_left_alone(self):
        self.kernel(turns=501)
        self.git("add", "--all")
        self.kernel(turns=502)
        self.write("untracked", "")

        def state():
            paths = [path for path in self.folder.rglob("*") if path.is_file()]
            return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}

        self.env["TMPDIR"] = str(self.folder / "tmp")
        (self.folder / "tmp").mkdir()
        before = state()
        self.gate()
        self.assertEqual(state(), before)
        self.assertEqual(list(self.folder.glob("tmp/*")), [])

    def test_a_commit_that_is_not_there_is_named(self):
        for name in ("nowhere", "--output=x", "HEAD:kernels", "HEAD~5"):
            self.gate(against=name, code=2)
            self.assertIn(f"has no commit '{name}'", self.log)
        self.gate(against="", code=2)
        self.commit()
        self.git("clone", "--depth=1", f"file://{self.folder}", "shallow")
        self.folder /= "shallow"
        self.gate(against="HEAD~", code=2)
        self.assertIn("is a shallow clone", self.log)

    def test_files_that_git_does_not_track_have_none(self):
        self.git("rm", "-r", "--cached", ".")
        self.gate(code=2)
        self.assertIn("git tracks none", self.log)


class Results(RepositoryTest):
    def bench(self, out, *flags):
        self.lwstune("bench", self.SUITE, *QUICK[:2], "--out", out, *flags)
        return json.loads(self.read(out))

    def test_compare_does_not_pass_an_edit_that_changes_the_output(self):
        def compare(*flags, code=0):
            self.bench("new.json")
            return self.lwstune("compare", "base.json", "new.json", QUICK[2], *flags, code=code)

        self.bench("base.json")
        self.kernel(turns=400)
        compare()
        self.kernel("FACTOR * x[i / 2]", turns=400)
        self.assertIn("--against-commit", compare(code=4).stdout)
        compare("--allow-changed-output")

    def test_they_name_the_commit_of_the_kernel_and_never_lwstunes(self):
        self.assertEqual(self.bench("out.json")["context"]["commit"], self.first[:12])
        self.git("init", "elsewhere")
        self.write("elsewhere/include/lwstune/lookup.h", "")
        self.commit(folder="elsewhere")
        self.SUITE = "../" + self.SUITE
        self.folder /= "elsewhere"
        self.assertEqual(self.bench("out.json")["context"]["commit"], self.first[:12])
        (self.folder / "../.git").rename(self.folder / "../gone")
        self.assertNotIn("commit", self.bench("out.json")["context"])


class Bisect(RepositoryTest):
    def test_the_manuals_recipe_finds_the_commit_past_one_that_does_not_build(self):
        commits = []
        for turns in (501, "broken", 502, FAR_MORE_TURNS, FAR_MORE_TURNS + 1):
            self.kernel(turns=turns)
            commits.append(self.commit())
        manual = (ROOT / "docs/regressions.md").read_text()
        (recipe,) = re.findall(r"(?s)```sh\n(git bisect start.*?)```", manual)
        self.git("tag", "v1.0", self.first)
        self.write("bin/lwstune", f'#!/bin/sh\nexec {BINARY} "$@" {shlex.join(QUICK)}\n')
        (self.folder / "bin/lwstune").chmod(0o755)
        self.env["PATH"] = f"{self.folder}/bin:{self.env['PATH']}"
        said = self.git("-c", f"alias.recipe=!set -e\n{recipe}", "recipe")
        self.assertIn(f"{commits[3]} is the first bad commit", said)


if __name__ == "__main__":
    unittest.main()
