"""A release's Bazel labels are still public."""

import unittest

from release import ReleaseTest

from harness import ROOT


class LinkingTest(ReleaseTest):
    def test_every_label_is_public(self):
        public = (ROOT / "tests/released/public_labels").read_text().split()
        self.assertIn("//cli:lwstune", public)
        for program in self.stored("programs/**/*.c*"):
            package, name = program.removeprefix("programs/").rsplit("/", 1)
            self.assertIn(f"//{package}:{name.split('.')[0]}", public)


if __name__ == "__main__":
    unittest.main()
