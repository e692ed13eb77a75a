// Leaves `pattern` in local memory, for the next kernel to find there.
__kernel void leave_in_local_memory(volatile __local uint* cells, uint count, uint pattern) {
  for (uint i = get_local_id(0); i < count; i += get_local_size(0)) cells[i] = pattern;
}

// Never launched. It shows whether the driver counts a declared array as local memory.
__kernel void declares_an_array(__global uint* out) {
  volatile __local uint cells[64];
  cells[get_local_id(0) % 64] = out[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[1] = cells[out[2] % 64];
}
