typedef struct {
  float gain;
  int offset;
} Settings;

kernel void sample(read_only image2d_t image, sampler_t sampler, Settings settings,
                   global float* y, global float* unused) {
  for (int row = get_global_id(1) * ROWS, end = row + ROWS; row < end; ++row) {
    const int2 at = (int2)(get_global_id(0), row);
    y[row * W + at.x] = read_imagef(image, sampler, at).x * settings.gain + settings.offset;
  }
}
