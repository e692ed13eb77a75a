"""`tune_kernel` with a C or C++ function."""

from __future__ import annotations

import unittest
from typing import Any

import numpy as np

import lwstune
from tuning_support import N, TuningTest, X, Y

DOT = """
#include <cstddef>
float dot(const float* x, const float* y, size_t n) {
  float sum = 0;
  for (size_t i = 0; i < n; i += STEP) sum += x[i] * y[i];
  return sum;
}
"""


def tune_dot(args: Any = (X, Y, N), **keywords: Any) -> Any:
    usual = {"function": "dot", "params": {"STEP": [2, 1]}, "mode": "rapid", "progress": False}
    return lwstune.tune_kernel(DOT, args=args, **usual, **keywords)


class Functions(TuningTest):
    def test_its_result_is_held_against_numpys_and_the_winner_is_found_again(self) -> None:
        result = tune_dot(
            returns={"type": np.float32, "expected": X @ Y}, db="db.json", compiler="g++"
        )
        self.assertEqual(result.params, {"STEP": 1})
        found = lwstune.lookup("db.json", "dot", device="cpu", source=DOT)
        self.assertEqual(found and found.options, "-DSTEP=1")

    def test_a_mismatch_names_the_argument(self) -> None:
        with self.assertRaisesRegex(lwstune.ArgumentError, r"args\[1\] \(y\).*f64"):
            tune_dot([X, Y.astype(np.float64), N], returns=np.float32)


if __name__ == "__main__":
    unittest.main()
