"""Puts lwstune in front of small OpenCL programs, which each test writes in Python."""

import json
import os
import subprocess
import sys
import textwrap

from harness import BINARY, ROOT, CliTest

# One source for most tests, so that the driver's cache spares them a build.
SOURCE = """
#ifndef STEP
#define STEP 1
#endif
size_t lane(void) { return get_local_id(0); }
kernel void scale(global const float* x, global float* y, float a) {
  y[get_global_id(0)] = a * x[get_global_id(0)] + STEP - 1;
}
kernel void add_lane(global float* y) { y[get_global_id(0)] += lane(); }
kernel void reverse(global float* y, local float* tile) {
  tile[get_local_id(0)] = y[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  y[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
}
"""
PRELUDE = f"""
import os, struct, sys
from opencl import *
SOURCE = {SOURCE!r}
TWO = struct.pack("f", 2)
x, y = buffer(floats(256)), buffer(floats(256, 1000))
"""
SCALE = """
scale = kernel(build(SOURCE), "scale")
for _ in range(3):
    launch(scale, [x, y, TWO], (256,), (4,))
show(y, 1024)
"""


class ProgramTest(CliTest):
    def setUp(self):
        super().setUp()
        self.env["PYTHONPATH"] = str(ROOT / "tests/capture")
        self.env["POCL_CACHE_DIR"] = os.environ["TEST_TMPDIR"] + "/pocl"
        self.env["XDG_CACHE_HOME"] = str(self.folder / "cache")

    def program(self, *parts, name="program.py"):
        self.write(name, PRELUDE + "".join(map(textwrap.dedent, parts)))

    def run_here(self, *command, **options):
        return subprocess.run(
            command, cwd=self.folder, env=self.env, capture_output=True, text=True, **options
        )

    def through(self, *args, code=0, program=(sys.executable, "program.py")):
        return self.lwstune(*args, "--", *program, code=code)

    def plain_output(self):
        return self.run_here(sys.executable, "program.py", check=True).stdout

    def capture(self, *args, code=0):
        return self.through("capture", "--out", "out", *args, code=code)

    def cases(self):
        return json.loads(self.read("out/suite.json"))["cases"]

    def tune_capture(self):
        return self.lwstune("tune", "out/suite.json", "--db", "db.json", "--mode", "rapid")

    def under_limit(self, kib, *args):
        script = f'ulimit -f {kib}; exec "$@"'
        return self.run_here(
            "bash", "-c", script, "bash", BINARY, *args, "--", sys.executable, "program.py"
        )
