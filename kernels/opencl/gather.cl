// Each work item writes ITEMS aligned vectors of a dense output of UNITS units, and loads their
// units one by one, through the cache. The op supplies fetch().
#define VECTORS (UNITS / LANES)

kernel void gather(ARGUMENTS) {
  global const unit_t* source = (global const unit_t*)(in + in_start);
#if VECTORS > 0
  unit_t lanes[ITEMS][LANES];
#pragma unroll
  for (uint i = 0; i < ITEMS; ++i) {
    const index_t first = min(item_index(i, ITEMS), (index_t)(VECTORS - 1)) * LANES;
#pragma unroll
    for (uint lane = 0; lane < LANES; ++lane) lanes[i][lane] = fetch(source, first + lane);
  }
#pragma unroll
  for (uint i = 0; i < ITEMS; ++i) {
    const index_t at = item_index(i, ITEMS);
    if (at < VECTORS) ((global vec_t*)(out + out_start))[at] = PACK(lanes[i]);
  }
#endif
#if UNITS % LANES != 0
  if (item_index(0, ITEMS) == 0) {
    for (index_t at = (index_t)VECTORS * LANES; at < UNITS; ++at) {
      ((global unit_t*)(out + out_start))[at] = fetch(source, at);
    }
  }
#endif
}
