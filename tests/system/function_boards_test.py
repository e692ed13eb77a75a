"""Functions on boards. LWSTUNE_ARM_BUNDLE names a bundle with which to emulate Arm boards."""

import json
import os
import shutil
import unittest

from boards_test import BoardTest
from harness import buffer

ARM_BUNDLE = os.environ.get("LWSTUNE_ARM_BUNDLE")
SOURCE = """
#include "factor.h"
#ifdef __aarch64__
#include <arm_neon.h>
#define SCALE_FOUR(x, y) vst1q_f32(y, vmulq_n_f32(vld1q_f32(x), FACTOR))
#else
#include <immintrin.h>
#define SCALE_FOUR(x, y) _mm_storeu_ps(y, _mm_mul_ps(_mm_loadu_ps(x), _mm_set1_ps(FACTOR)))
#endif
_Static_assert(K != 2, "two");
void scale(const float* x, float* y, int n) {
  for (int i = 0; i < n; i += 4) SCALE_FOUR(x + i, y + i);
  if (K == 3) y[5] = 0;
  if (K == 4) y[0] += 0 * *(volatile float*)&x[n];
}
void plain(const float* x, float* y, int n) {
  for (int i = 0; i < n; ++i) y[i] = FACTOR * x[i];
}
"""
REASONS = {
    "scale K=2": "failed to build",
    "scale K=3": "wrong output",
    "scale K=4": "touched memory outside its buffers",
}


class Functions(BoardTest):
    def setUp(self):
        super().setUp()
        self.write("my headers/factor.h", "#define FACTOR 3\n")
        self.case = {
            "source": self.write("scale.c", SOURCE),
            "include": "my headers",
            "function": "scale",
            "reference": "plain",
            "sizes": {"N": [100, 1000]},
            "params": {"K": [0, 1, 2, 3, 4]},
            "args": [buffer("in"), buffer("out"), {"type": "s32", "value": "N"}],
        }
        self.suite(self.case)
        self.flags = [*self.ssh, "--compiler", "aarch64-linux-gnu-gcc" if ARM_BUNDLE else "gcc"]
        self.flags += ["--bundle", ARM_BUNDLE] if ARM_BUNDLE else []

    def board_without_compiler(self, name):
        tools = self.folder / "bin"
        tools.mkdir(exist_ok=True)
        for program in [*os.scandir("/usr/bin")]:
            is_compiler = any(part in program.name for part in ("cc", "++", "clang"))
            if (
                not is_compiler
                and program.name != "uname"
                and not (tools / program.name).is_symlink()
            ):
                (tools / program.name).symlink_to(program.path)
        machine = "aarch64" if ARM_BUNDLE else os.uname().machine
        self.fake_program("uname", f'[ "$1" = -m ] && echo {machine} || echo Linux')
        emulator = f"LWSTUNE_EMULATOR={shutil.which('qemu-aarch64')}" if ARM_BUNDLE else ""
        self.board(name).log_in_with(f"export PATH={tools} {emulator}")

    def assert_tuned(self):
        self.assertEqual(len(self.entries()), 2)
        for entry in self.entries().values():
            reasons = {name: why.split(":")[0] for name, why in entry["rejected"].items()}
            self.assertEqual(reasons, REASONS)
            self.assertIn("aarch64" if ARM_BUNDLE else os.uname().machine, entry["device_version"])

    def test_a_board_needs_no_compiler(self):
        self.board_without_compiler("one")
        on = ["--on", "one", *self.flags]
        without = [flag for flag in on if flag != "--compiler" and not flag.endswith("gcc")]
        self.assertIn("--compiler", self.tune(*without, code=3).stderr)
        self.tune(*on, "--mode=exhaustive")
        self.assert_tuned()
        self.lwstune("bench", "suite.json", "--db=db.json", "--out=out.json", "--processes=1", *on)
        self.assertEqual(
            json.loads(self.read("out.json"))["benchmarks"][0]["launch_source"], "exact"
        )
        self.suite({**self.case, "args": [buffer("in", "f64"), *self.case["args"][1:]]})
        self.assertIn("argument 0 (x)", self.tune(*on, code=2).stderr)

    def test_nor_does_a_farm(self):
        for name in ("one", "two"):
            self.board_without_compiler(name)
        self.tune("--farm", self.write("hosts", "one\ntwo\n"), *self.flags, "--mode=exhaustive")
        self.assert_tuned()

    @unittest.skipIf(ARM_BUNDLE, "an emulated board has no compiler of its own")
    def test_boards_with_compilers_build_for_each_other(self):
        for name in ("one", "two"):
            self.board(name)
        self.tune("--farm", self.write("hosts", "one\ntwo\n"), *self.ssh, "--mode=exhaustive")
        self.assert_tuned()


if __name__ == "__main__":
    unittest.main()
