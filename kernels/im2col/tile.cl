// A group copies the padded input under TY x TX window positions and TC channels into local memory.
// There, moving the window adds a constant to every offset, so a work item finds the sources of one
// output vector once and reuses them as it steps through the tile. A unit is one element.
//
// The patch is PLANES x LINES lines, LINE_PITCH and PLANE_PITCH elements apart. A line is part of
// one input row: of one channel in NCHW, of all of them in NHWC. It is loaded in LINE_WORDS words
// of STAGE bytes; if UNALIGNED, each is cut out of two, and masked if a window is PADDED. Only every
// LINE_STEP-th row is read by any window. A dilation that spreads the taps further than the tile's
// rows gives each tap a band of TY lines, if BANDS is set.
//
// The output is written in segments that are contiguous: a row of TX positions where WHOLE says
// that the tile has all channels, otherwise one position's share. A segment's vectors begin at a
// multiple of ALIGN bytes; if RAGGED, the elements before and after them are written one by one.
// A work item takes one of COLUMNS vectors, in every X_STEP-th position and Y_STEP-th row. If
// FLAT, the tile has whole rows and is one segment, so that its alignment does not change by row.

typedef BYTES(STAGE) word_t;
#define PER_WORD (STAGE / UNIT)
#define PIXEL (NHWC ? C : 1)
#define PLANES (NHWC ? 1 : TC)
#define WORDS (PLANES * LINES * LINE_WORDS)
#define X_PITCH (SW * PIXEL)
#define Y_PITCH ((BANDS ? 1 : SH / LINE_STEP) * LINE_PITCH)
#define TAP_PITCH ((BANDS ? TY : DH / LINE_STEP) * LINE_PITCH)
#define ROW_SKIP ((uint)(Y_PITCH - OW * X_PITCH))
#define SEGMENTS (WHOLE ? 1 : X_STEP)
#define PIECES(total, piece) (((total) + (piece)-1) / (piece))
#define IN_FLIGHT 8

// Exact where x * d < 2^32, which the host checks.
#define SMALL_DIV(x, d) ((d) == 1 ? (x) : mul_hi((uint)(x), 0xffffffffU / (uint)(d) + 1))

// Where element e of a segment lies in the patch. The bias gets the place of the first tap.
static inline uint patch_offset(uint e, bool bias) {
  const uint position = WHOLE ? SMALL_DIV(e, K) : 0;
  const uint k = bias ? 0 : e - position * (uint)K;
#if NHWC
  const uint ky = SMALL_DIV(k, C * KW), within = k - ky * (C * KW);
  const uint along = within + (DW == 1 ? 0 : SMALL_DIV(within, C) * ((DW - 1) * C));
  return position * X_PITCH + ky * TAP_PITCH + along;
#else
  const uint line = SMALL_DIV(k, KW), c = SMALL_DIV(k, KH * KW);
  return position * X_PITCH + c * PLANE_PITCH + (line - c * KH) * TAP_PITCH +
         (k - line * KW) * DW;
#endif
}

// `taps` is the number of taps that the tile has of each position.
static inline bool is_bias(uint e, uint taps) { return BIAS && (WHOLE ? e % (uint)K : e) == taps; }

static inline unit_t bias_unit(void) {
#if UNIT == 8
  return as_uint2((ulong)ONE);
#else
  return (unit_t)ONE;
#endif
}

// How much of a piece that begins at `first` lies within `total`.
#define CLIPPED(total, piece, first) \
  ((total) % (piece) == 0 ? (uint)(piece) : (uint)min((index_t)(piece), (index_t)(total) - (first)))

// The input row of a line of the patch, from that of the first.
static inline index_t row_of_line(uint line) {
  const uint band = SMALL_DIV(line, TY);
  return BANDS ? band * DH + (line - band * TY) * SH : line * LINE_STEP;
}

// What is left of `count` bytes after their whole words, since a whole load could leave the buffer.
static inline uint last_word(global const uchar* bytes, index_t count) {
  global const uchar* last = bytes + count / 4 * 4;
  const uint left = (uint)count % 4;
  return (left > 0 ? last[0] : 0) | (left > 1 ? last[1] << 8 : 0) | (left > 2 ? last[2] << 16 : 0);
}

kernel void tile(ARGUMENTS) {
  local ulong storage[PIECES(PLANES * PLANE_PITCH * UNIT, 8)];
  const uint id = get_local_id(0), size = group_size();

  index_t group = get_group_id(0);
  const index_t c0 = group % PIECES(C, TC) * TC;
  group /= PIECES(C, TC);
  const index_t x0 = group % PIECES(OW, TX) * TX;
  group /= PIECES(OW, TX);
  const index_t y0 = group % PIECES(OH, TY) * TY;
  const index_t n = group / PIECES(OH, TY);
  const uint channels = CLIPPED(C, TC, c0), width = CLIPPED(OW, TX, x0), rows = CLIPPED(OH, TY, y0);

  const index_t left = (x0 * SW - PL) * PIXEL;
#if UNALIGNED
  const uint skew = 0, lead = IN_WORD_ALIGNED ? 0 : (uint)in_start % 4;
  global const uint* words = (global const uint*)(in + (in_start - lead));
  const index_t whole_words = (lead + (index_t)IN_SPAN) / 4;
  const uint last = last_word((global const uchar*)words, lead + (index_t)IN_SPAN);
  const index_t origin = lead + (n * IN_N + c0 * IN_C) * UNIT;
  for (uint first = id; first < WORDS / 2; first += IN_FLIGHT / 2 * size) {
    // All loads come first and have no branch, so that they are in flight together.
    uint loaded[IN_FLIGHT / 2][3], bits[IN_FLIGHT / 2], places[IN_FLIGHT / 2];
    int begins[IN_FLIGHT / 2], ends[IN_FLIGHT / 2];
#pragma unroll
    for (uint i = 0; i < IN_FLIGHT / 2; ++i) {
      const uint at = 2 * (first + i * size);
      const uint lines = SMALL_DIV(at, LINE_WORDS), plane = SMALL_DIV(at, LINE_WORDS * LINES);
      const uint word = at - lines * LINE_WORDS, line = lines - plane * LINES;
      const index_t y = y0 * SH + row_of_line(line) - PT, x = left + word * PER_WORD;
      const bool is_inside = (plane < (NHWC ? 1 : channels)) & (y < H) &
                             (x + (2 * PER_WORD - 1) < (index_t)W * PIXEL + (2 * PER_WORD - 1));
      const index_t byte = origin + (plane * (index_t)IN_C + y * IN_H + x) * UNIT;
      places[i] = plane * (PLANE_PITCH / PER_WORD) + line * (LINE_PITCH / PER_WORD) + word;
      bits[i] = (uint)byte % 4 * 8;
      begins[i] = x < (index_t)W * PIXEL ? 0 : (int)(0 - x) * UNIT;
      ends[i] = is_inside ? (int)min((index_t)W * PIXEL - x, (index_t)8) * UNIT : 0;
#pragma unroll
      for (uint k = 0; k < 3; ++k) {
        const index_t index = (byte + 4 * k) / 4;
        loaded[i][k] = (is_inside & (index < whole_words)) ? words[index] : last;
      }
    }
#pragma unroll
    for (uint i = 0; i < IN_FLIGHT / 2; ++i) {
#pragma unroll
      for (uint k = 0; k < 2; ++k) {
        uint word = funnel(loaded[i][k], loaded[i][k + 1], bits[i]);
        if (PL > 0) word = join_word(PADDING(uint), word, begins[i] - 4 * (int)k);
        if (PADDED) word = join_word(word, PADDING(uint), ends[i] - 4 * (int)k);
        if (first + i * size < WORDS / 2) ((local uint*)storage)[places[i] + k] = word;
      }
    }
  }
#else
  const uint skew = (uint)left % PER_WORD;
  global const unit_t* source = (global const unit_t*)(in + in_start) + (n * IN_N + c0 * IN_C);
  for (uint first = id; first < WORDS; first += IN_FLIGHT * size) {
    word_t words[IN_FLIGHT];
    uint places[IN_FLIGHT];
#pragma unroll
    for (uint i = 0; i < IN_FLIGHT; ++i) {
      const uint at = first + i * size;
      const uint lines = SMALL_DIV(at, LINE_WORDS), plane = SMALL_DIV(at, LINE_WORDS * LINES);
      const uint word = at - lines * LINE_WORDS, line = lines - plane * LINES;
      const index_t y = y0 * SH + row_of_line(line) - PT, x = left - skew + word * PER_WORD;
      places[i] = plane * (PLANE_PITCH / PER_WORD) + line * (LINE_PITCH / PER_WORD) + word;
      words[i] = PADDING(word_t);
      if (plane < (NHWC ? 1 : channels) && y < H && x < (index_t)W * PIXEL) {
        words[i] = *(global const word_t*)(source + (plane * (index_t)IN_C + y * IN_H + x));
      }
    }
#pragma unroll
    for (uint i = 0; i < IN_FLIGHT; ++i) {
      if (first + i * size < WORDS) ((local word_t*)storage)[places[i]] = words[i];
    }
  }
#endif
  barrier(CLK_LOCAL_MEM_FENCE);

  local const unit_t* patch = (local const unit_t*)storage + skew;
  const index_t corner = n * OUT_N + (y0 * OW + x0) * OUT_ROW + c0 * (KH * KW);
  global unit_t* target = (global unit_t*)(out + out_start) + corner;
  const uint phase = (uint)(out_start / UNIT) + (uint)corner;
  const uint taps = channels * (KH * KW);

#if FLAT
  const uint length = rows * (uint)(OW * K), head = min(length, (0 - phase) % (ALIGN / UNIT));
  for (uint column = id; column < COLUMNS; column += size) {
    const uint e = head + column * LANES;
    if (e + LANES > length) break;
    const uint steps = (length - LANES - e) / (X_STEP * (uint)K) + 1;
    const uint first = SMALL_DIV(e, K), in_first = (first + 1) * (uint)K - e;
    uint from[LANES];
    bool bias[LANES];
#pragma unroll
    for (uint lane = 0; lane < LANES; ++lane) {
      bias[lane] = is_bias(e + lane, taps);
      from[lane] = patch_offset(e + lane, bias[lane]);
    }
#pragma unroll 1
    for (uint i = 0; i < steps; ++i) {
      const uint position = first + i * X_STEP, row = SMALL_DIV(position, OW);
      const uint moved = i * (X_STEP * X_PITCH) + row * ROW_SKIP;
      unit_t lanes[LANES];
      if (in_first < LANES && position + 1 == (row + 1) * OW) {
#pragma unroll
        for (uint lane = 0; lane < LANES; ++lane) {
          lanes[lane] = patch[from[lane] + moved + (lane < in_first ? 0 : ROW_SKIP)];
        }
      } else {
#pragma unroll
        for (uint lane = 0; lane < LANES; ++lane) lanes[lane] = patch[from[lane] + moved];
      }
#pragma unroll
      for (uint lane = 0; lane < LANES; ++lane) {
        if (bias[lane]) lanes[lane] = bias_unit();
      }
      *(global vec_t*)(target + (e + i * X_STEP * (uint)K)) = PACK(lanes);
    }
  }
  for (uint slot = id; slot < ALIGN / UNIT + LANES; slot += size) {
    const uint e = slot < head ? slot : slot + (length - head) / LANES * LANES;
    if (e >= length) break;
    const bool bias = is_bias(e, taps);
    const unit_t value = patch[patch_offset(e, bias) + e / (uint)(OW * K) * ROW_SKIP];
    target[e] = bias ? bias_unit() : value;
  }
#else
  const uint length = WHOLE ? width * (uint)K : taps + (BIAS && c0 + channels == C);

  for (uint item = id; item < Y_STEP * SEGMENTS * COLUMNS; item += size) {
    const uint segment = item / COLUMNS, x = segment % SEGMENTS, y = segment / SEGMENTS;
    const index_t begin = (y * (index_t)OW + x) * OUT_ROW;
    const uint head = RAGGED ? (0 - phase - (uint)begin) % (ALIGN / UNIT) : 0;
    const uint e = head + item % COLUMNS * LANES;
    if (e + LANES > length || x >= width) continue;
    const uint steps = WHOLE ? (length - LANES - e) / (X_STEP * (uint)K) + 1
                             : (width - 1 - x) / X_STEP + 1;
    uint from[LANES];
    bool bias[LANES];
#pragma unroll
    for (uint lane = 0; lane < LANES; ++lane) {
      bias[lane] = is_bias(e + lane, taps);
      from[lane] = patch_offset(e + lane, bias[lane]) + x * X_PITCH;
    }
#pragma unroll 1
    for (uint row = y; row < rows; row += Y_STEP) {
      global unit_t* to = target + ((row * (index_t)OW + x) * OUT_ROW + e);
#pragma unroll
      for (uint i = 0; i < PIECES(TX, X_STEP); ++i) {
        if (i < steps) {
          unit_t lanes[LANES];
#pragma unroll
          for (uint lane = 0; lane < LANES; ++lane) {
            lanes[lane] = (patch + (from[lane] + row * Y_PITCH))[i * X_STEP * X_PITCH];
            if (bias[lane]) lanes[lane] = bias_unit();
          }
          *(global vec_t*)(to + i * X_STEP * (index_t)OUT_ROW) = PACK(lanes);
        }
      }
    }
  }

#if RAGGED
#define EDGE (ALIGN / UNIT + LANES)
  const uint across = WHOLE ? 1 : width;
  for (uint item = id; item < rows * across * EDGE; item += size) {
    const uint slot = item % EDGE, x = item / EDGE % across, y = item / EDGE / across;
    const index_t begin = (y * (index_t)OW + x) * OUT_ROW;
    const uint head = min(length, (0 - phase - (uint)begin) % (ALIGN / UNIT));
    const uint e = slot < head ? slot : slot + (length - head) / LANES * LANES;
    if (e < length) {
      const bool bias = is_bias(e, taps);
      const unit_t value = patch[patch_offset(e, bias) + x * X_PITCH + y * Y_PITCH];
      target[begin + e] = bias ? bias_unit() : value;
    }
  }
#endif
#endif
}
