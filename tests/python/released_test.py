"""Programs that were written against a release still run."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

RELEASED = Path(__file__).resolve().parents[1] / "released"


class ReleasedTest(unittest.TestCase):
    def test_every_program_passes(self):
        programs = sorted(RELEASED.glob("*/python/*.py"))
        self.assertTrue(programs)
        for program in programs:
            with self.subTest(program), tempfile.TemporaryDirectory() as folder:
                done = subprocess.run(
                    [sys.executable, program], cwd=folder, capture_output=True, text=True
                )
                self.assertEqual(done.returncode, 0, done.stderr)
