"""The three commands on OpenCV and ffmpeg, as Debian ships them, and on PyOpenCL's own wheel."""

import json
import os
import re
import unittest

from harness import ROOT
from program_harness import ProgramTest

PROGRAMS = ROOT / "examples/programs"
FRAMES = ["320", "240", "2"]


class RealProgramsTest(ProgramTest):
    def follow(self, program, searched, kept, *way):
        # This also leaves the program's own cache full of binaries.
        plain = self.run_here(*program, check=True).stdout
        self.assertTrue(plain)

        def run(*args):
            done = self.through(*args, *way, program=program)
            self.assertEqual(done.stdout, plain)
            return done.stderr

        run("profile", "--out", "results.json")
        rows = json.loads(self.read("results.json"))["benchmarks"]
        self.assertTrue(all(row["real_time"] > 0 for row in rows))

        self.assertIn("; 0 not captured", run("capture", "--out", "out"))
        cases = self.cases()
        free = [case for case in cases if "keeps_local_size" not in case["captured"]]
        self.assertEqual(len(cases), len(rows))
        self.assertLessEqual(searched, {case["kernel"] for case in free})
        self.assertLessEqual(kept, {case["kernel"] for case in cases if case not in free})
        self.assertFalse([case for case in cases if "is_not_checked" in case["captured"]])

        self.lwstune("check", "out/suite.json")
        self.lwstune("tune", "out/suite.json", "--db", "db.json", "--mode", "rapid")
        self.lwstune("bench", "out/suite.json", "--db", "db.json", "--processes", 1)
        launches, hits = re.search(
            r"(\d+) launches: (\d+) hit", run("apply", "--db", "db.json")
        ).groups()
        self.assertEqual(int(launches), sum(row["launches"] for row in rows))
        self.assertEqual(int(hits), sum(case["captured"]["launches"] for case in free))

    def follow_opencv(self, program, *way):
        self.env["OPENCV_OPENCL_DEVICE"] = ":CPU:0"
        searched, kept = {"RGB2Gray", "threshold", "KF"}, {"transpose", "calculate_histogram"}
        self.follow([*program, *FRAMES], searched, kept, *way)

    def test_opencv_from_python(self):
        self.follow_opencv(["/usr/bin/python3", PROGRAMS / "opencv_filters.py"])

    def test_opencv_from_cpp_through_the_stand_in(self):
        source = PROGRAMS / "opencv_filters.cpp"
        libraries = ["-lopencv_imgproc", "-lopencv_core"]
        self.run_here("g++", "-I/usr/include/opencv4", source, *libraries, check=True)
        self.follow_opencv(["./a.out"], "--via", "stand-in")

    def test_pyopencl_with_the_loader_that_its_wheel_brings(self):
        program = [os.environ["PYOPENCL_PYTHON"], PROGRAMS / "pyopencl_arrays.py"]
        self.follow(program, {"fill"}, {"scatter", "axpbyz"})

    def test_ffmpeg(self):
        command = """ffmpeg -nostdin -v error -init_hw_device opencl=cl -filter_hw_device cl
            -f lavfi -i testsrc2=s=128x96:r=3:d=1 -filter_complex
            format=rgba,hwupload,avgblur_opencl=2,unsharp_opencl,hwdownload,format=rgba[out]
            -map [out] -f framemd5 -"""
        self.follow(command.split(), {"avgblur_horiz", "avgblur_vert"}, {"unsharp_local"})


if __name__ == "__main__":
    unittest.main()
