// One step of heat flow on a grid whose edges repeat. A work item walks down ROWS rows, and keeps
// the values that the next row shares.
kernel void stencil(global const float* restrict in, global float* restrict out, int width, int height) {
  const int x = get_global_id(0), top = get_global_id(1) * ROWS;
  if (x >= width || top >= height) return;
  const int left = max(x - 1, 0), right = min(x + 1, width - 1);
  float above = in[max(top - 1, 0) * width + x], here = in[top * width + x];
#pragma unroll
  for (int i = 0; i < ROWS; ++i) {
    const int y = min(top + i, height - 1);
    const float below = in[min(y + 1, height - 1) * width + x];
    const float sum = above + below + in[y * width + left] + in[y * width + right];
    if (top + i < height) out[y * width + x] = 0.6f * here + 0.1f * sum;
    above = here;
    here = below;
  }
}
