"""What a build by pip does about missing packages. The system's tools are scripts here."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TREE = Path(__file__).resolve().parents[2]
PIP_WHEEL = [sys.executable, *"-m pip wheel --no-build-isolation --no-deps --no-index".split()]
MISSING = "libfmt-dev libre2-dev"


class MissingPackagesTest(unittest.TestCase):
    def build(self, user: int, *command: str) -> "tuple[str, list[str]]":
        """Returns what the build said as it failed, and the calls of sudo and apt-get."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            calls = folder / "calls"
            calls.touch()
            scripts = {
                "id": f"echo {user}",
                "dpkg-query": f'case " {MISSING} " in *" $4 "*) exit 1 ;; esac; echo ok installed',
                "apt-cache": "echo Candidate: 1",
                "apt-get": f'echo apt-get "$@" >> {calls}',
                "sudo": f'echo sudo "$@" >> {calls}',
            }
            for program, text in scripts.items():
                (folder / program).write_text(f"#!/bin/sh\n{text}\n")
                (folder / program).chmod(0o755)
            environment = {k: v for k, v in os.environ.items() if not k.startswith("LWSTUNE_")}
            environment["PATH"] = f"{folder}:{os.environ['PATH']}"
            done = subprocess.run(
                command, cwd=folder, env=environment, capture_output=True, text=True, timeout=120
            )
            self.assertNotEqual(done.returncode, 0)
            return done.stdout + done.stderr, calls.read_text().splitlines()

    def test_for_a_user_pip_names_them_and_installs_nothing(self) -> None:
        said, calls = self.build(1000, *PIP_WHEEL, str(TREE))
        self.assertEqual(calls, [])
        self.assertIn(f"apt-get install --no-install-recommends {MISSING}\n", said)

    def test_for_root_pip_installs_them_or_names_them(self) -> None:
        said, calls = self.build(0, *PIP_WHEEL, str(TREE))
        self.assertEqual([call.split()[0] for call in calls], ["apt-get", "apt-get"])
        self.assertRegex(calls[1], f"^apt-get install .* {MISSING}$")
        self.assertIn(f"apt-get could not install: {MISSING}\n", said)

    def test_a_script_that_the_user_runs_does_use_sudo(self) -> None:
        _, calls = self.build(1000, str(TREE / "tools/build"))
        self.assertRegex(calls[-1], f"^sudo .*apt-get install .* {MISSING}$")
