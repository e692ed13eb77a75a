// For dense tensors of TOTAL bytes that are reordered within short periods. A group copies ITEMS
// steps of STEP bytes, each a whole number of periods, into local memory. A work item then finds
// the sources of one vector once, and reuses them in every step.
#define TILE (STEP * ITEMS)
#define IN_FLIGHT 4

kernel void tile(ARGUMENTS) {
  local uint4 staged[TILE / 16];
  local unit_t* units = (local unit_t*)staged;
  const uint id = get_local_id(0), size = group_size();
  const index_t base = (index_t)get_group_id(0) * TILE;
  const uint bytes = TOTAL % TILE == 0 ? TILE : (uint)min((index_t)TILE, (index_t)TOTAL - base);
  global const uchar* source = in + in_start + base;
  global uchar* target = out + out_start + base;

  for (uint first = id; first < bytes / 16; first += IN_FLIGHT * size) {
    uint4 chunks[IN_FLIGHT];
#pragma unroll
    for (uint i = 0; i < IN_FLIGHT; ++i) {
      const uint at = first + i * size;
      chunks[i] = at < bytes / 16 ? ((global const uint4*)source)[at] : (uint4)0;
    }
#pragma unroll
    for (uint i = 0; i < IN_FLIGHT; ++i) {
      if (first + i * size < bytes / 16) staged[first + i * size] = chunks[i];
    }
  }
#if TOTAL % 16 != 0
  for (uint at = bytes / 16 * 16 / UNIT + id; at < bytes / UNIT; at += size) {
    units[at] = ((global const unit_t*)source)[at];
  }
#endif
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint column = id; column < STEP / VEC; column += size) {
    uint from[LANES];
#pragma unroll
    for (uint lane = 0; lane < LANES; ++lane) from[lane] = in_offset(column * LANES + lane);
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (column + i * (STEP / VEC) < bytes / VEC) {
        unit_t lanes[LANES];
#pragma unroll
        for (uint lane = 0; lane < LANES; ++lane) {
          lanes[lane] = (units + from[lane])[i * (STEP / UNIT)];
        }
        ((global vec_t*)target + column)[i * (STEP / VEC)] = PACK(lanes);
      }
    }
  }
#if TOTAL % VEC != 0
  for (uint at = bytes / VEC * LANES + id; at < bytes / UNIT; at += size) {
    ((global unit_t*)target)[at] = units[in_offset(at)];
  }
#endif
}
