// A finite impulse response filter: y[i] is the sum of taps[k] * x[i + k].
#include <hwy/highway.h>

#include <cstddef>

namespace hn = hwy::HWY_NAMESPACE;

namespace dsp {

// Fills `y` in blocks of kVectors vectors, from `i` for as long as whole blocks fit.
template <size_t kVectors, class Tag>
size_t filter_blocks(Tag tag, const float* x, const float* taps, float* y, size_t i, size_t count,
                     size_t tap_count) {
  const size_t lanes = hn::Lanes(tag);
  for (; i + kVectors * lanes <= count; i += kVectors * lanes) {
    hn::Vec<Tag> sums[kVectors];
    for (auto& sum : sums) sum = hn::Zero(tag);
    for (size_t k = 0; k < tap_count; ++k) {
      const auto tap = hn::Set(tag, taps[k]);
      for (size_t v = 0; v < kVectors; ++v)
        sums[v] = hn::MulAdd(tap, hn::LoadU(tag, x + i + k + v * lanes), sums[v]);
    }
    for (size_t v = 0; v < kVectors; ++v) hn::StoreU(sums[v], tag, y + i + v * lanes);
  }
  return i;
}

template <size_t kLanes, size_t kVectors>
void fir(const float* x, const float* taps, float* y, size_t count, size_t tap_count) {
  const hn::CappedTag<float, kLanes> tag;
  size_t i = filter_blocks<kVectors>(tag, x, taps, y, 0, count, tap_count);
  i = filter_blocks<1>(tag, x, taps, y, i, count, tap_count);
  filter_blocks<1>(hn::CappedTag<float, 1>(), x, taps, y, i, count, tap_count);
}

void plain_fir(const float* x, const float* taps, float* y, size_t count, size_t tap_count) {
  for (size_t i = 0; i < count; ++i) {
    y[i] = 0;
    for (size_t k = 0; k < tap_count; ++k) y[i] += taps[k] * x[i + k];
  }
}

}  // namespace dsp
