#include "tuner/search/forest.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace lwstune::internal {
namespace {

constexpr int kTrees = 24;

struct Moments {
  double sum = 0;
  double squares = 0;
};

struct Split {
  const Features::Column* column = nullptr;
  uint16_t last_left = 0;
  double quality = -1;
};

// A tree is never stored: growing it sorts the open candidates into its leaves as well.
class TreeBuilder {
 public:
  TreeBuilder(const Features& features, std::mt19937_64& random)
      : features_(features), random_(random), moments_(features.size) {}

  void grow(std::span<Observation> seen, std::span<uint32_t> open) {
    if (open.empty()) return;
    const Split split = choose_split(seen);
    if (split.column == nullptr) {
      double mean = 0;
      for (const Observation& one : seen) mean += one.value / static_cast<double>(seen.size());
      for (const uint32_t candidate : open) {
        moments_[candidate].sum += mean;
        moments_[candidate].squares += mean * mean;
      }
      return;
    }
    const uint16_t* ranks = split.column->data();
    const auto middle = std::partition(seen.begin(), seen.end(), [&](const Observation& one) {
      return ranks[one.candidate] <= split.last_left;
    });
    // Without a branch, which would be mispredicted half of the time.
    size_t left = 0;
    for (uint32_t& candidate : open) {
      const bool goes_left = ranks[candidate] <= split.last_left;
      std::swap(candidate, open[left]);
      left += goes_left ? 1 : 0;
    }
    grow({seen.begin(), middle}, open.first(left));
    grow({middle, seen.end()}, open.subspan(left));
  }

  const Moments& moments(uint32_t candidate) const { return moments_[candidate]; }

 private:
  // The best of one random cut in each of most columns.
  Split choose_split(std::span<const Observation> seen) {
    Split best;
    if (seen.size() < 2) return best;
    for (const Features::Column& column : features_.columns) {
      uint16_t least = UINT16_MAX;
      uint16_t most = 0;
      for (const Observation& one : seen) {
        least = std::min(least, column[one.candidate]);
        most = std::max(most, column[one.candidate]);
      }
      if (least == most) continue;
      Split split{&column, static_cast<uint16_t>(least + random_() % (most - least))};
      std::array<double, 2> sum{};
      std::array<double, 2> count{};
      for (const Observation& one : seen) {
        const size_t side = column[one.candidate] <= split.last_left ? 0 : 1;
        sum[side] += one.value;
        count[side] += 1;
      }
      const double gap = sum[0] / count[0] - sum[1] / count[1];
      const double luck = 1 + static_cast<double>(random_() % 1024) / 1024;
      split.quality = (gap * gap * count[0] * count[1] + 1e-12) * luck;
      if (split.quality > best.quality) best = split;
    }
    return best;
  }

  const Features& features_;
  std::mt19937_64& random_;
  std::vector<Moments> moments_;
};

}  // namespace

std::vector<double> expected_improvement(const Features& features,
                                         std::vector<Observation> observations,
                                         std::vector<uint32_t> open, double bar,
                                         std::mt19937_64& random) {
  TreeBuilder builder(features, random);
  for (int tree = 0; tree < kTrees; ++tree) builder.grow(observations, open);

  std::vector<double> gains(features.size);
  for (const uint32_t candidate : open) {
    const double mean = builder.moments(candidate).sum / kTrees;
    const double variance = builder.moments(candidate).squares / kTrees - mean * mean;
    // Trees that agree can all be wrong.
    const double spread = std::sqrt(std::max(0.0, variance) + 0.0004);
    const double z = (mean - bar) / spread;
    const double density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    gains[candidate] = spread * (z * std::erfc(-z / std::numbers::sqrt2) / 2 + density);
  }
  return gains;
}

}  // namespace lwstune::internal
