// The sum of an array, in two passes: a partial sum for each work group, and then the sum of those.
// T is float or a vector of them, and the local size is a power of two.
float add_group(float mine, local float* shared) {
  const size_t me = get_local_id(0);
  shared[me] = mine;
  for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < step) shared[me] += shared[me + step];
  }
  return shared[me];
}

kernel void partial_sums(global const T* in, global float* partial, local float* shared, uint floats) {
  T lanes = 0;
  for (size_t i = get_global_id(0); i < floats / vec_step(T); i += get_global_size(0)) lanes += in[i];
  float sum = 0;
  for (int lane = 0; lane < vec_step(T); ++lane) sum += ((float*)&lanes)[lane];
  sum = add_group(sum, shared);
  if (get_local_id(0) == 0) partial[get_group_id(0)] = sum;
}

// One work group.
kernel void total(global const float* partial, global float* out, local float* shared, uint count) {
  float sum = 0;
  for (size_t i = get_local_id(0); i < count; i += get_local_size(0)) sum += partial[i];
  sum = add_group(sum, shared);
  if (get_local_id(0) == 0) *out = sum;
}
