#include "tuner/search/features.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

namespace lwstune::internal {
namespace {

using Values = std::vector<int64_t>;

// Leaves out a column that tells nothing new.
void add_column(const Values& values, std::vector<Features::Column>& columns) {
  Values distinct = values;
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  if (distinct.size() < 2) return;
  const size_t coarsen = distinct.size() / UINT16_MAX + 1;
  Features::Column column;
  for (const int64_t value : values) {
    column.push_back((std::ranges::lower_bound(distinct, value) - distinct.begin()) / coarsen);
  }
  if (std::ranges::find(columns, column) == columns.end()) columns.push_back(std::move(column));
}

template <class Get>
Values values_of(std::span<const LaunchConfig> candidates, Get get) {
  Values values;
  for (const LaunchConfig& config : candidates) values.push_back(static_cast<int64_t>(get(config)));
  return values;
}

}  // namespace

Features::Features(std::span<const LaunchConfig> candidates) : size(candidates.size()) {
  std::map<std::string, size_t> variants;
  std::set<std::string> names;
  for (const LaunchConfig& config : candidates) {
    variants.emplace(config.variant, variants.size());
    for (const auto& [name, value] : config.params) names.insert(name);
  }
  std::vector<Values> sizes;
  sizes.reserve(names.size() + 4);
  for (const std::string& name : names) {
    sizes.push_back(values_of(candidates, [&](const LaunchConfig& config) {
      const auto found = config.params.find(name);
      return found == config.params.end() ? 0 : found->second;
    }));
  }
  const auto lws = [](const LaunchConfig& config) { return config.lws.value_or(LocalSize{}); };
  for (size_t axis = 0; axis < 3; ++axis) {
    sizes.push_back(values_of(candidates, [&](const auto& config) { return lws(config)[axis]; }));
  }
  add_column(values_of(candidates, [&](const auto& config) { return variants[config.variant]; }),
             columns);
  for (const Values& values : sizes) add_column(values, columns);
  choices = columns.size();

  // Hardware cares how large a group is in all, and whether a size is a power of two.
  sizes.push_back(values_of(candidates, [&](const LaunchConfig& config) {
    return lws(config)[0] * lws(config)[1] * lws(config)[2];
  }));
  add_column(sizes.back(), columns);
  for (Values& values : sizes) {
    if (std::ranges::all_of(values, [](int64_t value) { return value <= 2; })) continue;
    for (int64_t& value : values) value = std::popcount(static_cast<uint64_t>(value)) <= 1 ? 1 : 0;
    add_column(values, columns);
  }
}

int Features::differences(size_t a, size_t b) const {
  int count = 0;
  for (size_t i = 0; i < choices; ++i) count += columns[i][a] != columns[i][b] ? 1 : 0;
  return count;
}

}  // namespace lwstune::internal
