#include "tuner/findings/factors.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <unordered_map>

#include "base/text.h"
#include "formats/landscape/landscape.h"

namespace lwstune::internal::inline tuner {
namespace {

constexpr std::array<std::string_view, 3> kAxes{"lws_x", "lws_y", "lws_z"};

bool is_axis(std::string_view name) { return std::ranges::count(kAxes, name) > 0; }

// From `text_in`, which gives a row's value, or nothing where the row lacks the factor.
Factor make_factor(std::string name, size_t rows, const auto& text_in) {
  using Key = std::pair<double, std::string>;
  std::map<Key, int> places;
  std::vector<const int*> place_of_row(rows);
  for (size_t row = 0; row < rows; ++row) {
    if (const std::optional<std::string> text = text_in(row))
      place_of_row[row] = &places[{number_in(*text).value_or(-INFINITY), *text}];
  }
  Factor factor{std::move(name)};
  for (auto& [key, place] : places) {
    place = static_cast<int>(factor.values.size());
    factor.values.push_back(key.second);
  }
  for (const int* place : place_of_row)
    factor.of_row.push_back(place == nullptr ? Factor::kLacking : *place);
  return factor;
}

// A file has 0 for a parameter that a variant lacks, which a flag reads as false. So a variant has
// those that ever have another value.
std::map<std::string, std::set<std::string>> variants_by_param(const Landscape& landscape) {
  std::map<std::string, std::set<std::string>> variants;
  for (const LaunchConfig& config : landscape.candidates) {
    for (const auto& [name, value] : config.params) {
      const std::string text = landscape.text_of(name, value);
      if (text != "0" && text != "false") variants[name].insert(config.variant);
    }
  }
  return variants;
}

bool searches_local_size(const Landscape& landscape) {
  std::set<LaunchConfig> programs;
  return std::ranges::any_of(landscape.candidates, [&](LaunchConfig program) {
    program.lws.reset();
    std::erase_if(program.params, [](const auto& param) { return is_axis(param.first); });
    return !programs.insert(std::move(program)).second;
  });
}

// Whether it is in the columns or in `lws`. Empty where a file does not have that axis.
std::optional<int64_t> local_size_in(const LaunchConfig& config, size_t axis) {
  if (config.lws) return (*config.lws)[axis];
  const auto found = config.params.find(std::string(kAxes[axis]));
  return found == config.params.end() ? std::nullopt : std::optional(found->second);
}

// The driver's own choice is a value of x alone.
Factor axis_factor(const Landscape& landscape, size_t axis) {
  const std::string name(kAxes[axis]);
  return make_factor(name, landscape.candidates.size(), [&](size_t row) {
    const LaunchConfig& config = landscape.candidates[row];
    const std::optional<int64_t> size = local_size_in(config, axis);
    const std::string text = !size        ? "0"
                             : config.lws ? std::to_string(*size)
                                          : landscape.text_of(name, *size);
    if (text != "0") return std::optional(text);
    return axis == 0 ? std::optional<std::string>("auto") : std::nullopt;
  });
}

// The logarithms of the times of a factor's rows, in groups.
class GroupedTimes {
 public:
  GroupedTimes(const Factor& factor, const Landscape& landscape, const auto& group_of_row) {
    for (size_t row = 0; row < factor.of_row.size(); ++row) {
      const std::optional<double>& ms = landscape.times_ms[row];
      if (!ms || factor.of_row[row] == Factor::kLacking) continue;
      all_.add(std::log(*ms));
      groups_[group_of_row(row)].add(std::log(*ms));
    }
    for (const auto& [key, group] : groups_) within_ += group.deviance();
  }

  double degrees_within() const { return all_.count - static_cast<double>(groups_.size()); }
  double variance_within() const { return within_ / std::max(1.0, degrees_within()); }

  // Of the groups' true means, as an analysis of variance with random effects estimates it.
  double variance_between() const {
    if (groups_.size() < 2) return 0;
    const auto degrees = static_cast<double>(groups_.size() - 1);
    const double mean_square = (all_.deviance() - within_) / degrees;
    return (mean_square - variance_within()) * (degrees + 1) / all_.count;
  }

 private:
  struct Sums {
    double count = 0;
    double sum = 0;
    double squares = 0;

    void add(double x) { *this = {count + 1, sum + x, squares + x * x}; }
    double deviance() const { return squares - sum * sum / count; }
  };

  Sums all_;
  std::unordered_map<uint64_t, Sums> groups_;
  double within_ = 0;
};

// Candidates that differ in one factor alone show its effect, even where that depends on the other
// factors. But a search may have few such pairs, or none with a value that it soon gave up. So the
// effect is at least that of the values' mean times.
void estimate_effects(std::vector<Factor>& factors, const Landscape& landscape) {
  constexpr double kLeastPairs = 3;
  // Each value has a random code, and each row the sum of its values' codes.
  std::mt19937_64 random(0);
  std::vector<std::vector<uint64_t>> codes;
  std::vector<uint64_t> sums(landscape.candidates.size());
  for (const Factor& factor : factors) {
    std::vector<uint64_t>& own = codes.emplace_back(factor.values.size());
    std::ranges::generate(own, std::ref(random));
    for (size_t row = 0; row < sums.size(); ++row)
      sums[row] += factor.of_row[row] == Factor::kLacking ? 0 : own[factor.of_row[row]];
  }
  for (size_t i = 0; i < factors.size(); ++i) {
    Factor& factor = factors[i];
    const auto own_code = [&](size_t row) { return codes[i][factor.of_row[row]]; };
    const GroupedTimes by_value(factor, landscape, own_code);
    const GroupedTimes by_others(factor, landscape,
                                 [&](size_t row) { return sums[row] - own_code(row); });
    const double paired =
        by_others.degrees_within() >= kLeastPairs ? by_others.variance_within() : 0;
    factor.effect = std::exp(std::sqrt(2 * std::max({0.0, paired, by_value.variance_between()})));
  }
}

}  // namespace

std::vector<Factor> factors_of(const Landscape& landscape) {
  const std::vector<LaunchConfig>& rows = landscape.candidates;
  std::vector<Factor> factors{make_factor(
      "variant", rows.size(), [&](size_t row) { return std::optional(rows[row].variant); })};
  for (const auto& param : variants_by_param(landscape)) {
    const std::string& name = param.first;
    if (is_axis(name)) continue;
    factors.push_back(make_factor(name, rows.size(), [&](size_t row) -> std::optional<std::string> {
      const auto value = rows[row].params.find(name);
      if (value == rows[row].params.end() || !param.second.contains(rows[row].variant)) return {};
      return landscape.text_of(name, value->second);
    }));
  }
  const bool has_local_sizes = std::ranges::any_of(rows, [](const LaunchConfig& config) {
    return local_size_in(config, 0) || local_size_in(config, 1) || local_size_in(config, 2);
  });
  if (has_local_sizes && searches_local_size(landscape)) {
    for (size_t axis = 0; axis < kAxes.size(); ++axis)
      factors.push_back(axis_factor(landscape, axis));
  }
  std::erase_if(factors, [](const Factor& factor) { return factor.values.size() < 2; });
  estimate_effects(factors, landscape);
  std::ranges::stable_sort(factors, std::greater(), &Factor::effect);
  return factors;
}

RowLabels::RowLabels(const Landscape& landscape)
    : landscape_(landscape), variants_by_param_(variants_by_param(landscape)) {}

std::string RowLabels::operator()(size_t row) const {
  const LaunchConfig& config = landscape_.candidates[row];
  LocalSize size{};
  bool has_size = true;
  for (size_t axis = 0; axis < kAxes.size(); ++axis) {
    const int64_t along = local_size_in(config, axis).value_or(-1);
    has_size = has_size && along >= 0 && !landscape_.labels.contains(std::string(kAxes[axis]));
    size[axis] = along;
  }
  LaunchConfig named{config.variant};
  if (has_size && size[0] > 0) named.lws = size;
  for (const auto& [name, variants] : variants_by_param_) {
    const auto value = config.params.find(name);
    if (value != config.params.end() && variants.contains(config.variant) &&
        !(has_size && is_axis(name))) {
      named.variant += fmt::format(" {}={}", name, landscape_.text_of(name, value->second));
    }
  }
  return std::string(trimmed(to_string(named)));
}

}  // namespace lwstune::internal::inline tuner
