"""`python -m lwstune.onnx`: its files, its messages, and the way to a tuned database."""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from lwstune.onnx.errors import InputError
from onnx_support import NETWORKS, ModelTest, model, node, numbers

TREE = Path(__file__).resolve().parents[2]
PEAK_MEMORY = """
import runpy, sys
try:
    runpy.run_module("lwstune.onnx", run_name="__main__")
finally:
    print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0], file=sys.stderr)
"""


def small_network() -> onnx.ModelProto:
    nodes = [
        node("Conv", "x w", "a", pads=[1, 1, 1, 1]),
        node("Conv", "a w", "b", pads=[1, 1, 1, 1]),
        node("Relu", "b", "c"),
        node("Reshape", "c to", "y"),
    ]
    return model(nodes, ["batch", 32, 6, 6], w=numbers(32, 32, 3, 3), to=[0, -1])


class CommandTest(ModelTest):
    def python(self, *arguments: str | Path, **options: Any) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run([sys.executable, *arguments], capture_output=True, **options)

    def test_from_a_model_to_a_tuned_database_on_opencl(self) -> None:
        done = self.python(
            *"-m lwstune.onnx /dev/stdin --dim batch=2 --dtype F16".split(),
            input=small_network().SerializeToString(),
        )
        self.assertEqual(
            done.stderr.decode(),
            "Left out, with no built-in op to tune: 1 Relu\n"
            "3 cases: 1 im2col, 1 flip_weights, 1 flatten\n",
        )
        suite, database = self.folder / "suite.json", self.folder / "tuning.json"
        suite.write_bytes(done.stdout)
        self.lwstune("tune", suite, "--filter=flatten", "--mode=rapid", "--db", database)
        (device,) = json.loads(database.read_text())["devices"]
        self.assertEqual(device["backend"], "opencl")
        self.assertEqual(list(device["entries"]), ["flatten_f16_6_6_32_1152_2"])

    def test_an_error_prints_no_suite(self) -> None:
        done = self.python("-m", "lwstune.onnx", self.save(small_network()))
        self.assertEqual((done.returncode, done.stdout), (2, b""))
        self.assertIn(b"add --dim batch=N", done.stderr)
        with self.assertRaisesRegex(InputError, "--dtype 'half' is not one of u8 "):
            self.cases(small_network(), dtype="half")

    def test_without_onnx_it_names_the_extra(self) -> None:
        hidden = "import runpy, sys; sys.modules['onnx'] = None; "
        done = self.python(
            "-c", hidden + "runpy.run_module('lwstune.onnx', {}, '__main__')", "m.onnx"
        )
        self.assertEqual(done.returncode, 2)
        self.assertIn(b"needs the extra lwstune[onnx]", done.stderr)

    def test_the_networks_that_onnx_ships_hold_the_built_in_suite(self) -> None:
        cases = []
        for path in NETWORKS.glob("*.onnx"):
            own = self.cases(path)
            self.assertNotIn("Left out:", self.said)
            self.assertEqual(len({json.dumps(case) for case in own}), len(own))
            cases += own
        built_in = json.loads((TREE / "bench/suites/networks.json").read_text())["cases"]
        for case in built_in:
            del case["layout"]
            self.assertIn({**case, "dtype": "f32"}, cases)
        suite = self.folder / "suite.json"
        suite.write_text(json.dumps({"cases": cases}))
        checked = json.loads(self.lwstune("check", suite, "--device=cpu", "--json"))
        self.assertEqual(len(checked["cases"]), len({json.dumps(case) for case in cases}))

    def test_external_weights_may_be_absent(self) -> None:
        expected, path = self.cases(small_network(), "batch=1"), self.folder / "model.onnx"
        external: dict[str, Any] = {"save_as_external_data": True, "location": "weights"}
        onnx.save(small_network(), path, **external)
        (self.folder / "weights").unlink()
        self.assertEqual(self.cases(path, "batch=1"), expected)

        # Here the Reshape's target is in that file too.
        onnx.save(small_network(), path, size_threshold=0, **external)
        self.assertEqual(self.cases(path, "batch=1"), expected)
        (self.folder / "weights").unlink()
        self.assertEqual(self.cases(path, "batch=1"), expected[:2])
        self.assertIn("the data of 'to' cannot be read", self.said)

    def test_inline_weights_are_not_loaded(self) -> None:
        def peak_kib(filters: int) -> int:
            w = np.zeros((filters, 256, 4, 4), np.float32)
            nodes = [
                node("Constant", "", "v", value=onnx.numpy_helper.from_array(w)),
                node("Conv", "x v", "a"),
                node("Conv", "x w", "y"),
            ]
            done = self.python("-c", PEAK_MEMORY, self.save(model(nodes, [1, 256, 8, 8], w=w)))
            self.assertEqual(json.loads(done.stdout)["cases"][1]["shape"], f"{filters}x256x4x4")
            return int(done.stderr.split()[-1])

        # Each of the two tensors has 64 MiB.
        self.assertLess(peak_kib(4096) - peak_kib(2), 32 << 10)

    def test_a_file_that_is_no_model_says_so(self) -> None:
        whole, path = small_network().SerializeToString(), self.folder / "model.onnx"
        for contents, message in [
            (b"", "it has no graph"),
            (whole[:100], "cut short"),
            (whole[:-20000], "cut short"),
            (whole[:-6], "it names no operator set"),
            (b'{"cases": []}', "not a binary ONNX model"),
            (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ]:
            path.write_bytes(contents)
            with self.assertRaisesRegex(InputError, f"model.onnx: .*{message}"):
                self.cases(path)
        with self.assertRaisesRegex(InputError, "cannot read it: Is a directory"):
            self.cases(self.folder)
