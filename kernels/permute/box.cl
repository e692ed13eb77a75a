// Any permutation with a contiguous axis on each side. A group moves a box of the tensor through
// local memory: in as rows that are contiguous in the input, and out as rows that are contiguous in
// the output. Both sides use aligned vectors, wherever a row begins. A row keeps in local memory the
// place within 16 bytes that it has in the input, so nothing is shifted on the way in.
//
// The host gives lists of macros. Strides and pitches are in bytes.
//   GRID      PIECE(axis, extent, piece, staged, in_stride, out_stride), the fastest first
//   IN_ROWS   ROW(axis, count, stride, pitch, along): the axes across the rows, and likewise
//             OUT_ROWS. `along` is its stride within a row of the output, if it has one
//   ALONG     STEP(units, skip): after so many units of an output row, the place moves by `skip` more
// A row of the input has IN_INNER bytes for each index of the axis IN_LAST. One of the output has
// OUT_INNER units for each of OUT_LAST, and its first FIRST_STEP units lie PITCH bytes apart.
//
// An output row's vectors begin at a multiple of ALIGN bytes. If RAGGED, the units before and after
// them are written one by one. With an OVERLAP, a box stages a little of the next one, and writes
// whole vectors up to where that one's begin.

#define IN_FLIGHT 4
#define ALIGN_UNITS (ALIGN / UNIT)

// Exact for x below 2^15, and cheaper than a full division.
#define BITS4(d) (((d) > 1) + ((d) > 2) + ((d) > 4) + ((d) > 8))
#define SHIFT(d) (15 + BITS4(d) + BITS4(((d) + 15) / 16) + BITS4(((d) + 255) / 256) + BITS4(((d) + 4095) / 4096))
#define SMALL_DIV(x, d) \
  (((d) & ((d)-1)) == 0 ? (x) / (d) : (x) * (((1U << SHIFT(d)) + (d)-1) / (d)) >> SHIFT(d))

// Spreads a column of the box over the banks. It moves whole vectors, and only within 128 bytes.
static inline uint swizzled(uint place) { return SWIZZLE ? place ^ (place >> SWIZZLE & 0x70) : place; }

static inline unit_t staged_unit(local const uint4* staged, uint place) {
  return *(local const unit_t*)((local const uchar*)staged + swizzled(place));
}

// Where the e-th unit of an output row lies, from the row's first.
static inline uint place_along(uint e) {
#define STEP(units, skip) +SMALL_DIV(e, (uint)units) * (uint)(skip)
  return e * PITCH ALONG;
}

#define ROW(axis, count, stride, pitch, along)                                 \
  {                                                                            \
    const uint rest = SMALL_DIV(row, (uint)count), index = row - rest * count; \
    is_inside &= index < have[axis];                                           \
    offset += index * (index_t)stride;                                         \
    place += index * pitch;                                                    \
    reach += index * along;                                                    \
    row = rest;                                                                \
  }

// Of the units that a box writes in a row: where its vectors begin, and where all end.
static inline uint head_of(uint start) { return RAGGED ? (0 - start) % ALIGN / UNIT : 0; }
static inline uint end_of(uint head, uint length) {
  return OVERLAP ? min(length, OWN_UNITS + (head - OWN_UNITS) % ALIGN_UNITS) : length;
}

kernel void box(ARGUMENTS) {
  local uint4 staged[STAGED_BYTES / 16];
  const uint id = get_local_id(0), size = group_size();
  const uint lead = (uint)in_start & 15;

  index_t group = get_group_id(0), from = lead, to = 0;
  uint have[AXES];
  bool is_first = true;
#define PIECE(axis, extent, piece, staged, in_stride, out_stride)                        \
  {                                                                                      \
    const index_t pieces = (extent + piece - 1) / piece, first = group % pieces * piece; \
    group /= pieces;                                                                     \
    from += first * in_stride;                                                           \
    to += first * out_stride;                                                            \
    have[axis] = ((staged == piece) & (extent % piece == 0))                             \
                     ? piece                                                             \
                     : (uint)min((index_t)staged, (index_t)extent - first);              \
    if (staged != piece) is_first = first == 0;                                          \
  }
  GRID
  const uint skew = IN_ALIGNED ? 0 : (uint)from & 15;

  global const uint4* chunks = (global const uint4*)(in + (in_start - lead));
  const index_t in_end = lead + (index_t)SPAN;
  for (uint first = id; first < IN_ROW_COUNT * IN_COLUMNS; first += IN_FLIGHT * size) {
    uint4 values[IN_FLIGHT];
    uint places[IN_FLIGHT];
#pragma unroll
    for (uint i = 0; i < IN_FLIGHT; ++i) {
      const uint item = first + i * size;
      uint row = item / IN_COLUMNS, place = skew, reach = 0;
      const uint column = item - row * IN_COLUMNS;
      bool is_inside = item < IN_ROW_COUNT * IN_COLUMNS;
      index_t offset = from;
      IN_ROWS
      is_inside &= column * 16 < (IN_ALIGNED ? 0 : place & 15) + have[IN_LAST] * IN_INNER;
      if (OVERLAP) is_inside &= reach < OWN_UNITS * UNIT + ALIGN;
      const index_t chunk = offset / 16 + column;
      places[i] = is_inside ? place / 16 + column : STAGED_BYTES;
      values[i] = 0;
      if (is_inside && (RAGGED_END ? chunk < in_end / 16 : true)) {
        values[i] = chunks[chunk];
      } else if (is_inside) {
        values[i] = partial_chunk((global const uchar*)(chunks + chunk), (uint)(in_end - chunk * 16));
      }
    }
#pragma unroll
    for (uint i = 0; i < IN_FLIGHT; ++i) {
      if (places[i] != STAGED_BYTES) staged[swizzled(places[i] * 16) / 16] = values[i];
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  global uchar* target = out + out_start;
  const uint length = have[OUT_LAST] * OUT_INNER;
  // Neighbouring work items take STRIP vectors of one row, and then those of the next row.
  for (uint item = id; item < OUT_ROW_COUNT * OUT_COLUMNS; item += size) {
    const uint strip = item / (STRIP * OUT_ROW_COUNT);
    uint row = item / STRIP - strip * OUT_ROW_COUNT, place = skew, reach = 0;
    bool is_inside = true;
    index_t offset = to;
    OUT_ROWS
    const uint head = head_of((uint)out_start + (uint)offset);
    const uint e = head + (strip * STRIP + item % STRIP) * LANES;
    if (!is_inside || e + LANES > end_of(head, length)) continue;
    unit_t lanes[LANES];
#if FIRST_STEP >= LANES
    // A vector then holds at most two stretches, and each is a multiple of GRAIN units.
    const uint left = (SMALL_DIV(e, (uint)FIRST_STEP) + 1) * FIRST_STEP - e;
    const uint before = place + place_along(e);
    const uint after = place + place_along(e + LANES - 1) - (LANES - 1) * PITCH;
#pragma unroll
    for (uint lane = 0; lane < LANES; ++lane) {
      const bool is_before = lane < GRAIN || lane / GRAIN * GRAIN < left;
      lanes[lane] = staged_unit(staged, (is_before ? before : after) + lane * PITCH);
    }
#else
#pragma unroll
    for (uint lane = 0; lane < LANES; ++lane) {
      lanes[lane] = staged_unit(staged, place + place_along(e + lane));
    }
#endif
    *(global vec_t*)(target + (offset + e * UNIT)) = PACK(lanes);
  }

#if RAGGED
  for (uint item = id; item < (is_first ? OUT_ROW_COUNT * ALIGN_UNITS : 0); item += size) {
    uint row = item / ALIGN_UNITS, place = skew, reach = 0;
    bool is_inside = true;
    index_t offset = to;
    OUT_ROWS
    const uint e = item % ALIGN_UNITS;
    if (is_inside && e < min(head_of((uint)out_start + (uint)offset), length)) {
      ((global unit_t*)(target + offset))[e] = staged_unit(staged, place + place_along(e));
    }
  }
  const bool has_tails = OVERLAP ? length < OUT_UNITS : true;
  for (uint item = id; item < (has_tails ? OUT_ROW_COUNT * LANES : 0); item += size) {
    uint row = item / LANES, place = skew, reach = 0;
    bool is_inside = true;
    index_t offset = to;
    OUT_ROWS
    const uint head = head_of((uint)out_start + (uint)offset), end = end_of(head, length);
    const uint e = head + (end - head) / LANES * LANES + item % LANES;
    if (is_inside && head < end && e < end) {
      ((global unit_t*)(target + offset))[e] = staged_unit(staged, place + place_along(e));
    }
  }
#endif
}
