"""Ranges of sizes, KernelCache and functions. It runs in an empty folder."""

import numpy as np
import pyopencl as cl

import lwstune

SOURCE = "kernel void fill(global float* y) { y[get_global_id(0)] = 7; }"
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
    max_builds=1,
    mode="rapid",
    db="db.json",
    progress=False,
)
assert lwstune.lookup("db.json", "fill", {"N": 20}).selected

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
kernels = lwstune.KernelCache("db.json", queue, binaries="binaries")
kernels.build_all("fill", SOURCE)
fill = kernels.get("fill", {"N": 20}, SOURCE)
assert isinstance(fill, lwstune.ReadyKernel) and len(fill.kernels) == len(fill.stages) == 1
assert (fill.match, fill.borrowed_from) == ("selected", None)
assert (fill.options, fill.params, fill.counts) == ("-DWG=2", {"WG": 2}, {})
y = np.zeros(20, np.float32)
first, second = (cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=y) for _ in "ab")
fill(queue, first)
fill.set_arguments(second, stage=0)
fill.enqueue(queue)
for buffer in (first, second):
    cl.enqueue_copy(queue, y, buffer)
    assert (y == 7).all()

result = lwstune.tune_kernel(
    "float last(const float* x, int n) { return x[n - BACK]; }",
    function="last",
    args=[np.arange(8, dtype=np.float32), 8],
    returns={"type": np.float32, "expected": np.float32(7)},
    params={"BACK": [1]},
    compiler="gcc",
    progress=False,
)
assert result.params == {"BACK": 1}
