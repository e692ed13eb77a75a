#ifndef SUMS
#define SUMS 1
#endif

int total(const int* x, int n) {
  int sums[SUMS] = {0};
  for (int i = 0; i < n; ++i) sums[i % SUMS] += x[i];
  for (int i = 1; i < SUMS; ++i) sums[0] += sums[i];
  return sums[0];
}
