// Work that needs no memory and that no compiler can skip. Its time grows with the global size,
// since some drivers end a long loop early.
kernel void clock_probe(global uint* out) {
  uint x = (uint)get_global_id(0);
  for (int i = 0; i < 256; ++i) x = (x ^ x >> 15) * 0x2c1b3c6dU + 1;
  if (x == 0) *out = 1;
}
