"""action.yml, with real repositories and a mock of the API. tools/test-action runs it."""

import os
import shlex
import tempfile
import unittest
from pathlib import Path

from markdown_it import MarkdownIt

from harness import ROOT
from mock_api import PERSON, MockApi
from repository import FAR_MORE_TURNS, QUICK, RepositoryTest
from runner import run_action

HOSTILE = "`` <img src=x> [a](b) @all $(touch ran) ${{ github.token }}\n::warning::obeyed\n# h"


class ActionTest(RepositoryTest):
    def setUp(self):
        super().setUp()
        self.api = MockApi()
        self.addCleanup(self.api.close)
        self.env |= {"GITHUB_API_URL": self.api.url, "GITHUB_REPOSITORY": "owner/kernels"}
        self.env["no_proxy"] = "127.0.0.1"
        self.env["GIT_ALLOW_PROTOCOL"] = "file"

    def pull_request(self, *args, **options):
        """Proposes that kernel, while the base moves on."""
        self.git("checkout", "-B", "proposed", self.first)
        self.kernel(*args, **options)
        head = self.commit()
        self.git("checkout", "main")
        base = self.commit(self.write("notes", head))
        self.git("checkout", "-B", "merged")
        self.git("merge", "--no-ff", "--no-edit", "proposed")
        return {"pull_request": {"number": 7, "head": {"sha": head}, "base": {"sha": base}}}

    def act(self, event, code, branch="merged", **inputs):
        scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.workspace = scratch / "workspace"
        shallow = ["--depth=1", "--recurse-submodules", "--shallow-submodules"]
        self.git("clone", *shallow, "-b", branch, f"file://{self.folder}", self.workspace)
        usual = {"suite": self.SUITE, "args": shlex.join(QUICK)}
        usual["program"] = str(ROOT / "bazel-bin/cli/lwstune")
        job = run_action(ROOT, self.workspace, scratch, self.env, event, usual | inputs)
        self.assertEqual(job.code, code, job.log)
        return job

    def bodies(self):
        return [comment["body"] for comment in self.api.comments]


class Comments(ActionTest):
    def test_it_builds_lwstune_and_a_pass_makes_no_comment(self):
        inputs = {"program": "", "bazel-args": os.environ["BAZEL_ARGS"]}
        job = self.act(self.pull_request(turns=501), 0, **inputs)
        self.assertEqual(job.outputs, {"outcome": "passed"})
        self.assertIn("No regression", job.summary)
        self.assertEqual((self.bodies(), job.commands()), ([], []))

    def test_one_comment_follows_the_pull_request(self):
        for _ in range(130):
            self.api.add(PERSON, "chat")
        job = self.act(self.pull_request(turns=FAR_MORE_TURNS), 1)
        self.assertEqual(job.outputs, {"outcome": "regression"})
        self.assertIn("Regression: 1 slower", job.summary)
        self.assertTrue(self.bodies()[130].endswith(job.summary))
        self.api.comments[0]["body"] = forged = self.bodies()[130]
        self.act(self.pull_request("x[i]"), 1)
        self.assertIn("1 output changed", self.bodies()[130])
        self.act(self.pull_request(), 0)
        self.assertIn("No regression", self.bodies()[130])
        self.assertEqual((len(self.bodies()), self.bodies()[0]), (131, forged))

    def test_each_label_has_its_own_with_a_personal_token_too(self):
        event = self.pull_request("x[i]")
        for label in ("a", "b", "a"):
            self.act(event, 1, label=label, token="personal-token")
        self.act(event, 1, label="a", token="personal-token", **{"working-directory": "./"})
        self.assertEqual(len(self.bodies()), 3)

    def test_a_shard_without_cases_passes(self):
        self.assertIn("no cases", self.act(self.pull_request(), 0, args="--shard 2/2").summary)

    def test_a_fork_gets_its_verdict(self):
        event = self.pull_request("x[i]")
        self.assertIn("output changed", self.act(event, 1, token="").summary)
        self.assertEqual(self.api.calls, [])
        job = self.act(event, 1, token="read-only")
        self.assertIn("output changed", job.summary)
        self.assertIn("could not write its comment (403)", job.commands()[0])
        self.api.close()
        self.assertIn("No regression", self.act(self.pull_request(), 0).summary)

    def test_users_text_stays_text(self):
        event = self.pull_request(f"0;\n#error {HOSTILE.splitlines()[0]} ```\n")
        for inputs in ({}, {"db": HOSTILE}, {"against": HOSTILE}, {"suite": HOSTILE}):
            job = self.act(event, 2, label=HOSTILE, **inputs)
            self.assertEqual(job.outputs, {"outcome": "error"})
            self.assertEqual(len(job.commands()), 1, job.log)
            self.assertFalse((self.workspace / "ran").exists())
            self.assertNotIn("workflow-token", job.log + job.summary)
            for text in (job.summary, self.bodies()[-1].partition("\n")[2]):
                blocks = MarkdownIt().parse(text)
                parts = blocks + [part for block in blocks for part in block.children or []]
                shown = [part.type for part in parts if "img" in part.content]
                self.assertLessEqual(set(shown), {"inline", "code_inline", "fence"}, text)
                self.assertIn("code_inline", shown)
        self.assertNotIn("error:", "".join(self.bodies()))

    def test_the_benchmarked_code_does_not_get_the_token(self):
        spy = self.folder / self.write(".git/spy", "#!/bin/sh\nenv\n")
        spy.chmod(0o755)
        job = self.act(self.pull_request(), 0, program=str(spy))
        self.assertIn("INPUT_SUITE", job.summary)
        self.assertNotIn("workflow-token", job.summary)


class Bases(ActionTest):
    def assert_base(self, commit, event, **options):
        self.assertIn(f"Against commit {commit[:12]}", self.act(event, 0, **options).log)

    def test_a_pull_request_is_held_against_what_it_was_made_on(self):
        event = self.pull_request()
        self.assert_base(event["pull_request"]["base"]["sha"], event)
        self.assert_base(self.first, event, branch="proposed")
        self.assertIn("lacks the pull request", self.act(event, 2, branch="main").summary)

    def test_a_push_against_the_commit_before_it(self):
        self.assertIn("first commit", self.act({"before": "0" * 40}, 2, branch="main").summary)
        second, _ = self.commit(), self.commit()
        self.assert_base(self.first, {"before": self.first}, branch="main")
        self.assert_base(self.first, {"merge_group": {"base_sha": self.first}}, branch="main")
        self.assert_base(second, {"before": "0" * 40}, branch="main")
        self.assertEqual(self.api.calls, [])

    def test_a_new_branch_against_where_it_left_the_default_one(self):
        self.git("checkout", "-b", "new")
        self.commit(), self.commit()
        event = {"before": "0" * 40, "repository": {"default_branch": "main"}}
        self.assert_base(self.first, event, branch="new")

    def test_the_bases_submodules_are_fetched(self):
        self.git("init", ".git/library")
        self.write(".git/library/factor.h", "#define FACTOR 2\n")
        self.commit(folder=".git/library")
        self.git("rm", "-r", "include")
        self.git("submodule", "add", f"file://{self.folder}/.git/library", "include")
        before = self.commit()
        self.write(".git/library/factor.h", "#define FACTOR 3\n")
        self.commit(folder=".git/library")
        self.git("pull", folder="include")
        self.commit()
        self.assertIn("output changed", self.act({"before": before}, 1, branch="main").summary)

    def test_a_named_commit_is_fetched(self):
        self.git("branch", "stable")
        self.commit(), self.commit()
        for name in ("origin/stable", "HEAD~2", "origin/main~2"):
            inputs = {"against": name, "working-directory": "kernels", "suite": "suite.json\r\n"}
            self.assert_base(self.first, {}, branch="main", **inputs)


if __name__ == "__main__":
    unittest.main()
