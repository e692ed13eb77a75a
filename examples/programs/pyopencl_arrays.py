"""Runs two kernels and some arithmetic on arrays with PyOpenCL, and prints a hash of the result.

It knows nothing of lwstune.
"""

import hashlib

import numpy as np
import pyopencl as cl
import pyopencl.array

COUNT = 4096
SOURCE = """
kernel void fill(global int* out) { out[get_global_id(0)] = get_global_id(0); }
kernel void scatter(global const int* to, global const int* in, global int* out) {
  out[to[get_global_id(0)]] = in[get_global_id(0)];
}
"""

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build()
order = pyopencl.array.to_device(queue, np.random.default_rng(0).permutation(COUNT).astype("i4"))
numbers, shuffled = pyopencl.array.empty_like(order), pyopencl.array.empty_like(order)
program.fill(queue, (COUNT,), None, numbers.data)
program.scatter(queue, (COUNT,), None, order.data, numbers.data, shuffled.data)
print(hashlib.sha256((numbers + shuffled).get().tobytes()).hexdigest()[:16])
