#include "workloads/kernel/variants_space.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "spec/kernel/kernel_space.h"
#include "workloads/listed_space.h"

namespace lwstune::internal::inline workloads {

VariantsSpace::VariantsSpace(const KernelDescription& description, std::vector<SpacePtr> parts)
    : device_(description.device), parts_(std::move(parts)) {
  for (const SpacePtr& part : parts_) {
    variants_.push_back(part->config_of(part->best_guesses().front()).variant);
    const KernelVariant& variant = *description.find_variant(variants_.back());
    contexts_.push_back(variant.context);
    for (const Parameter& one : variant.params) {
      if (!one.choices.empty()) choices_[{variant.name, one.name}] = one.choices;
    }
    std::vector<size_t>& places = places_.emplace_back();
    for (const std::string& name : part->params()) {
      if (std::ranges::count(params_, name) == 0) params_.push_back(name);
      places.push_back(1 + std::ranges::find(params_, name) - params_.begin());
    }
  }
}

Json VariantsSpace::to_json() const {
  Json parts = Json::array();
  for (const SpacePtr& part : parts_) parts.push_back(part->to_json());
  return {{"variants", variants_},
          {"parts", parts},
          {"device", {device_.compute_units, device_.max_group_size, device_.local_bytes}}};
}

DeviceLimits VariantsSpace::device_in(const Json& value) {
  const Json& device = value.at("device");
  return {
      .compute_units = device.at(0), .max_group_size = device.at(1), .local_bytes = device.at(2)};
}

SpacePtr VariantsSpace::from_json(const KernelDescription& description, const Json& value) {
  std::vector<SpacePtr> parts;
  for (const Json& part : value.at("parts")) {
    const KernelVariant* variant = description.find_variant(value.at("variants").at(parts.size()));
    parts.push_back(part.is_array() ? std::make_shared<ListedSpace>(part)
                                    : KernelSpace::from_json(*variant, part));
  }
  return std::make_shared<VariantsSpace>(description, std::move(parts));
}

Point VariantsSpace::joined(size_t part, const Point& point) const {
  Point whole(params_.size() + 4, kNoValue);
  whole[0] = static_cast<int64_t>(part);
  for (size_t i = 0; i < places_[part].size(); ++i) whole[places_[part][i]] = point[1 + i];
  std::ranges::copy(local_size_of(point), whole.end() - 3);
  return whole;
}

Point VariantsSpace::in_part(const Point& point) const {
  Point own{0};
  for (const size_t place : places_[point[0]]) own.push_back(point[place]);
  own.insert(own.end(), point.end() - 3, point.end());
  return own;
}

Space::Size VariantsSpace::size() const {
  Size total;
  for (size_t i = 0; i < parts_.size(); ++i) {
    const Size size = in_path(contexts_[i], [&] { return parts_[i]->size(); });
    total.candidates += size.candidates;
    total.is_exact = total.is_exact && size.is_exact;
  }
  return total;
}

bool VariantsSpace::contains(const Point& point) const {
  const Point own = in_part(point);
  return joined(point[0], own) == point && parts_[point[0]]->contains(own);
}

std::vector<Point> VariantsSpace::best_guesses() const {
  std::vector<Point> guesses;
  guesses.reserve(parts_.size());
  for (size_t i = 0; i < parts_.size(); ++i)
    guesses.push_back(joined(i, parts_[i]->best_guesses().front()));
  return guesses;
}

std::optional<Point> VariantsSpace::random(std::mt19937_64& random) const {
  size_t part = 0;
  if (parts_.size() > 1) {
    // By their sizes alone, a variant with few parameters would never be drawn.
    std::vector<double> weights;
    weights.reserve(parts_.size());
    for (const SpacePtr& one : parts_) weights.push_back(std::sqrt(one->size().candidates));
    part = std::discrete_distribution<size_t>(weights.begin(), weights.end())(random);
  }
  const std::optional<Point> point = parts_[part]->random(random);
  return point ? std::optional(joined(part, *point)) : std::nullopt;
}

std::vector<Point> VariantsSpace::neighbours(const Point& point) const {
  std::vector<Point> found = parts_[point[0]]->neighbours(in_part(point));
  for (Point& other : found) other = joined(point[0], other);
  return found;
}

std::optional<Point> VariantsSpace::nearest_with_setting(const Point& point) const {
  if (joined(point[0], in_part(point)) != point) return std::nullopt;
  const std::optional<Point> found = parts_[point[0]]->nearest_with_setting(in_part(point));
  return found ? std::optional(joined(point[0], *found)) : std::nullopt;
}

void VariantsSpace::for_each(const std::function<bool(const Point&)>& visit) const {
  bool goes_on = true;
  for (size_t i = 0; i < parts_.size() && goes_on; ++i)
    parts_[i]->for_each([&](const Point& point) { return goes_on = visit(joined(i, point)); });
}

}  // namespace lwstune::internal::inline workloads
