"""Launches a kernel with pyopencl, as tune_saxpy.py has tuned it.

usage: launch_saxpy.py [DATABASE]
"""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

import lwstune

source = (Path(__file__).parents[1] / "kernels/saxpy.cl").read_text()
n = 1 << 20
x, y = np.random.default_rng().random((2, n), np.float32)

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
database = sys.argv[1] if len(sys.argv) > 1 else "tuning.json"
saxpy = lwstune.KernelCache(database, queue).get("saxpy", {"N": n}, source)
print(f"{saxpy.match}:", saxpy.options, saxpy.stages[0].global_size, saxpy.stages[0].lws)

flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
x_buffer, y_buffer = (cl.Buffer(context, flags, hostbuf=array) for array in (x, y))
saxpy(queue, x_buffer, y_buffer, np.float32(2), np.uint32(n))

answer = np.empty_like(y)
cl.enqueue_copy(queue, answer, y_buffer)
np.testing.assert_allclose(answer, 2 * x + y, rtol=1e-6)
print("The answer is right.")
