// The sliding window, in units. A unit is an element, or in NHWC several neighbouring channels.
//   C, H, W, OH, OW   extents; KH, KW the kernel; SH, SW strides; DH, DW dilations; PT, PL padding
//   IN_N/C/H/W        the input's strides; OUT_N/ROW/COLUMN the output's
//   PAD_BYTE          every byte of the padding; ONE the bits of the bias element
#define TAPS ((index_t)C * KH * KW)
#define K (TAPS + BIAS)
#define PADDING(type) ((type)(PAD_BYTE * 0x01010101U))

static inline unit_t fetch(global const unit_t* source, index_t i) {
  const index_t k = i % K, row = i / K;
#if NHWC
  const index_t c = k % C, kx = k / C % KW, ky = k / ((index_t)C * KW);
#else
  const index_t kx = k % KW, ky = k / KW % KH, c = k / ((index_t)KH * KW);
#endif
  // A coordinate in the leading padding wraps round to a huge one.
  const index_t x = row % OW * SW + kx * DW - PL;
  const index_t y = row / OW % OH * SH + ky * DH - PT;
  const index_t n = row / ((index_t)OH * OW);
  unit_t value = PADDING(unit_t);
#if BIAS && UNIT == 8
  if (k == TAPS) value = as_uint2((ulong)ONE);
#elif BIAS
  if (k == TAPS) value = (unit_t)ONE;
#endif
  if (y < H && x < W && k < TAPS) value = source[n * IN_N + c * IN_C + y * IN_H + x * IN_W];
  return value;
}

static inline index_t out_offset(index_t i) {
#if OUT_DENSE
  return i;
#else
  const index_t row = i / K, rows = (index_t)OH * OW;
  return row / rows * OUT_N + row % rows * OUT_ROW + i % K * OUT_COLUMN;
#endif
}
