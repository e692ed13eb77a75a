"""`lookup`, and the examples."""

from __future__ import annotations

import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pyopencl as cl

import lwstune
from tuning_support import EXAMPLES, SAXPY, N, TuningTest, Y, saxpy, tune


class LookupTest(TuningTest):
    def test_it_gives_the_winners_launch_or_a_miss(self) -> None:
        self.assertIsNone(lwstune.lookup("tuning.json", "saxpy", {"N": N}))
        result = saxpy(db="tuning.json", options="-w", local_size=48, bounds_checked=True)
        launch = lwstune.Launch(*(getattr(result, one.name) for one in fields(lwstune.Launch)))
        self.assertEqual(launch.lws, (48,))
        self.assertEqual(launch.global_size, ({1: 288, 4: 96}[launch.params["VEC"]],))
        self.assertEqual(lwstune.lookup(Path("tuning.json"), "saxpy", {"N": np.int32(N)}), launch)
        for source in (SAXPY, EXAMPLES / "kernels/saxpy.cl"):
            found = lwstune.lookup("tuning.json", "saxpy", {"N": N}, source=source, options="-w")
            self.assertEqual(found, launch)
        self.assertIsNone(lwstune.lookup("tuning.json", "saxpy", {"N": N + 1}))
        self.assertIsNone(
            lwstune.lookup("tuning.json", "saxpy", {"N": N}, source=SAXPY + " ", options="-w")
        )

    def test_a_covered_size_gets_a_selected_launch(self) -> None:
        source = "kernel void fill(global float* y) { y[get_global_id(0)] = 1; }"
        results = lwstune.tune_kernel(
            source,
            "fill",
            [{"type": "f32", "count": "N", "role": "out"}],
            global_size="N",
            local_size="WG",
            params={"WG": [1, 4]},
            constraints="N % WG == 0",
            covers={"N": (1, 200)},
            max_builds=1,
            mode="rapid",
            db="tuning.json",
            progress=False,
        )
        self.assertEqual({result.selected for result in results}, {False})
        self.assertEqual({result.params["WG"] for result in results}, {1})
        found = lwstune.lookup("tuning.json", "fill", {"N": 199}, source=source)
        self.assertEqual(
            found and (found.selected, found.global_size, found.lws), (True, (199,), (1,))
        )
        self.assertIsNone(lwstune.lookup("tuning.json", "fill", {"N": 201}))

    def test_a_pyopencl_device_gets_only_its_own_winner(self) -> None:
        device = cl.create_some_context(interactive=False).devices[0]
        source = """__attribute__((reqd_work_group_size(16, 1, 1)))
        kernel void fill(global float* y) { y[get_global_id(0)] = 1; }"""
        tune(source, "fill", [lwstune.out(Y)], local_size=None, db="tuning.json", device=device)
        found = lwstune.lookup("tuning.json", "fill", device=device)
        self.assertEqual(found and found.lws, (16,))
        database = Path("tuning.json")
        database.write_text(database.read_text().replace(device.name.strip(), "another"))
        self.assertIsNone(lwstune.lookup(database, "fill", device=device))

    def test_errors_name_their_argument(self) -> None:
        damaged = self.write("tuning.json", '{"devices": [')
        self.assertRegex(self.refusal(lwstune.lookup, damaged, "saxpy"), "^db: ")
        message = self.refusal(lwstune.lookup, damaged, "saxpy", {"N": [1]})
        self.assertRegex(message, r"^sizes\['N'\]: pass a whole number")

    def test_the_examples(self) -> None:
        def run(name: str) -> str:
            line = [sys.executable, str(EXAMPLES / "python" / name)]
            return subprocess.run(line, capture_output=True, text=True, check=True).stdout

        self.assertRegex(run("tune_saxpy.py"), r"^\{'VEC': \d\}.*\n +VEC +lws_x +time_ns +status")
        self.assertRegex(run("launch_saxpy.py"), "^exact: -DVEC=.*\nThe answer is right")
