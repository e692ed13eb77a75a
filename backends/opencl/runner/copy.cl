// The speed limit: a plain copy of `vectors` vectors and `rest` more bytes, ITEMS vectors to a work
// item. It needs no 64-bit integers.
#define COPY(name, ITEMS)                                                                   \
  kernel void name(global const uint4* restrict in, global uint4* restrict out,                \
                   uint vectors, uint rest) {                                               \
    const size_t first = get_group_id(0) * get_local_size(0) * ITEMS + get_local_id(0);     \
    const size_t step = get_local_size(0);                                                  \
    if (first + (ITEMS - 1) * step < vectors) {                                             \
      uint4 values[ITEMS];                                                                  \
      for (int i = 0; i < ITEMS; ++i) values[i] = in[first + i * step];                     \
      for (int i = 0; i < ITEMS; ++i) out[first + i * step] = values[i];                    \
    } else {                                                                                \
      for (size_t at = first; at < vectors; at += step) out[at] = in[at];                   \
    }                                                                                       \
    if (first < rest && get_group_id(0) == 0) {                                             \
      for (size_t at = first; at < rest; at += step) {                                      \
        ((global uchar*)(out + vectors))[at] = ((global const uchar*)(in + vectors))[at];   \
      }                                                                                     \
    }                                                                                       \
  }

COPY(copy1, 1)
COPY(copy4, 4)
