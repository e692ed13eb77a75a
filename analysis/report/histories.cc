#include "analysis/report/histories.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "tuner/findings/findings.h"

namespace lwstune::internal::inline analysis {
namespace {

Json changes_json(const std::vector<HistoryChange>& changes) {
  Json list = Json::array();
  for (const HistoryChange& change : changes) {
    list.push_back({{"from", change.last_run},
                    {"to", change.run},
                    {"before", change.before_ns},
                    {"after", change.after_ns},
                    {"notes", join(change.notes, "; ")}});
  }
  return list;
}

Json series_json(const HistorySeries& series) {
  Json runs = Json::array();
  Json times = Json::array();
  for (const HistoryPoint& point : series.points) {
    runs.push_back(point.run);
    times.push_back(to_digits(point.ns, 5));
  }
  Json value{{"name", series.name},
             {"ns", std::move(times)},
             {"noise", to_digits(series.noise, 3)},
             {"steps", changes_json(series.steps)},
             {"creeps", changes_json(series.creeps)}};
  // Left out where they count from 0.
  if (series.points.back().run + 1 != series.points.size()) value["runs"] = std::move(runs);
  return value;
}

bool is_worth_drawing(const HistorySeries& series) {
  return series.points.size() > 1 && (series.role.value_or(Role::kTuned) == Role::kTuned ||
                                      !series.steps.empty() || !series.creeps.empty());
}

}  // namespace

Json histories_json(const std::vector<DeviceHistory>& histories) {
  Json list = Json::array();
  for (const DeviceHistory& history : histories) {
    Json series = Json::array();
    for (const HistorySeries& one : history.series) {
      if (is_worth_drawing(one)) series.push_back(series_json(one));
    }
    if (series.empty()) continue;
    Json runs = Json::array();
    for (const HistoryRun& run : history.runs)
      runs.push_back({{"date", run.date},
                      {"commit", run.commit},
                      {"file", run.file.substr(run.file.rfind('/') + 1)}});
    list.push_back(
        {{"device", history.device}, {"runs", std::move(runs)}, {"series", std::move(series)}});
  }
  return list;
}

}  // namespace lwstune::internal::inline analysis
