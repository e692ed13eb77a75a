// c = a * b for N x N matrices. A group makes a TILE x TILE block of c, DEPTH terms at a time, from
// blocks of a and b in local memory. A work item makes WORK x WORK of its elements.
#define SIDE (TILE / WORK)

kernel __attribute__((reqd_work_group_size(SIDE, SIDE, 1))) void matmul(
    global const float* restrict a, global const float* restrict b, global float* restrict c) {
  local float a_block[DEPTH][TILE + 1], b_block[DEPTH][TILE];
  const int x = get_local_id(0), y = get_local_id(1);
  const int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
  float sums[WORK][WORK] = {{0}};

  for (int first = 0; first < N; first += DEPTH) {
    for (int i = y * SIDE + x; i < TILE * DEPTH; i += SIDE * SIDE) {
      a_block[i % DEPTH][i / DEPTH] = a[(top + i / DEPTH) * N + first + i % DEPTH];
      b_block[i / TILE][i % TILE] = b[(first + i / TILE) * N + left + i % TILE];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < DEPTH; ++k) {
      for (int i = 0; i < WORK; ++i) {
        for (int j = 0; j < WORK; ++j) sums[i][j] += a_block[k][y + i * SIDE] * b_block[k][x + j * SIDE];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int i = 0; i < WORK; ++i) {
    for (int j = 0; j < WORK; ++j) c[(top + y + i * SIDE) * N + left + x + j * SIDE] = sums[i][j];
  }
}

kernel void plain_matmul(global const float* a, global const float* b, global float* c) {
  const int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < N; ++k) sum += a[y * N + k] * b[k * N + x];
  c[y * N + x] = sum;
}
