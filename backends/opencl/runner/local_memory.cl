// Leaves `pattern` in local memory, for the next kernel to find there.
__kernel void leave_in_local_memory(volatile __local uint* cells, uint count, uint pattern) {
  for (uint i = get_local_id(0); i < count; i += get_local_size(0)) cells[i] = pattern;
}
