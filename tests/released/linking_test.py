"""A release's symbols are still in the archive, and its Bazel labels are still public."""

import unittest

from release import ReleaseTest, public_symbols

from harness import ROOT


class LinkingTest(ReleaseTest):
    def test_every_symbol_is_defined(self):
        pinned = self.load("symbols.json")
        self.assertIn("lwstune_open", pinned)
        defined = public_symbols(ROOT / "packaging/liblwstune.a")
        self.assertEqual([name for symbol, name in pinned.items() if symbol not in defined], [])

    def test_every_label_is_public(self):
        public = (ROOT / "tests/released/public_labels").read_text().split()
        self.assertIn("//cli:lwstune", public)
        for program in self.stored("programs/**/*.c*"):
            package, name = program.removeprefix("programs/").rsplit("/", 1)
            self.assertIn(f"//{package}:{name.split('.')[0]}", public)


if __name__ == "__main__":
    unittest.main()
