// Each work item moves ITEMS of the output's UNITS units, and issues all of its loads before its
// first store. The op supplies fetch() and out_offset(). It serves any view.
kernel void direct(ARGUMENTS) {
  global const unit_t* source = (global const unit_t*)(in + in_start);
  global unit_t* target = (global unit_t*)(out + out_start);
  unit_t values[ITEMS];
#pragma unroll
  for (uint i = 0; i < ITEMS; ++i) {
    values[i] = fetch(source, min(item_index(i, ITEMS), (index_t)(UNITS - 1)));
  }
#pragma unroll
  for (uint i = 0; i < ITEMS; ++i) {
    const index_t at = item_index(i, ITEMS);
    if (at < UNITS) target[out_offset(at)] = values[i];
  }
}
