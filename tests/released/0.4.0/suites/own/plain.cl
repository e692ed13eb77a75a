kernel void plain_scale(global const int* x, global int* y, uint n) {
  y[get_global_id(0)] = x[get_global_id(0)] * TIMES + 3;
}
