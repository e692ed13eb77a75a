"""What the tests and write.py share."""

import hashlib
import json
import os
import re
import shutil
from pathlib import Path

from harness import ROOT, CliTest

OPS = ["channel_shuffle", "convert_fc_weights", "flatten", "flip_weights", "im2col", "permute"]
DEVICE_FIELDS = ["backend", "name", "vendor", "driver", "compute_units"]


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def flags_in(help_text):
    names = re.findall(r"^ +(-[\w-]+(?:, *-[\w-]+)*)", help_text, re.MULTILINE)
    return sorted(re.findall(r"-[\w-]+", " ".join(names)))


class ReleaseTest(CliTest):
    """The scratch folder starts as a copy of the release's."""

    def setUp(self):
        super().setUp()
        self.release = ROOT / "tests/released" / os.environ["RELEASE"]
        # For suites/program.py.
        self.env["PYTHONPATH"] = str(ROOT / "tests/capture")
        self.env["XDG_CACHE_HOME"] = os.environ["TEST_TMPDIR"] + "/cache"
        self.restore()

    def restore(self):
        shutil.rmtree(self.folder)
        for source in filter(Path.is_file, self.release.rglob("*")):
            self.write(source.relative_to(self.release), source.read_bytes())

    def load(self, name):
        return json.loads(self.read(name))

    def stored(self, pattern):
        names = sorted(str(path.relative_to(self.release)) for path in self.release.glob(pattern))
        self.assertTrue(names, pattern)
        return names

    def assert_holds(self, whole, part, where=""):
        """Later releases may add keys."""
        if isinstance(part, dict) and isinstance(whole, dict):
            for key, value in part.items():
                self.assertTrue(key in whole, f"{where}/{key} is missing")
                self.assert_holds(whole[key], value, f"{where}/{key}")
        elif isinstance(part, list) and isinstance(whole, list) and len(part) == len(whole):
            for index, value in enumerate(part):
                self.assert_holds(whole[index], value, f"{where}/{index}")
        elif part != "*":
            self.assertEqual(whole, part, where)
