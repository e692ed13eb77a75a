// A 3 x 3 binomial blur, and then a change of brightness and contrast.
typedef struct {
  float gain;
  float4 bias;
} Tone;

// Reads all nine pixels.
kernel void blur(read_only image2d_t in, write_only image2d_t out, sampler_t sampler, Tone tone) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  if (any(at >= get_image_dim(out))) return;
  float4 sum = 0;
  for (int y = -1; y <= 1; ++y) {
    for (int x = -1; x <= 1; ++x) {
      const float weight = (2 - abs(x)) * (2 - abs(y)) / 16.0f;
      sum += weight * read_imagef(in, sampler, at + (int2)(x, y));
    }
  }
  write_imagef(out, at, tone.gain * sum + tone.bias);
}

#ifdef ROWS
float4 blur_row(read_only image2d_t in, sampler_t sampler, int x, int y) {
  return 0.25f * read_imagef(in, sampler, (int2)(x - 1, y)) +
         0.5f * read_imagef(in, sampler, (int2)(x, y)) +
         0.25f * read_imagef(in, sampler, (int2)(x + 1, y));
}

// A work item walks down ROWS rows, and keeps the two that the next pixel shares.
kernel void blur_column(read_only image2d_t in, write_only image2d_t out, sampler_t sampler, Tone tone) {
  const int x = get_global_id(0), top = get_global_id(1) * ROWS;
  if (x >= get_image_width(out)) return;
  float4 above = blur_row(in, sampler, x, top - 1), here = blur_row(in, sampler, x, top);
#ifdef UNROLL
#pragma unroll
#endif
  for (int i = 0; i < ROWS; ++i) {
    const float4 below = blur_row(in, sampler, x, top + i + 1);
    const float4 sum = 0.25f * (above + below) + 0.5f * here;
    if (top + i < get_image_height(out)) write_imagef(out, (int2)(x, top + i), tone.gain * sum + tone.bias);
    above = here;
    here = below;
  }
}
#endif
