"""What the tests of `tune_kernel` and `lookup` share."""

from __future__ import annotations

import contextlib
import io
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import lwstune
from lwstune._program import program_path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
SAXPY = (EXAMPLES / "kernels/saxpy.cl").read_text()
N = 256
RANDOM = np.random.default_rng(0)
X, Y = RANDOM.random((2, N), np.float32)


def tune(source: Any, kernel: Any, args: Any, **keywords: Any) -> Any:
    """With few candidates, and no progress."""
    usual = {"global_size": N, "local_size": "auto", "mode": "rapid", "progress": False}
    return lwstune.tune_kernel(source, kernel, args, **{**usual, **keywords})


def saxpy(n: int = N, source: Any = SAXPY, args: Any = None, **keywords: Any) -> Any:
    if args is None:
        args = [X[:n], lwstune.inout(Y[:n]), np.float32(2), np.uint32(n)]
    usual = {"global_size": "N / VEC", "sizes": {"N": n}, "params": {"VEC": [1, 4]}}
    return tune(source, "saxpy", args, **{**usual, **keywords})


def command(*arguments: object, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    line = [str(program_path()), *map(str, arguments)]
    return subprocess.run(line, cwd=cwd, capture_output=True, text=True, check=True)


def entries(db: str = "tuning.json") -> Any:
    return json.loads(Path(db).read_text())["devices"][0]["entries"]


class TuningTest(unittest.TestCase):
    """Each test has a working folder of its own, and must leave no temporary file."""

    def setUp(self) -> None:
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        root = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        self.folder, self.temporary = root / "work", root / "temporary"
        self.folder.mkdir()
        self.temporary.mkdir()
        stack.callback(os.chdir, os.getcwd())
        os.chdir(self.folder)
        stack.enter_context(mock.patch.object(tempfile, "tempdir", str(self.temporary)))
        variables = {"TMPDIR": str(self.temporary), "POCL_WORK_GROUP_SPECIALIZATION": "0"}
        stack.enter_context(mock.patch.dict(os.environ, variables))
        self.shown = stack.enter_context(contextlib.redirect_stderr(io.StringIO()))

    def tearDown(self) -> None:
        self.assertEqual(list(self.temporary.iterdir()), [])

    def use_simulated_clock(self, request_ms: int) -> None:
        """The program's time then passes only by that much for each request to its worker."""
        source = EXAMPLES.parent / "tests/fake_driver/simulated_clock.cc"
        library = self.folder.parent / "libsimulated_clock.so"
        subprocess.run(["g++", "-shared", "-fPIC", source, "-ldl", "-o", library], check=True)
        os.environ.update(LD_PRELOAD=str(library), LWSTUNE_REQUEST_MS=str(request_ms))

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def refusal(self, call: Any, *args: Any, **keywords: Any) -> str:
        with self.assertRaises(lwstune.ArgumentError) as caught:
            call(*args, **keywords)
        message = str(caught.exception)
        for private in (str(self.temporary), "suite.json", ".npy", "inline_source"):
            self.assertNotIn(private, message)
        return message
