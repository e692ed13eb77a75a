#include "spec/kernel/space.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "spec/values/param_values.h"

namespace lwstune::internal::inline spec {

int64_t group_size_of(const Point& point) {
  const auto size = local_size_of(point);
  return size[0] * size[1] * size[2];
}

double local_size_distance(const Point& a, const Point& b) {
  double distance = 0;
  for (size_t i = 0; i < 3; ++i) {
    const auto [least, most] = std::minmax(local_size_of(a)[i], local_size_of(b)[i]);
    if (least == most) continue;
    distance += least == 0 ? 1 : std::log2(static_cast<double>(most) / static_cast<double>(least));
  }
  return distance;
}

LaunchConfig Space::config_of(const Point& point) const {
  LaunchConfig config{variants_[point[0]]};
  for (size_t i = 0; i < params_.size(); ++i) {
    const int64_t number = point[1 + i];
    if (number == kNoValue) continue;
    const auto choices =
        choices_.empty() ? choices_.end() : choices_.find({config.variant, params_[i]});
    const bool is_choice = choices != choices_.end() && choices->second.contains(number);
    set_param(config, params_[i], is_choice ? choices->second.at(number) : number);
  }
  if (group_size_of(point) > 0)
    std::ranges::copy(local_size_of(point), config.lws.emplace().begin());
  return config;
}

std::optional<Point> Space::point_of(const LaunchConfig& config) const {
  Point point{std::ranges::find(variants_, config.variant) - variants_.begin()};
  size_t known = 0;
  for (const std::string& name : params_) {
    const std::optional<ParamValue> value = param_of(config, name);
    int64_t& number = point.emplace_back(kNoValue);
    if (!value) continue;
    if (const auto* whole = std::get_if<int64_t>(&*value)) number = *whole;
    if (const auto choices = choices_.find({config.variant, name}); choices != choices_.end()) {
      if (choices->second.contains(number)) number = kNoValue;
      for (const auto& [index, choice] : choices->second) number = choice == value ? index : number;
    }
    known += number == kNoValue ? 0 : 1;
  }
  if (point[0] == std::ssize(variants_) || known != config.params.size() + config.values.size())
    return std::nullopt;
  for (const size_t size : config.lws.value_or(LocalSize{}))
    point.push_back(static_cast<int64_t>(size));
  return point;
}

std::optional<Point> Space::point_like(const LaunchConfig& config, const Point& like) const {
  std::optional<Point> point = point_of(config);
  if (point && !like.empty()) std::ranges::copy(local_size_of(like), point->end() - 3);
  return point ? nearest_with_setting(*point) : std::nullopt;
}

std::optional<LaunchConfig> Space::candidate_like(const LaunchConfig& config) const {
  const std::optional<Point> point = point_like(config);
  return point ? std::optional(config_of(*point)) : std::nullopt;
}

bool Space::has_other_local_sizes(const Point& point) const {
  return std::ranges::any_of(neighbours(point), [&](const Point& other) {
    return std::ranges::equal(program_of(point), program_of(other));
  });
}

std::vector<Point> Space::sample(size_t count, std::mt19937_64& random) const {
  // Draws from a space that is at least this many times the count seldom repeat.
  constexpr size_t kSparseFactor = 2;
  std::vector<Point> points;
  if (size().is_exact && size().candidates <= static_cast<double>(kSparseFactor * count)) {
    for_each([&](const Point& point) {
      points.push_back(point);
      return true;
    });
    std::ranges::shuffle(points, random);
    points.resize(std::min(count, points.size()));
    return points;
  }
  std::set<Point> drawn;
  for (size_t tries = 0; points.size() < count && tries < kSparseFactor * count; ++tries) {
    std::optional<Point> point = this->random(random);
    if (point && drawn.insert(*point).second) points.push_back(*std::move(point));
  }
  return points;
}

}  // namespace lwstune::internal::inline spec
