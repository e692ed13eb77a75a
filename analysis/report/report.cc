#include "analysis/report/report.h"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <set>

#include "analysis/history/dates.h"
#include "analysis/report/cases.h"
#include "analysis/report/histories.h"
#include "analysis/report/page.h"
#include "base/csv.h"
#include "base/error.h"
#include "base/files.h"
#include "base/read_text.h"
#include "base/text.h"
#include "formats/tuners/landscape_file.h"
#include "runtime/database/store.h"

namespace lwstune::internal::inline analysis {
namespace {

// Keys of T4 results and of Kernel Tuner's caches, and of two formats that are mistaken for those.
constexpr std::array kMarksOfTuners{"\"results\"", "\"cache\"", "\"Results\"",
                                    "\"KernelSpecification\""};

std::string ending_of(const std::string& path) {
  return lowercase(std::filesystem::path(path).extension().string());
}

class ReportBuilder {
 public:
  ReportBuilder(const HistoryOptions& history, const std::function<void(const std::string&)>& warn)
      : warn_(warn), history_(history, warn) {}

  void add_file(const std::string& path) {
    const std::string ending = ending_of(path);
    bool was_packed = false;
    std::string text =
        read_text(path, ending == ".csv" ? kMaxCsvBytes : kMaxResultsBytes, &was_packed);
    const auto has = [&](std::string_view mark) { return text.find(mark) != std::string::npos; };
    const bool is_table = ending == ".csv" || (ending != ".json" && !begins_json_object(text));
    const bool is_other_json = !is_table && !has("\"benchmarks\"");
    if (is_other_json && has("\"lwstune-db\"")) {
      // A pipe can be read only once. A file may have a journal.
      cases_.add_database(was_packed || is_special_file(path) ? parse_document(text, path)
                                                              : load_with_warnings(path, warn_));
    } else if (is_table || (is_other_json && std::ranges::any_of(kMarksOfTuners, has))) {
      cases_.add_landscape(parse_any_landscape(std::move(text), path, warn_, AllFailed::kAccept),
                           path);
    } else {
      add_results(parse_results(std::move(text), path), path);
    }
    ++files_;
  }

  std::string finish() && {
    if (files_ == 0) reject("there is no database, result or landscape to show");
    const std::vector<DeviceHistory> histories = std::move(history_).finish();
    for (const DeviceHistory& history : histories) take_last_run(history);
    return fill_page({{"families", cases_.families()},
                      {"cases", std::move(cases_).finish(warn_)},
                      {"histories", histories_json(histories)}});
  }

 private:
  void add_results(const Results& results, const std::string& path) {
    const Status added = to_status([&] { history_.add(results, path); });
    if (!added.ok() && !results.benchmarks.empty())
      warn_("left out of the history: " + added.message());
    cases_.add_results(results, history_.series_name(results),
                       parse_date(results.fact("date")).value_or(0));
  }

  // The tables show the last run in the history's order, though an earlier one may be newer.
  void take_last_run(const DeviceHistory& history) {
    double newest = 0;
    for (const HistoryRun& run : history.runs)
      newest = std::max(newest, parse_date(run.date).value_or(0));
    const std::string& path = history.runs.back().file;
    if (history.runs.size() > 1 && !is_special_file(path))
      cases_.add_results(load_results(path), history.device, newest);
  }

  std::function<void(const std::string&)> warn_;
  size_t files_ = 0;
  CaseCollector cases_;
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
    for (const std::string& file : files_under(path, {".json", ".csv", ".gz"})) {
      const Status status = to_status([&] { add(file); });
      if (!status.ok()) warn("passed over " + status.message());
    }
  }
  return std::move(builder).finish();
}

}  // namespace lwstune::internal::inline analysis
