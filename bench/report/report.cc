#include "bench/report/report.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <filesystem>
#include <set>

#include "base/csv.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "bench/history/dates.h"
#include "bench/report/heat_map.h"
#include "runtime/database/store.h"

namespace lwstune::internal {
namespace {

constexpr std::string_view kPage =
#include "bench/report/page.html.inc"
    ;
constexpr std::string_view kStyle =
#include "bench/report/page.css.inc"
    ;
constexpr std::string_view kScript =
#include "bench/report/page.js.inc"
    ;

// Five digits are enough to draw, and keep a long history small.
Json brief(double ns) {
  return ns >= 1e4 && ns < 1e18 ? Json(std::llround(ns))
                                : Json(std::stod(fmt::format("{:.5g}", ns)));
}

struct CaseRow {
  double when = 0;
  std::array<double, kRoles.size()> ns{};
  std::string launch{};
  std::string note{};
};

Json series_json(const HistorySeries& series) {
  Json runs = Json::array();
  Json times = Json::array();
  for (const HistoryPoint& point : series.points) {
    runs.push_back(point.run);
    times.push_back(brief(point.ns));
  }
  Json steps = Json::array();
  for (const HistoryChange& step : series.steps) {
    steps.push_back({{"run", step.run},
                     {"before", step.before_ns},
                     {"after", step.after_ns},
                     {"notes", join(step.notes, "; ")}});
  }
  Json value{{"name", series.name}, {"ns", std::move(times)}, {"steps", std::move(steps)}};
  // Left out where they count from 0.
  if (series.points.back().run + 1 != series.points.size()) value["runs"] = std::move(runs);
  return value;
}

Json history_for_page(const DeviceHistory& history) {
  Json series = Json::array();
  for (const HistorySeries& one : history.series) {
    const bool of_interest = one.role.value_or(Role::kTuned) == Role::kTuned || !one.steps.empty();
    if (one.points.size() > 1 && of_interest) series.push_back(series_json(one));
  }
  Json runs = Json::array();
  for (const HistoryRun& run : history.runs)
    runs.push_back({{"date", run.date}, {"commit", run.commit}});
  return {{"device", history.device}, {"runs", std::move(runs)}, {"series", std::move(series)}};
}

class ReportBuilder {
 public:
  ReportBuilder(const HistoryOptions& history, const std::function<void(const std::string&)>& warn)
      : warn_(warn), history_(history, warn) {}

  void add_file(const std::string& path) {
    const std::filesystem::path name(path);
    const bool is_csv = lowercase(name.extension().string()) == ".csv";
    // A pipe has no extension, and can be read only once.
    const bool is_pipe = is_special_file(path);
    std::string text = read_file(path, is_csv ? kMaxCsvBytes : kMaxResultsBytes);
    const auto has = [&](std::string_view mark) { return text.find(mark) != std::string::npos; };
    if (is_csv || (is_pipe && !has("{") && std::ssize(text) <= kMaxCsvBytes)) {
      Json& map = landscapes_.emplace_back(heat_map(parse_landscape(text, path)));
      map["name"] = name.stem().string();
    } else if (has("\"lwstune-db\"") && !has("\"benchmarks\"")) {
      add_database(is_pipe ? parse_document(text, path) : load_with_warnings(path, warn_));
    } else {
      add_results(parse_results(std::move(text), path), path);
    }
    ++files_;
  }

  std::string finish() && {
    if (files_ == 0) reject("there is no database, result or landscape to show");
    Json histories = Json::array();
    for (const DeviceHistory& history : std::move(history_).finish()) {
      if (Json value = history_for_page(history); !value["series"].empty())
        histories.push_back(std::move(value));
    }
    const Json data{{"sets", sets_json()}, {"landscapes", landscapes_}, {"histories", histories}};
    std::string page(kPage);
    const auto fill = [&](std::string_view mark, std::string_view text) {
      page.replace(page.find(mark), mark.size(), text);
    };
    fill("/* style */", kStyle);
    fill("/* script */", kScript);
    // With no '<' in it, nothing in the data can end their element.
    std::string escaped;
    for (const char c : compact_json(data))
      escaped += c == '<' ? std::string("\\u003c") : std::string(1, c);
    fill("/* data */", escaped);
    return page;
  }

 private:
  // A case's newest figures stand.
  void put(const std::string& device, const char* origin, const std::string& name,
           const CaseRow& row) {
    CaseRow& held = sets_[{device, origin}].try_emplace(name, row).first->second;
    if (row.when >= held.when) held = row;
  }

  void add_database(const Json& document) {
    for (const Json& record : document["devices"]) {
      const DeviceId id = device_from(record).value_or(DeviceId{});
      const Results like{{{"device_backend", id.backend},
                          {"device_name", id.name},
                          {"device_compute_units", std::to_string(id.compute_units)}}};
      for (const auto& item : record["entries"].items()) {
        const std::optional<Entry> entry = entry_from(item.value());
        if (!entry) continue;
        const char* note = !entry->finished   ? "search cut short"
                           : entry->throttled ? "throttled"
                                              : "";
        put(like.device(), "database", item.key(),
            {parse_date(entry->date).value_or(0),
             {entry->time_ns, entry->default_time_ns, entry->copy_time_ns},
             label_of(*entry),
             note});
      }
    }
  }

  void add_results(const Results& results, const std::string& path) {
    const std::optional<double> when = parse_date(results.fact("date"));
    const Status added = to_status([&] { history_.add(results, path); });
    if (!added.ok() && !results.benchmarks.empty())
      warn_("left out of the history: " + added.message());
    std::map<std::string, CaseRow> rows;
    for (const Benchmark& benchmark : results.benchmarks) {
      const Role role = benchmark.role.value_or(Role::kTuned);
      CaseRow& row = rows[benchmark.role ? benchmark.config_id : benchmark.name];
      row.when = when.value_or(0);
      row.ns[static_cast<size_t>(role)] = benchmark.typical_ns();
      if (role == Role::kTuned && !benchmark.launch.empty()) {
        row.launch = benchmark.launch +
                     (benchmark.launch_source.empty() ? "" : ", " + benchmark.launch_source);
      }
      if (benchmark.throttled && row.note.empty()) row.note = "throttled";
      if (benchmark.state == Benchmark::State::kTimed) continue;
      row.note = (benchmark.state == Benchmark::State::kFailed ? "failed: " : "skipped: ") +
                 benchmark.reason;
    }
    for (const auto& [name, row] : rows) put(history_.series_name(results), "results", name, row);
  }

  Json sets_json() const {
    Json sets = Json::array();
    for (const auto& [key, rows] : sets_) {
      Json cases = Json::array();
      for (const auto& [name, row] : rows) {
        Json& value =
            cases.emplace_back(Json{{"name", name}, {"launch", row.launch}, {"note", row.note}});
        for (const Role role : kRoles)
          value[role_name(role)] = brief(row.ns[static_cast<size_t>(role)]);
      }
      sets.push_back({{"device", key.first}, {"origin", key.second}, {"cases", std::move(cases)}});
    }
    return sets;
  }

  std::function<void(const std::string&)> warn_;
  size_t files_ = 0;
  std::map<std::pair<std::string, std::string>, std::map<std::string, CaseRow>> sets_;
  Json landscapes_ = Json::array();
  HistoryBuilder history_;
};

}  // namespace

std::string make_report(const std::vector<std::string>& paths, const HistoryOptions& history,
                        const std::function<void(const std::string&)>& warn) {
  ReportBuilder builder(history, warn);
  // A file that is named twice is one run.
  std::set<std::string> seen;
  const auto add = [&](const std::string& file) {
    std::error_code missing;
    const std::string real = std::filesystem::canonical(file, missing);
    if (missing || seen.insert(real).second) builder.add_file(file);
  };
  for (const std::string& path : paths) {
    if (std::error_code missing; !std::filesystem::is_directory(path, missing)) {
      add(path);
      continue;
    }
    for (const std::string& file : files_under(path, {".json", ".csv"})) {
      const Status status = to_status([&] { add(file); });
      if (!status.ok()) warn("passed over " + status.message());
    }
  }
  return std::move(builder).finish();
}

}  // namespace lwstune::internal
