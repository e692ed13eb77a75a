"""What needs Oclgrind, which not every system has."""

import unittest

from harness import GOLDEN, CliTest


class OclgrindTest(CliTest):
    def test_golden_cases(self):
        self.env["OCL_ICD_VENDORS"] = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
        self.check_golden(GOLDEN, "--device", "oclgrind")


if __name__ == "__main__":
    unittest.main()
