/* Smooths a ramp with the build of fir.cc that is fastest for its sizes. Usage: filter N TAPS */
#include <stdio.h>
#include <stdlib.h>

#include "tuned_fir.h"

int main(int argc, char** argv) {
  const long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
  const long tap_count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
  fir_launch launch;
  if (!fir_choose(NULL, count, tap_count, &launch)) {
    fprintf(stderr, "there is no build for these sizes on this processor\n");
    return 1;
  }
  float* x = malloc((2 * count + 2 * tap_count) * sizeof(float));
  if (x == NULL) return 1;
  float* taps = x + count + tap_count;
  float* y = taps + tap_count;
  for (long i = 0; i < count + tap_count; ++i) x[i] = (float)i;
  for (long k = 0; k < tap_count; ++k) taps[k] = 1 / (float)tap_count;

  launch.function(x, taps, y, count, tap_count);
  printf("%s: the last y is %.1f\n", launch.options, y[count - 1]);
  free(x);
  return 0;
}
