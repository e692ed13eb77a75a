"""Running out of memory gives a message that names the file."""

import gzip
import resource
import unittest

from harness import CliTest
from results_files import results

MIB = 1 << 20


class OutOfMemory(CliTest):
    def assert_named(self, name, *commands, limits=(60, 90, 120)):
        """Several limits, since each is met by another allocation."""
        for command in commands:
            for mib in limits:
                with self.subTest(f"{command}, in {mib} MiB"):
                    process = self.start(
                        *command.split(),
                        preexec_fn=lambda size=mib * MIB: resource.setrlimit(
                            resource.RLIMIT_AS, (size, size)
                        ),
                    )
                    err = process.communicate(timeout=240)[1]
                    self.assertEqual(process.returncode, 3, err)
                    self.assertRegex(err, f"out of memory.*{name}")

    def padded(self, members):
        """16 bytes of memory for every two of text."""
        return f'{{{members}, "x": [{"0," * 7 * MIB}0]}}'

    def test_results(self):
        self.write("runs/a.json", results({"a": 1}))
        text = self.padded('"context": {}, "benchmarks": []')
        name = self.write("runs/big.json.gz", gzip.compress(text.encode(), 1))
        self.assert_named(
            name, f"compare runs/a.json {name}", "history runs", "report runs --out report.html"
        )
        self.assertFalse((self.folder / "report.html").exists())

    def test_a_database(self):
        text = self.padded('"format": "lwstune-db", "version": 1, "devices": []')
        self.write("big.json", text)
        self.write("rows.csv", "a;1;1;1\n")
        self.assert_named("big.json", "db show big.json", "db import rows.csv --db big.json")
        self.assertEqual(self.read("big.json"), text)

    def test_a_suite(self):
        self.write("big.json", self.padded('"cases": []'))
        self.assert_named("big.json", "check big.json", "convert big.json")

    def test_other_tuners_results(self):
        self.write("t4.json", self.padded('"results": []'))
        self.assert_named("t4.json", "simulate t4.json")
        # The text fits under the higher limits, but a copy of its string does not.
        self.write("cache.json", f'{{"cache": {{}}, "x": "{"a" * 64 * MIB}"}}')
        self.assert_named("cache.json", "simulate cache.json")

    def test_a_landscape(self):
        self.write("big.csv", "a,b,time_ms\n" + "1,1,1\n" * 999_999)
        self.assert_named("big.csv", "simulate big.csv")


if __name__ == "__main__":
    unittest.main()
