kernel void number(global T* numbers) { numbers[get_global_id(0)] = get_global_id(0); }

kernel void weigh(global const T* numbers, global float* y) {
#ifdef FORWARDS
  const size_t i = get_global_id(0);
#else
  const size_t i = get_global_size(0) - 1 - get_global_id(0);
#endif
  y[i] = numbers[i] * GAIN;
}
