#include "tuner/search/forest.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace lwstune::internal::inline tuner {
namespace {

// Few cuts are tried in pairs of sizes, or chance would favour them over single ones. Products
// matter more often than ratios: a tile's area, a work-group's share of the memory.
constexpr size_t kSizesForAPair = 2;
constexpr double kShareOfRatios = 0.25;

double uniform(std::mt19937_64& random) { return static_cast<double>(random() >> 11) * 0x1p-53; }

}  // namespace

Forest::Forest(std::vector<Example> examples, int trees, std::mt19937_64& random) {
  if (examples.empty()) return;
  trees_ = trees;
  nodes_.resize(trees_);
  std::vector<uint16_t> columns(examples.front().features->size());
  std::iota(columns.begin(), columns.end(), 0);
  for (size_t tree = 0; tree < trees_; ++tree) grow(tree, examples, columns, random);
}

// Puts the cut at a random place, and returns how much it explains; -1 if the examples do not
// differ.
double Forest::try_cut(Node& cut, std::span<const Example> examples, std::mt19937_64& random) {
  // Closer than this, two positions differ only by rounding.
  constexpr float kLeastRange = 1e-5;
  float least = INFINITY;
  float most = -INFINITY;
  for (const Example& one : examples) {
    least = std::min(least, cut.position(*one.features));
    most = std::max(most, cut.position(*one.features));
  }
  if (most - least < kLeastRange) return -1;
  cut.value = least + static_cast<float>(uniform(random)) * (most - least);
  if (cut.value >= most) cut.value = least;
  double all = 0;
  double left = 0;
  double on_left = 0;
  for (const Example& one : examples) {
    const double goes_left = cut.position(*one.features) <= cut.value ? 1 : 0;
    all += one.value;
    left += goes_left * one.value;
    on_left += goes_left;
  }
  const double on_right = static_cast<double>(examples.size()) - on_left;
  const double gap = left / on_left - (all - left) / on_right;
  // The luck lets a cut that is nearly as good win at times, so that the trees differ.
  return (gap * gap * on_left * on_right + 1e-12) * (1 + uniform(random));
}

void Forest::grow(size_t node, std::span<Example> examples, std::vector<uint16_t> columns,
                  std::mt19937_64& random) {
  Node best;
  double best_quality = -1;
  const auto consider = [&](Node cut) {
    const double quality = try_cut(cut, examples, random);
    if (quality > best_quality) {
      best = cut;
      best_quality = quality;
    }
    return quality >= 0;
  };
  if (examples.size() > 1) {
    // A column that is constant here is so further down too.
    std::erase_if(columns, [&](uint16_t column) { return !consider({column}); });
    const size_t sizes =
        std::ranges::lower_bound(columns, magnitudes_in(*examples[0].features)) - columns.begin();
    for (size_t pair = 0; sizes > 1 && pair * kSizesForAPair < sizes; ++pair) {
      const size_t first = random() % sizes;
      const size_t second = (first + 1 + random() % (sizes - 1)) % sizes;
      consider({columns[first], columns[second], uniform(random) >= kShareOfRatios ? 1.0F : -1.0F});
    }
  }
  if (best_quality < 0) {
    double sum = 0;
    for (const Example& one : examples) sum += one.value;
    nodes_[node].value = static_cast<float>(sum / static_cast<double>(examples.size()));
    return;
  }
  const auto middle = std::partition(examples.begin(), examples.end(), [&](const Example& one) {
    return best.position(*one.features) <= best.value;
  });
  best.left = nodes_.size();
  nodes_[node] = best;
  nodes_.resize(nodes_.size() + 2);
  grow(best.left, {examples.begin(), middle}, columns, random);
  grow(best.left + 1, {middle, examples.end()}, std::move(columns), random);
}

Forest::Prediction Forest::predict(const Features& features) const {
  if (trees_ == 0) return {};
  // Several trees go down in step, so that one's loads overlap with another's.
  constexpr size_t kLanes = 8;
  double sum = 0;
  double squares = 0;
  for (size_t first = 0; first < trees_; first += kLanes) {
    const size_t lanes = std::min(kLanes, trees_ - first);
    std::array<uint32_t, kLanes> at{};
    std::iota(at.begin(), at.end(), first);
    for (uint32_t moved = 1; moved != 0;) {
      moved = 0;
      for (size_t lane = 0; lane < lanes; ++lane) {
        const Node& node = nodes_[at[lane]];
        const uint32_t child = node.left + (node.position(features) > node.value ? 1 : 0);
        at[lane] = node.left != 0 ? child : at[lane];
        moved |= node.left;
      }
    }
    for (size_t lane = 0; lane < lanes; ++lane) {
      const double value = nodes_[at[lane]].value;
      sum += value;
      squares += value * value;
    }
  }
  const double mean = sum / static_cast<double>(trees_);
  return {mean, std::max(0.0, squares / static_cast<double>(trees_) - mean * mean)};
}

double expected_excess(double mean, double deviation, double level) {
  if (deviation == 0) return std::max(0.0, mean - level);
  const double z = (mean - level) / deviation;
  const double density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return std::max(0.0, deviation * (z * std::erfc(-z / std::numbers::sqrt2) / 2 + density));
}

}  // namespace lwstune::internal::inline tuner
