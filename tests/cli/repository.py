"""A git repository in the scratch folder, with a kernel whose work and output can be set."""

import json
import subprocess

from harness import KernelTest, buffer

SOURCE = """
#include "factor.h"
kernel void k(global const float* x, global float* y) {
  size_t i = get_global_id(0);
  volatile uint wasted = 0;
  for (int turn = 0; turn < TURNS; ++turn) wasted += turn;
  y[i] = BODY;
}
"""
CASE = {
    "source": "k.cl",
    "include": "../include",
    "kernel": "k",
    "sizes": {"N": 256},
    "global": ["N"],
    "args": [buffer("in"), buffer("out")],
}
# Only the changes that a test makes reach this threshold, however busy the machine is.
QUICK = ["--processes=3", "--benchmark_min_time=0.001", "--threshold=900%"]
FAR_MORE_TURNS = 400_000


class RepositoryTest(KernelTest):
    SUITE = "kernels/suite.json"

    def setUp(self):
        super().setUp()
        self.env |= {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
        self.env["GIT_CEILING_DIRECTORIES"] = str(self.folder.parent)
        for role in ("AUTHOR", "COMMITTER"):
            self.env |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@localhost"}
        self.git("init", "--initial-branch=main")
        self.write("include/factor.h", "#define FACTOR 2\n")
        self.kernel()
        self.suite(CASE, name=self.SUITE)
        self.first = self.commit()

    def git(self, *args, folder="."):
        command = ["git", "-c", "protocol.file.allow=always", *map(str, args)]
        done = subprocess.run(
            command, cwd=self.folder / folder, env=self.env, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout.strip()

    def commit(self, *paths, folder="."):
        self.git("add", "--all", *paths, folder=folder)
        self.git("commit", "--allow-empty", "--message=change", folder=folder)
        return self.git("rev-parse", "HEAD", folder=folder)

    def kernel(self, body="FACTOR * x[i]", turns=500):
        self.write("kernels/k.cl", SOURCE.replace("BODY", body).replace("TURNS", str(turns)))

    def gate(self, *flags, code=0, against="HEAD"):
        command = ["bench", self.SUITE, f"--against-commit={against}", *QUICK, "--format=json"]
        done = self.lwstune(*command, *flags, code=code)
        self.log = done.stderr
        if not done.stdout:
            return None
        rows = json.loads(done.stdout)["benchmarks"]
        return {row["name"].split("/")[0]: row for row in rows if row["gates"]}

    def verdict(self, *flags, **options):
        (row,) = self.gate(*flags, **options).values()
        return row["verdict"]
