#include "bench/report/heat_map.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"

namespace lwstune::internal {
namespace {

constexpr size_t kMostLines = 48;

// Where it is in an axis: a number for each of the axis's columns.
using Place = std::vector<int64_t>;

class HeatAxis {
 public:
  explicit HeatAxis(std::vector<std::string> names) : names_(std::move(names)) {}

  Place place_of(const Params& params) const {
    Place place;
    for (const std::string& name : names_) place.push_back(params.at(name));
    return place;
  }

  void count(const Params& params, double ms) {
    double& best = best_ms_.try_emplace(place_of(params), ms).first->second;
    best = std::min(best, ms);
  }

  // The fastest few, in their own order.
  std::vector<Place> lines() const {
    std::vector<Place> places;
    places.reserve(best_ms_.size());
    for (const auto& [place, ms] : best_ms_) places.push_back(place);
    std::ranges::stable_sort(places, {}, [&](const Place& place) { return best_ms_.at(place); });
    places.resize(std::min(places.size(), kMostLines));
    std::ranges::sort(places);
    return places;
  }

  const std::vector<std::string>& names() const { return names_; }
  size_t size() const { return best_ms_.size(); }

 private:
  std::vector<std::string> names_;
  std::map<Place, double> best_ms_;
};

bool is_local_size(const std::string& column, char axis) {
  const std::string name = lowercase(column);
  return name.ends_with(axis) &&
         std::ranges::any_of(std::array{"lws", "local", "block_size", "work_group", "workgroup"},
                             [&](const char* start) { return name.starts_with(start); });
}

class HeatMapper {
 public:
  explicit HeatMapper(const Landscape& landscape) : landscape_(landscape) {
    std::map<std::string, std::set<int64_t>> values;
    for (const LaunchConfig& config : landscape.candidates) {
      Params& params = rows_.emplace_back(config.params);
      if (std::ranges::count(variants_, config.variant) == 0 && variants_.size() < 1000)
        variants_.push_back(config.variant);
      params["variant"] = std::ranges::find(variants_, config.variant) - variants_.begin();
      for (const auto& [name, value] : params) values[name].insert(value);
    }
    variants_.emplace_back("another");
    for (const auto& [name, seen] : values) {
      if (seen.size() > 1)
        varying_.insert(name == "variant" ? varying_.begin() : varying_.end(), name);
    }
  }

  Json run() {
    auto [across, down] = choose_axes();
    std::map<std::pair<Place, Place>, size_t> cells;
    size_t winner = 0;
    for (size_t i = 0; i < rows_.size(); ++i) {
      across.count(rows_[i], ms(i));
      down.count(rows_[i], ms(i));
      size_t& best =
          cells.try_emplace({down.place_of(rows_[i]), across.place_of(rows_[i])}, i).first->second;
      if (ms(i) < ms(best)) best = i;
      if (ms(i) < ms(winner)) winner = i;
    }
    const std::vector<Place> columns = across.lines();
    Json lines = Json::array();
    for (const Place& line : down.lines()) {
      Json row = Json::array();
      for (const Place& column : columns) {
        const auto cell = cells.find({line, column});
        row.push_back(cell == cells.end() ? Json() : describe(cell->second, winner));
      }
      lines.push_back({{"label", label(down, line)}, {"cells", std::move(row)}});
    }
    Json headings = Json::array();
    for (const Place& column : columns) headings.push_back(label(across, column));
    return {{"across", join(across.names(), ", ")},
            {"down", join(down.names(), ", ")},
            {"columns", headings},
            {"rows", lines},
            {"candidates", rows_.size()},
            {"cut", std::max(across.size(), down.size()) > kMostLines},
            {"winner", describe(winner, winner)}};
  }

 private:
  double ms(size_t i) const { return landscape_.times_ms[i].value_or(INFINITY); }

  std::pair<HeatAxis, HeatAxis> choose_axes() const {
    std::vector<std::string> rest = varying_;
    auto x = std::ranges::find_if(rest,
                                  [](const std::string& name) { return is_local_size(name, 'x'); });
    if (x == rest.end() && !rest.empty()) x = rest.end() - 1;
    std::vector<std::string> across;
    if (x != rest.end()) across.push_back(*x);
    std::erase(rest, across.empty() ? "" : across.front());
    // A 0 only says that the driver chose, as x does already.
    const auto has_sizes = [&](const std::string& name) {
      return std::ranges::any_of(rows_, [&](const Params& row) { return row.at(name) > 1; });
    };
    const auto is_y_or_z = [](const std::string& name) {
      return is_local_size(name, 'y') || is_local_size(name, 'z');
    };
    std::erase_if(rest,
                  [&](const std::string& name) { return is_y_or_z(name) && !has_sizes(name); });
    if (std::ranges::any_of(rest, is_y_or_z)) std::erase_if(rest, std::not_fn(is_y_or_z));
    return {HeatAxis(across), HeatAxis(rest)};
  }

  std::string value_text(const std::string& name, int64_t value) const {
    if (name == "variant") return variants_[value];
    return value == 0 && name.starts_with("lws_") ? "auto" : std::to_string(value);
  }

  std::string label(const HeatAxis& axis, const Place& place) const {
    std::vector<std::string> parts;
    for (size_t i = 0; i < place.size(); ++i)
      parts.push_back(value_text(axis.names()[i], place[i]));
    return join(parts, ", ");
  }

  Json describe(size_t i, size_t winner) const {
    std::vector<std::string> parts;
    parts.reserve(varying_.size());
    for (const std::string& name : varying_)
      parts.push_back(name + "=" + value_text(name, rows_[i].at(name)));
    Json cell{{"ns", std::isfinite(ms(i)) ? ms(i) * 1e6 : 0}, {"launch", join(parts, " ")}};
    if (i == winner) cell["wins"] = true;
    return cell;
  }

  const Landscape& landscape_;
  std::vector<Params> rows_;  // with the variant as a number
  std::vector<std::string> variants_;
  std::vector<std::string> varying_;
};

}  // namespace

Json heat_map(const Landscape& landscape) { return HeatMapper(landscape).run(); }

}  // namespace lwstune::internal
