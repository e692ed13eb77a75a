#include "offset.clh"

kernel void scale(global const int* x, global int* y, uint n) {
  for (int k = 0; k < ITEMS; ++k) {
    const size_t i = get_global_id(0) * ITEMS + k;
    if (i < n) y[i] = x[i] * FACTOR + OFFSET;
  }
}

kernel void add_picked(global const float* x, global const int* picks, global float* sum,
                       local float* staged, float2 weights) {
  const size_t i = get_global_id(0);
  staged[get_local_id(0)] = x[picks[i % N]] * weights.y;
  sum[i] += staged[get_local_id(0)];
}

kernel void plain_add_picked(global const float* x, global const int* picks, global float* sum,
                             local float* staged, float2 weights) {
  sum[get_global_id(0)] += x[picks[get_global_id(0)]] * weights.y;
}
