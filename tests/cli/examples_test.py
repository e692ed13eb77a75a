"""The examples, run as their comments say."""

import json
import subprocess
import unittest

from harness import ROOT, CliTest

KERNELS = ROOT / "examples/kernels"


class ExamplesTest(CliTest):
    def example(self, name, *args):
        command = [ROOT / "examples" / name, "db.json", *args]
        return subprocess.check_output(command, cwd=self.folder, env=self.env, text=True)

    def tune_rapidly(self, suite, pattern):
        flags = ["--db", "db.json", "--mode", "rapid", "--device", "cl:0", "--filter", pattern]
        self.lwstune("tune", suite, *flags)
        (entry,) = self.entries().values()
        self.assertNotIn("rejected", entry)
        self.assertGreater(entry["evaluated"], 1)

    def test_tuned_op(self):
        self.tune_rapidly("quick", "channel_shuffle")
        self.assertRegex(self.example("tuned_op"), r": exact, .*\nfirst channels: 0 34 68 102 1\n")

    def test_saxpy(self):
        self.tune_rapidly(KERNELS / "saxpy.json", "=1048576")
        output = self.example("saxpy_from_c", KERNELS / "saxpy.cl")
        self.assertRegex(output, r"^tuned -DVEC=\d: the last y is 3145725\n")

    def test_reduction_and_the_program_that_runs_its_two_stages(self) -> None:
        self.write("db.json", '{"format": "lwstune-db", "version": 1, "devices": []}')
        untuned = self.example("sum_from_c", KERNELS / "reduction.cl")
        self.assertRegex(untuned, r"^untuned .*\nthe sum is 1572864\n$")
        self.tune_rapidly(KERNELS / "reduction.json", "=1048576")
        (entry,) = self.entries().values()
        options = entry["recipe"]["options"]
        self.assertIn("-DT=float", options)
        tuned = self.example("sum_from_c", KERNELS / "reduction.cl")
        self.assertEqual(tuned, f"tuned {options}\nthe sum is 1572864\n")

    def test_matvec_with_the_library_and_with_the_header(self):
        suite = json.loads((KERNELS / "matvec.json").read_text())["cases"][0]
        suite |= {"source": str(KERNELS / "matvec.cl"), "sizes": {"M": 16, "N": [16, 64]}}
        suite |= {"covers": {"M": [1, 64], "N": [1, 64]}}
        self.suite(suite | {"params": {"LANES": [8], "ROWS": [8], "VEC": [1, 4]}})
        self.tune("--device=cl:0", "--mode=rapid")
        self.lwstune("db", "export", "db.json", "--format=c", "--out=tuned.h")
        source = ROOT / "examples/matvec_from_c.c"
        build = ["cc", "-std=c99", "-DWITH_TUNED_HEADER", "-I.", source, "-l:libOpenCL.so.1"]
        subprocess.run(build, cwd=self.folder, check=True)
        for m, n in ((16, 64), (33, 47), (5, 60)):
            arguments = [KERNELS / "matvec.cl", str(m), str(n), "db.json"]
            from_cpp, library, header = (
                subprocess.check_output([program, *arguments], cwd=self.folder, text=True)
                for program in (
                    ROOT / "examples/matvec",
                    ROOT / "examples/matvec_from_library",
                    "./a.out",
                )
            )
            self.assertEqual([from_cpp, library], [header, header])
            self.assertIn(f"the last y is {6 * n}\n", header)

    def test_stencil(self):
        self.tune_rapidly(KERNELS / "stencil.json", "=501")

    def test_blur(self):
        self.tune_rapidly(KERNELS / "blur.json", "=320")

    def test_matmul(self):
        self.tune_rapidly(KERNELS / "matmul.json", "=256")


if __name__ == "__main__":
    unittest.main()
