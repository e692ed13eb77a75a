// y = a * x for an M x N matrix. LANES work items share a row, and each takes VEC columns at a time.
kernel void matvec(global const float* restrict a, global const float* restrict x,
                   global float* restrict y, const int rows, const int columns) {
  local float sums[ROWS][LANES];
  const int lane = get_local_id(0), row = get_global_id(1);
  float sum = 0;
  for (int first = lane * VEC; first < columns && row < rows; first += LANES * VEC) {
    for (int i = first; i < first + VEC; ++i) sum += a[row * columns + i] * x[i];
  }
  sums[get_local_id(1)][lane] = sum;
  for (int step = LANES / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < step) sums[get_local_id(1)][lane] += sums[get_local_id(1)][lane + step];
  }
  if (lane == 0 && row < rows) y[row] = sums[get_local_id(1)][0];
}
