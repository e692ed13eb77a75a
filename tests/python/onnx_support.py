"""Builds small ONNX models, makes their suites, and runs the cases of those."""

from __future__ import annotations

import contextlib
import io
import json
import subprocess
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from lwstune._program import program_path
from lwstune.onnx.__main__ import suite_of
from lwstune.onnx.errors import InputError

Array = NDArray[Any]
Case = dict[str, Any]
FLOAT = onnx.TensorProto.FLOAT
NETWORKS = Path(onnx.__file__).parent / "backend/test/data/light"


def node(operator: str, inputs: str, outputs: str, **attributes: Any) -> onnx.NodeProto:
    """Names are separated by spaces, and - is an input that is left out."""
    names = ["" if name == "-" else name for name in inputs.split()]
    return helper.make_node(operator, names, outputs.split(), **attributes)


def declared(name: str, shape: Sequence[Any] | None, kind: int = FLOAT) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, shape)


def graph(
    nodes: list[onnx.NodeProto], inputs: list[onnx.ValueInfoProto], outputs: str, **constants: Any
) -> onnx.GraphProto:
    stored = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    untyped = [onnx.ValueInfoProto(name=name) for name in outputs.split()]
    return helper.make_graph(nodes, "graph", inputs, untyped, stored)


def model(
    nodes: list[onnx.NodeProto], x: Array | Sequence[Any], opset: int = 19, **constants: Any
) -> onnx.ModelProto:
    """The input is x, given as an array or a shape. The output is y."""
    if isinstance(x, np.ndarray):
        info = declared("x", x.shape, helper.np_dtype_to_tensor_dtype(x.dtype))
    else:
        info = declared("x", x)
    domains = sorted({each.domain for each in nodes} - {""})
    imports = [helper.make_opsetid("", opset), *(helper.make_opsetid(d, 1) for d in domains)]
    return helper.make_model(graph(nodes, [info], "y", **constants), opset_imports=imports)


def numbers(*shape: int, dtype: Any = np.float32) -> Array:
    """Whole numbers, so that sums of their products are exact."""
    return np.random.default_rng(shape).integers(1, 100, shape).astype(dtype)


def output_of(made: onnx.ModelProto, x: Array) -> Array:
    (y,) = ReferenceEvaluator(made).run(["y"], {"x": x})
    return np.asarray(y)


class ModelTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.said = ""

    def save(self, made: onnx.ModelProto) -> Path:
        path = self.folder / "model.onnx"
        path.write_bytes(made.SerializeToString())
        return path

    def cases(
        self, made: onnx.ModelProto | Path, *dims: str, dtype: str | None = None
    ) -> list[Case]:
        """Standard error goes to self.said."""
        path = made if isinstance(made, Path) else self.save(made)
        with contextlib.redirect_stderr(io.StringIO()) as said:
            try:
                return list(json.loads(suite_of(path, list(dims), dtype))["cases"])
            except InputError as error:
                if "none of its nodes gives a case" not in str(error):
                    raise
                return []
            finally:
                self.said = said.getvalue()

    def by_op(self, made: onnx.ModelProto, dtype: str | None = None) -> dict[str, Case]:
        cases = self.cases(made, dtype=dtype)
        found = {case["op"]: case for case in cases}
        self.assertEqual(len(found), len(cases), cases)
        return found

    def shapes(self, made: onnx.ModelProto | Path, *dims: str) -> list[str]:
        return [case["shape"] for case in self.cases(made, *dims)]

    def lwstune(self, *arguments: str | Path) -> str:
        done = subprocess.run(
            [program_path(), *arguments], capture_output=True, text=True, timeout=300
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def apply(self, case: Case, data: Array) -> Array:
        """Returns the elements that `lwstune run` makes of the data, in one row."""
        source, result = self.folder / "in.bin", self.folder / "out.bin"
        data.tofile(source)
        fields = [f"--{name}={value}" for name, value in case.items() if name != "op"]
        self.lwstune(
            "run", case["op"], *fields, "--device=cpu", "--input", source, "--output", result
        )
        return np.fromfile(result, data.dtype)

    def assert_equal_elements(self, got: Array, expected: Array) -> None:
        np.testing.assert_array_equal(got.ravel(), expected.ravel())
