#include "workloads/listed_space.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

namespace lwstune::internal::inline workloads {

ListedSpace::ListedSpace(std::span<const LaunchConfig> candidates) {
  std::set<std::string> names;
  std::vector<const LaunchConfig*> firsts;
  for (const LaunchConfig& config : candidates) {
    if (std::ranges::count(variants_, config.variant) == 0) {
      variants_.push_back(config.variant);
      firsts.push_back(&config);
    }
    for (const auto& [name, value] : config.params) names.insert(name);
    for (const auto& [name, value] : config.values) {
      names.insert(name);
      // Apart from any whole number that the same parameter may have.
      std::map<int64_t, ParamValue>& known = choices_[{config.variant, name}];
      if (std::ranges::none_of(known, [&value = value](auto& one) { return one.second == value; }))
        known.emplace(-1000 - std::ssize(known), value);
    }
  }
  params_.assign(names.begin(), names.end());
  for (const LaunchConfig* config : firsts)
    best_guesses_.push_back(point_of(*config).value_or(Point{}));
  for (const LaunchConfig& config : candidates)
    sorted_.push_back(point_of(config).value_or(Point{}));
  std::ranges::sort(sorted_);
  sorted_.erase(std::unique(sorted_.begin(), sorted_.end()), sorted_.end());
}

ListedSpace::ListedSpace(const Json& value) {
  value.at(0).get_to(variants_);
  value.at(1).get_to(params_);
  value.at(2).get_to(best_guesses_);
  value.at(3).get_to(sorted_);
}

Json ListedSpace::to_json() const {
  return Json::array({variants_, params_, best_guesses_, sorted_});
}

bool ListedSpace::contains(const Point& point) const {
  return std::ranges::binary_search(sorted_, point);
}

std::optional<Point> ListedSpace::random(std::mt19937_64& random) const {
  if (sorted_.empty()) return std::nullopt;
  return sorted_[random() % sorted_.size()];
}

std::vector<Point> ListedSpace::neighbours(const Point& point) const {
  const auto program = program_of(point);
  std::vector<Point> found;
  for (const Point& other : sorted_) {
    const auto [mine, theirs] = std::mismatch(program.begin(), program.end(), other.begin());
    if (mine == program.end()) {
      if (other != point) found.push_back(other);
    } else if (std::equal(mine + 1, program.end(), theirs + 1)) {
      // A program's candidates lie together.
      if (found.empty() || !std::ranges::equal(program_of(found.back()), program_of(other))) {
        found.push_back(other);
      } else if (local_size_distance(other, point) < local_size_distance(found.back(), point)) {
        found.back() = other;
      }
    }
  }
  return found;
}

std::optional<Point> ListedSpace::nearest_with_setting(const Point& point) const {
  const auto is_before = [](const Point& a, const Point& b) {
    return std::ranges::lexicographical_compare(program_of(a), program_of(b));
  };
  const auto same = std::ranges::equal_range(sorted_, point, is_before);
  if (same.empty()) return std::nullopt;
  return *std::ranges::min_element(
      same, {}, [&](const Point& other) { return local_size_distance(other, point); });
}

void ListedSpace::for_each(const std::function<bool(const Point&)>& visit) const {
  std::ignore = std::ranges::all_of(sorted_, visit);
}

}  // namespace lwstune::internal::inline workloads
