"""Runs the command line as a user would, in a scratch folder."""

import hashlib
import json
import os
import re
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path.cwd()
BINARY = ROOT / "cli/lwstune"
FAKE_DRIVER = ROOT / "tests/fake_driver/libfake_opencl.so"
GOLDEN = json.loads((ROOT / "tests/data/acl_golden.json").read_text())["cases"]
NOT_FLAGS = {"op", "input_bytes", "output_dims", "output_sha256", "config_id"}


def flatten(*sizes):
    return {"op": "flatten", "shape": [f"1x1x1x{size}" for size in sizes], "dtype": "u8"}


def flatten_id(size):
    return f"flatten_u8_{size}_1_1_{size}_1"


def buffer(role, dtype="f32", count="N", **more):
    return {"type": dtype, "count": count, "role": role, **more}


class CliTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(dir=os.environ.get("TEST_TMPDIR"))
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.env = dict(os.environ)

    def check_golden(self, cases, *more):
        for case in cases:
            data = bytes(i * 2654435761 >> 13 & 0xFF for i in range(case["input_bytes"]))
            flags = []
            for name, value in case.items():
                if name not in NOT_FLAGS and value is not False:
                    flags += [f"--{name}"] if value is True else [f"--{name}", value]
            files = ["--input", self.write("in", data), "--output", "out"]
            self.lwstune("run", case["op"], *flags, *files, *more)
            digest = hashlib.sha256((self.folder / "out").read_bytes()).hexdigest()
            self.assertEqual(digest, case["output_sha256"], case)

    def use_fake(self, **script):
        self.env["OCL_ICD_VENDORS"] = str(FAKE_DRIVER)
        self.env["LWSTUNE_FAKE"] = json.dumps({"log": str(self.folder / "log"), **script})
        self.write("log", "")

    def use_simulated_clock(self, request_ms=1):
        """Time then passes only by that much for each request to a worker, and during hangs."""
        clock = FAKE_DRIVER.with_name("libsimulated_clock.so")
        self.env["LD_PRELOAD"] = f"{self.env.get('LD_PRELOAD', '')} {clock}"
        self.env["LWSTUNE_REQUEST_MS"] = str(request_ms)

    def launched(self, size):
        """The candidates that the fake driver has launched for a case of that size."""
        return set(re.findall(rf"launch (.*) bytes={size}\n", self.read("log")))

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return name

    def read(self, name):
        return (self.folder / name).read_text()

    def suite(self, *cases, name="suite.json"):
        return self.write(name, json.dumps({"cases": cases}))

    def start(self, *args, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        process = subprocess.Popen(
            [BINARY, *map(str, args)], cwd=self.folder, env=self.env, text=True, **options
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def lwstune(self, *args, code=0):
        process = self.start(*args)
        out, err = process.communicate(timeout=240)
        self.assertEqual(process.returncode, code, f"{args}\n{out}\n{err}")
        return subprocess.CompletedProcess(args, code, out, err)

    def tune(self, *args, code=0):
        return self.lwstune("tune", "suite.json", "--db", "db.json", *args, code=code)

    def record(self):
        return json.loads(self.read("db.json"))["devices"][-1]

    def entries(self):
        return self.record()["entries"]

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline, "it never happened")
            time.sleep(0.01)


class KernelTest(CliTest):
    """With a suite of one case of a user's kernel."""

    def case(
        self, body, signature="global const float* x, global float* y", attribute="", **fields
    ):
        source = f"kernel {attribute} void k({signature}) {{\n"
        source += f"  size_t i = get_global_id(0);\n{body}\n}}\n"
        self.write("my kernels/k.cl", fields.pop("prelude", "") + source)
        case = {
            "source": "my kernels/k.cl",
            "kernel": "k",
            "sizes": {"N": 64},
            "global": ["N"],
            "args": [
                {"type": "f32", "count": "N", "role": "in"},
                {"type": "f32", "count": "N", "role": "out"},
            ],
        }
        self.suite({**case, **fields})

    def cases(self):
        return json.loads(self.read("suite.json"))["cases"]

    def assert_winner(self, params, rejected):
        """Tunes in full, afresh. `rejected` has a part of each reason. Returns the log."""
        (self.folder / "db.json").unlink(missing_ok=True)
        log = self.tune("--mode=exhaustive").stderr
        self.assertEqual(self.rejected().keys(), rejected.keys(), log)
        for name, reason in rejected.items():
            self.assertIn(reason, self.reasons(log)[name])
        self.assertLessEqual(params.items(), self.entry()["params"].items())
        return log

    def entry(self):
        (entry,) = self.entries().values()
        return entry

    def reasons(self, log):
        """For each rejected candidate: in full where the log has that, and else as it is stored."""
        shown = dict(re.findall(r"(?s): rejected (.*?): (.*?)(?=\nwarning: |\n\[)", log))
        return {name: shown.get(name, reason) for name, reason in self.rejected().items()}

    def rejected(self):
        return self.entry().get("rejected", {})
