"""An OpenCL program that knows nothing of lwstune, for `profile`, `capture` and `apply`."""

from opencl import buffer, build, floats, kernel, launch, show

SOURCE = "kernel void twice(global float* y) { y[get_global_id(0)] *= 2; }"
y = buffer(floats(16))
launch(kernel(build(SOURCE), "twice"), [y], (16,), (4,))
show(y, 64)
