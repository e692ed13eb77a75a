#include "analysis/history/fits.h"

#include <algorithm>

namespace lwstune::internal::inline analysis {

SeriesFits::SeriesFits(const std::vector<double>& values)
    : origin_(values.front()), sums_(values.size() + 1), moments_(values.size() + 1) {
  for (size_t i = 0; i < values.size(); ++i) {
    sums_[i + 1] = sums_[i] + (values[i] - origin_);
    moments_[i + 1] = moments_[i] + static_cast<double>(i) * (values[i] - origin_);
  }
}

double SeriesFits::mean(size_t begin, size_t end) const {
  return origin_ + (sums_[end] - sums_[begin]) / static_cast<double>(end - begin);
}

double SeriesFits::level_cost(size_t begin, size_t end) const {
  const double sum = sums_[end] - sums_[begin];
  return -sum * sum / static_cast<double>(end - begin);
}

RampFit SeriesFits::ramp(size_t begin, size_t end, size_t last, size_t first) const {
  // A regression on x, which is 0 up to `last`, rises evenly, and is 1 from `first` on.
  const auto count = static_cast<double>(end - begin);
  const auto width = static_cast<double>(first - last);
  const auto on_top = static_cast<double>(end - first);
  const double sum_x = (width - 1) / 2 + on_top;
  const double sum_xx = (width - 1) * (2 * width - 1) / (6 * width) + on_top;
  const double on_line =
      moments_[first] - moments_[last] - static_cast<double>(last) * (sums_[first] - sums_[last]);
  const double sum_xy = on_line / width + sums_[end] - sums_[first];
  const double covariance = sum_xy - sum_x * (sums_[end] - sums_[begin]) / count;
  const double rise = covariance / (sum_xx - sum_x * sum_x / count);
  const double before = mean(begin, end) - rise * sum_x / count;
  return {{last, first, before, before + rise}, rise * covariance};
}

RampFit SeriesFits::best_ramp(size_t begin, size_t end) const {
  // A coarse grid, and then a pattern search around the best.
  constexpr size_t kGridPoints = 16;
  RampFit best = ramp(begin, end, begin, end - 1);
  const auto improves = [&](size_t last, size_t first) {
    if (last < begin || last >= first || first >= end) return false;
    const RampFit tried = ramp(begin, end, last, first);
    if (tried.gain <= best.gain) return false;
    best = tried;
    return true;
  };
  size_t stride = std::max<size_t>(1, (end - begin) / kGridPoints);
  for (size_t last = begin; last < end; last += stride) {
    for (size_t first = last + stride; first < end; first += stride) improves(last, first);
  }
  while (stride > 0) {
    const size_t last = best.change.last;
    const size_t first = best.change.first;
    bool moved = false;
    // An index that wraps below 0 is out of range.
    for (const size_t new_last : {last - stride, last, last + stride}) {
      for (const size_t new_first : {first - stride, first, first + stride})
        moved = improves(new_last, new_first) || moved;
    }
    if (!moved) stride /= 2;
  }
  return best;
}

}  // namespace lwstune::internal::inline analysis
