"""The chosen builds of functions, linked into one program."""

import json
import shutil
import subprocess
import unittest

from harness import BINARY, ROOT, CliTest, buffer

# Each size has one legal setting. Were the builds' inline functions merged, one would be wrong.
SCALE = """
#include <vector>
__attribute__((noinline)) inline int step() { static int value = STEP; return value; }
int helper() { return step(); }
int scale(const float* x, float* y, int n) {
  const std::vector<float> copy(x, x + n);
  for (int i = 0; i < n; ++i) y[i] = 2 * copy[i];
  return helper();
}
"""
MAIN = """
#include <stdio.h>
#include "tuned.h"
int helper(void) { return 0; }
int main(void) {
  const float x[] = {1, 2, 3};
  float y[3] = {0};
  for (int n = 1; n <= 4; ++n) {
    scale_launch launch;
    if (!scale_choose("another processor", n, &launch)) continue;
    const int step = launch.function(x, y, n);
    printf("%d %d %g %d\\n", step, (int)launch.param_STEP, y[n - 1], launch.borrowed_from != NULL);
  }
  return helper();
}
"""
EXPORT = ["db", "export", "db.json", "--format=c", "--out=tuned.h"]
OBJECT = ["--object=tuned.o", "--suite", "suite.json"]


class Shipping(CliTest):
    def call(self, *command):
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, check=False, env=self.env
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def tune_scale(self):
        self.suite(
            {
                "source": self.write("scale.cc", SCALE),
                "function": "scale",
                "sizes": {"N": [1, 2, 3]},
                "params": {"STEP": [1, 2, 3]},
                "options": "-flto",
                "constraints": ["STEP == N"],
                "args": [buffer("in"), buffer("out"), {"type": "s32", "value": "N"}],
                "returns": {"type": "s32"},
            }
        )
        self.tune("--mode=rapid")

    def linked(self, language="c"):
        self.lwstune(*EXPORT, *OBJECT)
        strict = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
        main = self.write("main.c", MAIN)
        self.call("cc", *strict, "-x", language, main, "-x", "none", "tuned.o", "-lstdc++")
        return self.call("./a.out")

    def test_each_build_keeps_its_own_code_and_needs_its_processor(self):
        self.tune_scale()
        for language in ("c", "c++"):
            self.assertEqual(self.linked(language), "1 1 2 1\n2 2 4 1\n3 3 6 1\n")
        version = next(iter(self.entries().values()))["device_version"]
        future = f"{version.rsplit(' ', 1)[0]} {1 << 60:x}"
        self.write("db.json", self.read("db.json").replace(version, future))
        self.assertEqual(self.linked(), "")

    def test_the_header_alone_links_nothing_and_a_changed_source_is_refused(self):
        self.tune_scale()
        self.lwstune(*EXPORT)
        name = json.dumps(self.record()["name"])
        main = "int main(void) { scale_launch l;\n"
        main += f"return !scale_choose({name}, 2, &l) || l.param_STEP != 2; }}"
        self.call("cc", self.write("main.c", '#include "tuned.h"\n' + main))
        self.call("./a.out")
        clash = self.lwstune(*EXPORT, "--object=a.out", "--suite", "suite.json", code=2)
        self.assertIn("would be overwritten", clash.stderr)
        self.write("scale.cc", SCALE.replace("2 *", "3 *"))
        self.assertIn("has changed since", self.lwstune(*EXPORT, *OBJECT, code=2).stderr)

    def test_cmake_builds_the_example_and_follows_its_source(self):
        shutil.copytree(ROOT / "examples/functions", self.folder / "my project")
        suite = "my project/fir.json"
        self.lwstune("tune", suite, "--db=db.json", "--mode=rapid", "--max-builds=3")
        self.lwstune(
            "db", "prune", "db.json", "--suite", suite, "--for-shipping", "--out=small.json"
        )
        self.write(
            "my project/CMakeLists.txt",
            f"""cmake_minimum_required(VERSION 3.20)
            project(filter C)
            include("{ROOT}/packaging/lwstune-config.cmake")
            lwstune_header(tuned_fir DATABASE ../small.json SUITES fir.json)
            add_executable(filter filter.c)
            target_link_libraries(filter PRIVATE tuned_fir)""",
        )
        self.call("cmake", "-S", "my project", "-B", "build", f"-DLWSTUNE_PROGRAM={BINARY}")
        self.call("cmake", "--build", "build")
        for count, taps in ((4096, 32), (1, 1), (777, 5), (8192, 128)):
            last = count - 1 + (taps - 1) / 2
            self.assertIn(
                f"the last y is {last:.1f}\n", self.call("build/filter", f"{count}", f"{taps}")
            )
        self.write("my project/fir.cc", self.read("my project/fir.cc") + "int more;\n")
        with self.assertRaisesRegex(AssertionError, "has changed since"):
            self.call("cmake", "--build", "build")


if __name__ == "__main__":
    unittest.main()
