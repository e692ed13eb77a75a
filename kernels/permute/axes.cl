// The loop nest of a permutation, in units. Axis n has extent En and strides In and On; axis 0 is
// the run, and axis 8 is the outermost. A reversed axis has a negative stride, which the unsigned
// sum wraps back into range.
//   ORIGIN     where the first unit lies in the input
//   OUT_DENSE  1 if the output has no gaps

#define AXIS(n, side)                                   \
  offset += i % (index_t)E##n * (index_t)(side##n); \
  i /= (index_t)E##n;
#define INNER_AXES(side) \
  AXIS(0, side) AXIS(1, side) AXIS(2, side) AXIS(3, side) AXIS(4, side) AXIS(5, side) \
  AXIS(6, side) AXIS(7, side)

static inline index_t in_offset(index_t i) {
  index_t offset = ORIGIN;
  INNER_AXES(I)
  return offset + i * (index_t)(I8);
}

static inline index_t out_offset(index_t i) {
#if OUT_DENSE
  return i;
#else
  index_t offset = 0;
  INNER_AXES(O)
  return offset + i * (index_t)(O8);
#endif
}

static inline unit_t fetch(global const unit_t* source, index_t i) { return source[in_offset(i)]; }
