#include "analysis/report/search.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/report/heat_map.h"
#include "analysis/report/rejections.h"
#include "base/statistics.h"
#include "base/text.h"
#include "runtime/database/search.h"
#include "tuner/findings/findings.h"
#include "workloads/replay/recording.h"

namespace lwstune::internal::inline analysis {
namespace {

constexpr size_t kMostDots = 600;
constexpr size_t kBins = 30;

// Evenly spaced ones, as pairs of seconds and nanoseconds.
Json dots_of(const Landscape& landscape) {
  Json dots = Json::array();
  const size_t stride = landscape.seconds.size() / kMostDots + 1;
  for (size_t row = 0; row < landscape.seconds.size(); row += stride) {
    if (const std::optional<double>& ms = landscape.times_ms[row])
      dots.push_back({to_digits(landscape.seconds[row], 4), to_digits(*ms * 1e6, 4)});
  }
  return dots;
}

// In bins of equal ratio.
Json histogram_of(const std::vector<double>& times_ns) {
  const auto [least, most] = std::ranges::minmax(times_ns);
  const double span = std::log(most) - std::log(least);
  if (!(span > 0 && std::isfinite(span))) return {};
  std::vector<size_t> counts(kBins);
  for (const double ns : times_ns)
    ++counts[std::min(kBins - 1,
                      static_cast<size_t>(kBins * (std::log(ns) - std::log(least)) / span))];
  return {{"least", least}, {"most", most}, {"counts", counts}};
}

}  // namespace

RecordedSearch recorded_search(const Landscape& landscape, const std::string& path) {
  RecordedSearch search{path, landscape.about, landscape.candidates.size()};
  const RowLabels label_of(landscape);
  std::vector<double> times_ns;
  std::vector<Rejection> rejections;
  std::string times_text;
  size_t best = 0;
  for (size_t row = 0; row < search.tried; ++row) {
    const std::optional<double>& ms = landscape.times_ms[row];
    times_text += fmt::format("{:.6g} ", ms.value_or(0));
    if (!ms) {
      rejections.push_back(
          {label_of(row), landscape.reasons.empty() ? "" : landscape.reasons[row]});
      continue;
    }
    times_ns.push_back(*ms * 1e6);
    if (*ms < landscape.times_ms[best].value_or(INFINITY)) best = row;
  }
  search.times_hash = hash_text(times_text);

  const std::vector<Factor> factors = factors_of(landscape);
  Json& shown = search.shown = Json::object();
  if (!times_ns.empty()) {
    search.best = label_of(best);
    search.best_ns = std::ranges::min(times_ns);
    // In another tuner's file, the first row is only the first.
    if (!landscape.about.config_id.empty())
      search.default_ns = landscape.times_ms.front().value_or(0) * 1e6;
    shown = to_json(findings_of(landscape, factors));
    shown.update({{"median", median(times_ns)},
                  {"dots", dots_of(landscape)},
                  {"histogram", histogram_of(times_ns)},
                  {"map", heat_map(landscape, factors)}});
  }
  shown.update({{"tried", search.tried},
                {"candidates", landscape.about.candidates},
                {"rejected", rejections.size()},
                {"rejections", group_rejections(rejections, search.best)}});
  return search;
}

Json stored_search(const Entry& entry, const Json& stored, const Json& search) {
  Json shown = to_json(findings_in(stored));
  const SearchProgress progress = progress_from(search);
  // Only the suite knows what an index stands for.
  if (progress.control_ns > 0 && !progress.by_index && !progress.trials.empty()) {
    Json drawn = recorded_search(landscape_of(progress, {}), "").shown;
    drawn.update(shown);
    shown = std::move(drawn);
  }
  std::vector<Rejection> rejections;
  rejections.reserve(entry.rejected.size());
  for (const auto& [candidate, reason] : entry.rejected) rejections.push_back({candidate, reason});
  shown.update({{"tried", entry.evaluated},
                {"candidates", entry.candidates},
                {"rejected", rejections.size()},
                {"rejections", group_rejections(rejections, to_string(entry.config))}});
  return shown;
}

}  // namespace lwstune::internal::inline analysis
