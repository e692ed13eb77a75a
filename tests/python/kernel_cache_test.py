"""`KernelCache`, with pyopencl."""

from __future__ import annotations

import gc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyopencl as cl

import lwstune
from tuning_support import TuningTest

SOURCE = """#include "value.h"
kernel void fill(global float* y) { y[get_global_id(0)] = VALUE; }"""
HEADER = "#define VALUE 7\n"


class KernelCacheTest(TuningTest):
    def setUp(self) -> None:
        super().setUp()
        self.queue = cl.CommandQueue(cl.create_some_context(interactive=False))
        Path("headers").mkdir()
        Path("headers/value.h").write_text(HEADER)
        lwstune.tune_kernel(
            SOURCE,
            "fill",
            [{"type": "f32", "count": "N", "role": "out"}],
            global_size="N",
            local_size="WG",
            params={"WG": [2]},
            constraints="N % WG == 0",
            sizes={"N": [16, 64]},
            covers={"N": (2, 200)},
            include="headers",
            mode="rapid",
            db="tuning.json",
            progress=False,
        )

    def filled(self, kernel: lwstune.ReadyKernel, n: int) -> list[float]:
        y = np.zeros(n, np.float32)
        buffer = cl.Buffer(self.queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=y)
        kernel(self.queue, buffer).wait()
        cl.enqueue_copy(self.queue, y, buffer)
        return y.tolist()

    def test_each_kind_of_answer_runs_from_any_thread(self) -> None:
        kernels = lwstune.KernelCache("tuning.json", self.queue, binaries="binaries")
        kernels.build_all("fill", SOURCE, include="headers")
        self.assertEqual(len(list(Path("binaries").iterdir())), 1)

        def match_at(n: int) -> str:
            kernel = kernels.get("fill", {"N": np.int32(n)}, SOURCE, include="headers")
            self.assertEqual(self.filled(kernel, n), [7] * n)
            self.assertEqual(kernel.stages, (lwstune.Stage("fill", (n,), (2,)),))
            return kernel.match

        with ThreadPoolExecutor(3) as pool:
            self.assertEqual(
                list(pool.map(match_at, (16, 18, 400))), ["exact", "selected", "baseline"]
            )
        with self.assertRaisesRegex(lwstune.ArgumentError, "fill: the baseline at N=7.*N % WG"):
            match_at(7)
        with self.assertRaisesRegex(lwstune.ArgumentError, "not as it was tuned"):
            kernels.get("fill", {"N": 16}, SOURCE.replace("= VALUE", "= 1"))
        with self.assertRaisesRegex(lwstune.ArgumentError, "missing.json"):
            lwstune.KernelCache("missing.json", self.queue)

    def test_everything_may_be_in_memory_and_borrowed(self) -> None:
        name = self.queue.device.name.strip()
        text = Path("tuning.json").read_text().replace(name, name + " 2")
        kernels = lwstune.KernelCache(text.encode(), self.queue)
        kernel = kernels.get("fill", {"N": 18}, SOURCE, headers={"value.h": HEADER})
        del kernels
        gc.collect()
        self.assertEqual((kernel.match, kernel.borrowed_from), ("borrowed", name + " 2"))
        self.assertEqual((kernel.params, kernel.counts, kernel.options), ({"WG": 2}, {}, "-DWG=2"))
        self.assertEqual(self.filled(kernel, 18), [7] * 18)
