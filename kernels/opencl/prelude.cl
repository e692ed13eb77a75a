// Shared by every built-in kernel. Shapes arrive as constants, so the compiler turns each division
// into an exact multiplication.
//   WIDE  1 for 64-bit indices
//   UNIT  bytes in one load
//   VEC   bytes in one store, a multiple of UNIT

#ifndef __ENDIAN_LITTLE__
#error "these kernels pack bytes in little-endian order"
#endif

#if WIDE
typedef ulong index_t;
#else
typedef uint index_t;
#endif

typedef uchar bytes1;
typedef ushort bytes2;
typedef uint bytes4;
typedef uint2 bytes8;
typedef uint4 bytes16;
#define PASTE(a, b) a##b
#define BYTES(n) PASTE(bytes, n)

typedef BYTES(UNIT) unit_t;
typedef BYTES(VEC) vec_t;
#define LANES (VEC / UNIT)

// The starts are in bytes.
#define ARGUMENTS \
  global const uchar *restrict in, ulong in_start, global uchar *restrict out, ulong out_start

#if UNIT == 1
#define WORD(l, i) \
  ((uint)l[4 * i] | (uint)l[4 * i + 1] << 8 | (uint)l[4 * i + 2] << 16 | (uint)l[4 * i + 3] << 24)
#elif UNIT == 2
#define WORD(l, i) ((uint)l[2 * i] | (uint)l[2 * i + 1] << 16)
#else
#define WORD(l, i) l[i]
#endif

// Joins an array of LANES units into a vector.
#if LANES == 1
#define PACK(l) l[0]
#elif UNIT == 8
#define PACK(l) (uint4)(l[0], l[1])
#elif VEC == 4
#define PACK(l) WORD(l, 0)
#elif VEC == 8
#define PACK(l) (uint2)(WORD(l, 0), WORD(l, 1))
#else
#define PACK(l) (uint4)(WORD(l, 0), WORD(l, 1), WORD(l, 2), WORD(l, 3))
#endif

// With a range that the compiler knows. It otherwise keeps a loop over one item, in case the step is
// 0, and PoCL 3.1 miscompiles that loop.
static inline uint group_size(void) { return (((uint)get_local_size(0) - 1) & 0xffff) + 1; }

// The i-th of a work item's `count` items. Neighbouring work items get neighbouring items.
static inline index_t item_index(uint i, uint count) {
  return ((index_t)get_group_id(0) * count + i) * (index_t)get_local_size(0) +
         (index_t)get_local_id(0);
}

// The word that begins `bits` into `low`, and goes on in `high`.
static inline uint funnel(uint low, uint high, uint bits) {
  return (uint)(upsample(high, low) >> bits);
}

// The first `count` bytes from `a`, and the others from `b`.
static inline uint join_word(uint a, uint b, int count) {
  const uint from_b = (uint)(0xffffffffUL << (8 * clamp(count, 0, 4)));
  return (a & ~from_b) | (b & from_b);
}

// The first `count` of 16 bytes, at the end of a buffer that a whole load could leave.
static inline uint4 partial_chunk(global const uchar* from, uint count) {
  uint4 chunk = 0;
#pragma unroll 1
  for (uint at = count; at-- > 0;) {
    chunk = chunk << 8 | (uint4)(from[at], chunk.xyz >> 24);
  }
  return chunk;
}
