// For runs of RUN >= 16 bytes that are not aligned. Each work item writes ITEMS aligned vectors of
// a dense output of TOTAL bytes. A vector holds parts of at most two runs, and each part is cut out
// of two aligned loads.
//   GRAIN  a power of two that divides every offset
//   SPAN   bytes from the input's start to its end

// The 16 bytes that begin `skip` bytes into `a`, and go on in `b`.
static inline uint4 cut(uint4 a, uint4 b, uint skip) {
  skip &= 16 - GRAIN;
  const bool two = skip & 8;
  const uint4 first = two ? (uint4)(a.zw, b.xy) : a;
  const uint2 rest = two ? b.zw : b.xy;
  const bool one = skip & 4;
  const uint4 words = one ? (uint4)(first.yzw, rest.x) : first;
  const uint next = one ? rest.y : rest.x;
  const uint bits = (skip & 3) * 8;
  return (uint4)(funnel(words.x, words.y, bits), funnel(words.y, words.z, bits),
                 funnel(words.z, words.w, bits), funnel(words.w, next, bits));
}

kernel void splice(ARGUMENTS) {
  const uint lead = (uint)in_start & 15;
  global const uint4* chunks = (global const uint4*)(in + (in_start - lead));
  const index_t safe_end = SPAN > 32 ? SPAN - 32 : 0;
#pragma unroll
  for (uint i = 0; i < ITEMS; ++i) {
    const index_t vector = item_index(i, ITEMS);
    if (vector >= (TOTAL + 15) / 16) return;
    const index_t at = vector * 16;
    const int left = (int)min((index_t)RUN - at % (index_t)RUN, (index_t)16);
    const index_t head = in_offset(at);
    // Placed so that the second run's bytes land in the lanes where they belong.
    const index_t tail = in_offset(at + 15) - 15;
    if (at + 16 <= TOTAL && head < safe_end && tail < safe_end) {
      const uint4 a0 = chunks[(head + lead) / 16], a1 = chunks[(head + lead) / 16 + 1];
      uint4 b0 = 0, b1 = 0;
      if (left < 16) {
        b0 = chunks[(tail + lead) / 16];
        b1 = chunks[(tail + lead) / 16 + 1];
      }
      const uint4 a = cut(a0, a1, (uint)head + lead), b = cut(b0, b1, (uint)tail + lead);
      ((global uint4*)(out + out_start))[vector] =
          (uint4)(join_word(a.x, b.x, left), join_word(a.y, b.y, left - 4),
                  join_word(a.z, b.z, left - 8), join_word(a.w, b.w, left - 12));
    } else {
      // At the ends of the tensor, where an aligned load could leave the buffer.
#pragma unroll 1
      for (int byte = 0; byte < 16 && at + byte < TOTAL; ++byte) {
        out[out_start + at + byte] = in[in_start + (index_t)((byte < left ? head : tail) + byte)];
      }
    }
  }
}
