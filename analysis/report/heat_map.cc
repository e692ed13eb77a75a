#include "analysis/report/heat_map.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "tuner/findings/findings.h"

namespace lwstune::internal::inline analysis {
namespace {

constexpr size_t kMostLines = 24;

// Where a row is on an axis: its value of each of the axis's factors.
using Place = std::vector<int>;

class HeatAxis {
 public:
  void add(const Factor& factor) { factors_.push_back(&factor); }
  bool empty() const { return factors_.empty(); }

  Place place_of(size_t row) const {
    Place place;
    for (const Factor* factor : factors_) place.push_back(factor->of_row[row]);
    return place;
  }

  // With their best times.
  std::map<Place, double> places(const std::vector<double>& times) const {
    std::map<Place, double> best;
    for (size_t row = 0; row < times.size(); ++row) {
      double& held = best.try_emplace(place_of(row), times[row]).first->second;
      held = std::min(held, times[row]);
    }
    return best;
  }

  std::string title() const {
    std::vector<std::string> names;
    names.reserve(factors_.size());
    for (const Factor* factor : factors_) names.push_back(factor->name);
    return join(names, ", ");
  }

  std::string label(const Place& place) const {
    std::vector<std::string> parts;
    parts.reserve(place.size());
    for (size_t i = 0; i < place.size(); ++i)
      parts.push_back(place[i] == Factor::kLacking ? "–" : factors_[i]->values[place[i]]);
    return join(parts, ", ");
  }

 private:
  std::vector<const Factor*> factors_;
};

// The fastest few, in their own order.
std::vector<Place> fastest_lines(const std::map<Place, double>& best) {
  std::vector<Place> places;
  places.reserve(best.size());
  for (const auto& [place, time] : best) places.push_back(place);
  std::ranges::stable_sort(places, {}, [&](const Place& place) { return best.at(place); });
  places.resize(std::min(places.size(), kMostLines));
  std::ranges::sort(places);
  return places;
}

bool is_local_size(const Factor& factor, char axis) {
  const std::string name = lowercase(factor.name);
  return name.ends_with(axis) &&
         std::ranges::any_of(std::array{"lws", "local", "block_size", "work_group", "workgroup"},
                             [&](const char* start) { return name.starts_with(start); });
}

std::pair<HeatAxis, HeatAxis> choose_axes(const std::vector<Factor>& factors,
                                          const std::vector<double>& times) {
  auto x = std::ranges::find_if(factors, [](const Factor& one) { return is_local_size(one, 'x'); });
  if (x == factors.end()) x = factors.begin();
  HeatAxis across;
  across.add(*x);
  HeatAxis down;
  for (const char axis : {'y', 'z'}) {
    for (const Factor& factor : factors) {
      if (is_local_size(*x, 'x') && is_local_size(factor, axis)) down.add(factor);
    }
  }
  if (!down.empty()) return {across, down};
  for (const Factor& factor : factors) {
    if (&factor == &*x) continue;
    HeatAxis longer = down;
    longer.add(factor);
    if (!down.empty() && longer.places(times).size() > kMostLines) break;
    down = longer;
  }
  return {across, down};
}

std::string choices_in(const std::vector<Factor>& factors, size_t row) {
  std::vector<std::string> parts;
  for (const Factor& factor : factors) {
    if (const int value = factor.of_row[row]; value != Factor::kLacking)
      parts.push_back(factor.name + "=" + factor.values[value]);
  }
  return join(parts, " ");
}

}  // namespace

Json heat_map(const Landscape& landscape, const std::vector<Factor>& factors) {
  if (factors.size() < 2) return {};
  std::vector<double> times;
  times.reserve(landscape.times_ms.size());
  for (const std::optional<double>& ms : landscape.times_ms)
    times.push_back(ms.value_or(INFINITY) * 1e6);
  const auto [across, down] = choose_axes(factors, times);
  std::map<std::pair<Place, Place>, size_t> best_rows;
  for (size_t row = 0; row < times.size(); ++row) {
    size_t& best =
        best_rows.try_emplace({down.place_of(row), across.place_of(row)}, row).first->second;
    if (times[row] < times[best]) best = row;
  }
  const auto winner = static_cast<size_t>(std::ranges::min_element(times) - times.begin());

  const std::map<Place, double> all_columns = across.places(times);
  const std::map<Place, double> all_lines = down.places(times);
  const std::vector<Place> columns = fastest_lines(all_columns);
  Json lines = Json::array();
  for (const Place& line : fastest_lines(all_lines)) {
    Json cells = Json::array();
    for (const Place& column : columns) {
      Json& cell = cells.emplace_back();
      const auto found = best_rows.find({line, column});
      if (found == best_rows.end()) continue;
      const size_t row = found->second;
      cell = {{"ns", std::isfinite(times[row]) ? to_digits(times[row], 5) : Json(0)},
              {"launch", choices_in(factors, row)}};
      if (row == winner) cell["wins"] = true;
    }
    lines.push_back({{"label", down.label(line)}, {"cells", std::move(cells)}});
  }
  Json headings = Json::array();
  for (const Place& column : columns) headings.push_back(across.label(column));
  return {{"across", across.title()},
          {"down", down.title()},
          {"columns", std::move(headings)},
          {"rows", std::move(lines)},
          {"cut", std::max(all_columns.size(), all_lines.size()) > kMostLines}};
}

}  // namespace lwstune::internal::inline analysis
