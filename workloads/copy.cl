// The speed limit: a plain copy, ITEMS vectors to a work item.
#define COPY(name, ITEMS)                                                                   \
  kernel void name(global const uint4* restrict in, global uint4* restrict out, ulong bytes) { \
    const size_t first = get_group_id(0) * get_local_size(0) * ITEMS + get_local_id(0);     \
    const size_t step = get_local_size(0), vectors = bytes / 16;                            \
    if (first + (ITEMS - 1) * step < vectors) {                                             \
      uint4 values[ITEMS];                                                                  \
      for (int i = 0; i < ITEMS; ++i) values[i] = in[first + i * step];                     \
      for (int i = 0; i < ITEMS; ++i) out[first + i * step] = values[i];                    \
    } else {                                                                                \
      for (size_t at = first; at < vectors; at += step) out[at] = in[at];                   \
    }                                                                                       \
    if (first < bytes % 16 && get_group_id(0) == 0) {                                       \
      for (size_t at = vectors * 16 + first; at < bytes; at += step) {                      \
        ((global uchar*)out)[at] = ((global const uchar*)in)[at];                           \
      }                                                                                     \
    }                                                                                       \
  }

COPY(copy1, 1)
COPY(copy4, 4)
