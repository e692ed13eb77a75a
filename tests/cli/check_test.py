"""`lwstune check`."""

import json
import unittest
from typing import Any

from harness import KernelTest, flatten, flatten_id


class CheckTest(KernelTest):
    def check(self, *args: str, code: int = 0) -> Any:
        return json.loads(self.lwstune("check", *args, "--json", code=code).stdout)

    def test_it_counts_what_tune_searches_and_launches_nothing(self) -> None:
        self.use_fake(group_limit=1024)
        self.suite(flatten(4096, 512))
        for device in ["cl:0", "cpu"]:
            self.write("log", "")
            flags = ["--device", device, "--filter", "4096"]
            (case,) = self.check("suite.json", *flags)["cases"]
            self.assertEqual(len(self.read("log").splitlines()), 1 if device == "cl:0" else 0)
            self.lwstune("tune", "suite.json", "--db", device, "--mode", "rapid", *flags)
            entries = json.loads(self.read(device))["devices"][0]["entries"]
            self.assertEqual(case["candidates"], entries[case["config_id"]]["candidates"])

    def test_a_case_that_does_not_fit_is_skipped_by_name(self) -> None:
        self.use_fake(memory_kib=4096)
        self.suite(flatten(4096, 1 << 24))
        table = self.lwstune("check", "suite.json").stdout
        self.assertRegex(table, rf"{flatten_id(1 << 24)} +- +skipped: it needs")
        answer = self.check("suite.json")
        self.assertEqual([case["config_id"] for case in answer["cases"]], [flatten_id(4096)])
        self.assertEqual([case["config_id"] for case in answer["skipped"]], [flatten_id(1 << 24)])

    def test_an_image_format_that_the_device_lacks_skips_its_case_in_every_command(self) -> None:
        self.case("y[i] = x[i];", local=[8])
        (good,) = json.loads(self.read("suite.json"))["cases"]
        self.write("image.cl", "kernel void k(read_only image2d_t x, global float* y) { *y = 1; }")
        image = {"image": "2d", "type": "snorm16", "channels": "luminance", "role": "in"}
        args = [{**image, "width": 8, "height": 8}, good["args"][1]]
        self.suite({**good, "name": "image", "source": "image.cl", "args": args}, good)
        (skipped,) = self.check("suite.json")["skipped"]
        self.assertEqual(skipped["config_id"], "image_N=64")
        self.assertIn("luminance", skipped["reason"])
        self.assertIn(f"image_N=64: skipped: {skipped['reason']}", self.tune().stderr)
        self.assertEqual(list(self.entries()), ["k_N=64"])
        bench = self.lwstune("bench", "suite.json", "--processes", 1, "--benchmark_min_time=0.001")
        self.assertIn(f"skipped: image_N=64: {skipped['reason']}", bench.stderr)

    def test_a_compiler_that_crashes_costs_only_its_case(self) -> None:
        self.use_fake(rules=[{"when": [], "fault": "build_crash"}])
        self.suite(flatten(4096, 512))
        errors = self.check("suite.json", code=2)["errors"]
        self.assertEqual(len(errors), 2)
        self.assertIn(f"({flatten_id(512)}): while compiling", errors[1])

    def test_it_reports_the_mistakes_of_every_case_and_file(self) -> None:
        self.case("y[i] = x[i] * V;", params={"V": [1, 2, 3]}, local=[8])
        (good,) = json.loads(self.read("suite.json"))["cases"]
        self.write("bad.cl", "\n\nkernel void k(global float* x) { nothing; }")
        self.suite(
            {**good, "globl": [1]},
            {**good, "name": "syntax", "source": "bad.cl"},
            {**good, "name": "args", "args": good["args"][1:]},
            {"op": "flatten", "shape": "1x1x1x4", "dtype": "f99"},
            good,
        )
        result = self.lwstune("check", "missing.json", "suite.json", "--json", code=2)
        answer = json.loads(result.stdout)
        self.assertEqual(answer["cases"], [{"config_id": "k_N=64", "candidates": 3, "exact": True}])
        patterns = [
            r"^missing.json: there is no such file",
            r"^suite.json: case 1: field 'globl'",
            r"^suite.json: case 4: field 'dtype'",
            r"(?s)^suite.json: case 2 \(syntax_N=64\): .*bad.cl:3:",
            r"^suite.json: case 3 \(args_N=64\): field 'args'",
        ]
        for error, pattern in zip(answer["errors"], patterns, strict=True):
            self.assertRegex(error, pattern)
            self.assertIn(error.splitlines()[0], result.stderr)


if __name__ == "__main__":
    unittest.main()
