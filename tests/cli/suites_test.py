"""The built-in suites, by name."""

import json
import re
import unittest

from harness import CliTest

CASE_COUNTS = {"quick": 5, "networks": 324, "large": 48, "awkward": 24, "permute": 21}


class BuiltInSuitesTest(CliTest):
    def test_list_shows_each_with_its_cases(self):
        table = self.lwstune("list").stdout.split("description\n")[1]
        rows = re.findall(r"(?m)^(\w+) +(\d+) +\S", table)
        self.assertEqual({name: int(count) for name, count in rows}, CASE_COUNTS)

    def test_each_is_selected_by_its_name(self):
        for name, count in CASE_COUNTS.items():
            with self.subTest(name):
                found = json.loads(self.lwstune("check", name, "--device", "cpu", "--json").stdout)
                # A case that does not fit this machine's memory is skipped.
                self.assertEqual(len(found["cases"]) + len(found["skipped"]), count)

    def test_the_help_and_the_error_for_an_unknown_suite_name_them_all(self):
        texts = [self.lwstune(command, "--help").stdout for command in ("check", "tune", "bench")]
        texts.append(self.lwstune("check", "akward", "--device", "cpu", code=2).stderr)
        for text in texts:
            self.assertRegex(text, r"\W+(and\s+)?".join(CASE_COUNTS))


if __name__ == "__main__":
    unittest.main()
