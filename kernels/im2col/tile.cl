// A group copies the padded input under TY x TX window positions and TC channels into local memory.
// There, moving the window adds a constant to every offset, so a work item finds the sources of one
// output vector once and reuses them as it steps through the tile. A unit is one element.
//
// The patch is PLANES x LINES lines, LINE_PITCH and PLANE_PITCH elements apart. A line is part of
// one input row: of one channel in NCHW, of all of them in NHWC. It is loaded in LINE_WORDS words
// of STAGE bytes. Only every LINE_STEP-th row is read by any window.
//
// The output is written in segments that are contiguous: a row of TX positions where WHOLE says
// that the tile has all channels, otherwise one position's share. A segment's vectors begin at a
// multiple of ALIGN bytes; if RAGGED, the elements before and after them are written one by one.
// A work item takes one of COLUMNS vectors, in every X_STEP-th position and Y_STEP-th row.

typedef BYTES(STAGE) word_t;
#define PER_WORD (STAGE / UNIT)
#define PIXEL (NHWC ? C : 1)
#define PLANES (NHWC ? 1 : TC)
#define WORDS (PLANES * LINES * LINE_WORDS)
#define X_PITCH (SW * PIXEL)
#define Y_PITCH (SH / LINE_STEP * LINE_PITCH)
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
  return position * X_PITCH + ky * (DH / LINE_STEP * LINE_PITCH) + along;
#else
  const uint line = SMALL_DIV(k, KW), c = SMALL_DIV(k, KH * KW);
  return position * X_PITCH + c * PLANE_PITCH + (line - c * KH) * (DH / LINE_STEP * LINE_PITCH) +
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

kernel void tile(ARGUMENTS) {
  local ulong storage[PIECES(PLANES * PLANE_PITCH * UNIT, 8)];
  const uint id = get_local_id(0), size = get_local_size(0);

  index_t group = get_group_id(0);
  const index_t c0 = group % PIECES(C, TC) * TC;
  group /= PIECES(C, TC);
  const index_t x0 = group % PIECES(OW, TX) * TX;
  group /= PIECES(OW, TX);
  const index_t y0 = group % PIECES(OH, TY) * TY;
  const index_t n = group / PIECES(OH, TY);
  const uint channels = CLIPPED(C, TC, c0), width = CLIPPED(OW, TX, x0), rows = CLIPPED(OH, TY, y0);

  const index_t left = (x0 * SW - PL) * PIXEL;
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
      const index_t y = y0 * SH + line * LINE_STEP - PT, x = left - skew + word * PER_WORD;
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
  barrier(CLK_LOCAL_MEM_FENCE);

  local const unit_t* patch = (local const unit_t*)storage + skew;
  const index_t corner = n * OUT_N + (y0 * OW + x0) * OUT_ROW + c0 * (KH * KW);
  global unit_t* target = (global unit_t*)(out + out_start) + corner;
  const uint phase = (uint)(out_start / UNIT) + (uint)corner;
  const uint taps = channels * (KH * KW);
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
}
