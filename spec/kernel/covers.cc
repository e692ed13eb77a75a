#include "spec/kernel/covers.h"

#include <algorithm>
#include <set>

#include "spec/kernel/fields.h"
#include "spec/kernel/kernel_description.h"

namespace lwstune::internal::inline spec {
namespace {

// Each is checked at awkward sizes of its own.
constexpr size_t kMaxListedCombinations = 256;

Covers::Axis range_axis(const std::string& name, const Json& ends) {
  if (!ends.is_array() || ends.size() != 2)
    reject("a range is [least, most], with both ends included");
  const int64_t least = parse_sizes({{name, ends[0]}}).at(name);
  const int64_t most = parse_sizes({{name, ends[1]}}).at(name);
  if (least > most) reject("the range from {} to {} is empty", least, most);
  if (least < 0) reject("a range cannot begin below 0");
  return {name, least, most, true};
}

}  // namespace

Covers::Covers(const Json& ranges, std::span<const Params> listed) {
  if (!ranges.is_object() || ranges.empty())
    reject(R"(it must give sizes their ranges, as in {{"N": [16, 4096]}})");
  std::map<std::string, Axis> axes;
  for (const auto& one : ranges.items()) {
    axes[one.key()] = in_context(fmt::format("'{}'", one.key()),
                                 [&] { return range_axis(one.key(), one.value()); });
  }
  for (const Params& sizes : listed) {
    for (const auto& [name, size] : sizes) {
      Axis& axis = axes.try_emplace(name, Axis{name, size, size}).first->second;
      if (!axis.is_range) axis = {name, std::min(axis.least, size), std::max(axis.most, size)};
    }
  }
  if (axes.size() > kMaxCoveredSizes)
    reject("the case has more than the limit of {} sizes", kMaxCoveredSizes);
  for (const auto& [name, axis] : axes) axes_.push_back(axis);

  std::set<SizeValues> combinations;
  for (size_t i = 0; i < std::max<size_t>(1, listed.size()); ++i) {
    SizeValues values;
    for (const Axis& axis : axes_) {
      if (!axis.is_range && !listed[i].contains(axis.name))
        reject("'{}' has no range, so each of 'sizes' must have it", axis.name);
      values.push_back(axis.is_range ? axis.least : listed[i].at(axis.name));
    }
    combinations.insert(std::move(values));
  }
  if (combinations.size() > kMaxListedCombinations)
    reject("the sizes without a range have more than the limit of {} combinations",
           kMaxListedCombinations);
  listed_.assign(combinations.begin(), combinations.end());
}

Covers Covers::from_json(const Json& value) {
  return {value.at("ranges"), value.at("listed").get<std::vector<Params>>()};
}

Json Covers::to_json() const {
  Json value{{"ranges", Json::object()}, {"listed", Json::array()}};
  for (const Axis& axis : axes_) {
    if (axis.is_range) value["ranges"][axis.name] = {axis.least, axis.most};
  }
  for (const SizeValues& one : listed_) {
    Params sizes = named(one);
    std::erase_if(sizes, [&](const auto& size) { return value["ranges"].contains(size.first); });
    if (!sizes.empty()) value["listed"].push_back(sizes);
  }
  return value;
}

bool Covers::contains(std::span<const int64_t> sizes) const {
  for (size_t i = 0; i < axes_.size(); ++i) {
    if (sizes[i] < axes_[i].least || sizes[i] > axes_[i].most) return false;
  }
  if (listed_.size() == 1) return true;
  return std::ranges::any_of(listed_, [&](const SizeValues& one) {
    for (size_t i = 0; i < axes_.size(); ++i) {
      if (!axes_[i].is_range && sizes[i] != one[i]) return false;
    }
    return true;
  });
}

bool Covers::includes(const Covers& other) const {
  return std::ranges::equal(axes_, other.axes_,
                            [](const Axis& own, const Axis& theirs) {
                              return own.name == theirs.name && own.most >= theirs.most &&
                                     (own.is_range || !theirs.is_range);
                            }) &&
         std::ranges::all_of(other.listed_,
                             [this](const SizeValues& sizes) { return contains(sizes); });
}

Params Covers::named(std::span<const int64_t> sizes) const {
  Params params;
  for (size_t i = 0; i < axes_.size(); ++i) params[axes_[i].name] = sizes[i];
  return params;
}

std::optional<SizeValues> Covers::values_of(const Params& sizes) const {
  SizeValues values;
  for (const Axis& axis : axes_) {
    if (!sizes.contains(axis.name)) return std::nullopt;
    values.push_back(sizes.at(axis.name));
  }
  return values.size() == sizes.size() ? std::optional(values) : std::nullopt;
}

std::string sizes_text(const Params& sizes) {
  return std::string(trimmed(to_string(LaunchConfig{"", sizes})));
}

}  // namespace lwstune::internal::inline spec
