"""Release 0.3.0 made the capture beside this, and searched all five. Only the last is safe."""

import struct

from opencl import buffer, build, floats, kernel, launch, show

KERNEL = """#ifdef as_uint
#define LANE get_local_id(0)
#else
#define LANE 0
#endif
kernel void %s(global const int* x, global float* y, int n) {
  int i = get_global_id(0);
  %s;
}
"""
x, y = buffer(struct.pack("32i", *range(32))), buffer(floats(32))
for name, body, options in [
    ("laned", "y[i] += n ? 1 : LANE", ""),
    ("scatter", "y[x[i]] += 1", ""),
    ("relaxed", "y[i] = 1 + y[i] / n", "-cl-fast-relaxed-math"),
    ("strided", "y[i * n] += 1", ""),
    ("plain", "y[i] += n", ""),
]:
    one = kernel(build(KERNEL % (name, body), options), name)
    launch(one, [x, y, struct.pack("i", 1)], (32,), (4,))
show(y, 128)
