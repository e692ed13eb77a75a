#include "analysis/history/order.h"

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "analysis/history/commits.h"
#include "analysis/history/dates.h"
#include "base/error.h"

namespace lwstune::internal::inline analysis {
namespace {

using CommitPlaces = std::map<std::string, size_t>;

// One machine writes its dates one way, so a date with a single reading settles the others.
// `doubt` is set if nothing does.
std::vector<double> seconds_of(const std::vector<HistoryRun>& runs, std::string& doubt) {
  std::vector<DateReadings> dates;
  bool month_first = false;
  bool day_first = false;
  const HistoryRun* two_ways = nullptr;
  for (const HistoryRun& run : runs) {
    const DateReadings& date = dates.emplace_back(read_date(run.date));
    month_first = month_first || (date.month_first && !date.day_first);
    day_first = day_first || (date.day_first && !date.month_first);
    if (date.month_first && date.day_first && date.month_first != date.day_first) two_ways = &run;
  }
  const bool by_day = day_first && !month_first;
  if (two_ways != nullptr && runs.size() > 1 && (day_first || !month_first)) {
    doubt = fmt::format(
        "{}: the date '{}' is ambiguous. It and others like it were read with the {}",
        two_ways->file, two_ways->date,
        by_day ? "day first, as other dates of that machine must be"
               : "month first. If the day comes first, use --order name or --order git");
  }
  std::vector<double> seconds;
  seconds.reserve(dates.size());
  for (const auto& [by_month_reading, by_day_reading] : dates) {
    seconds.push_back(by_day ? by_day_reading.value_or(0)
                             : by_month_reading.value_or(by_day_reading.value_or(0)));
  }
  return seconds;
}

// From the working folder's repository, or the results' own if that has more of the commits.
CommitPlaces commit_places(const std::vector<DeviceHistory>& devices, Status& failure) {
  std::set<std::string> commits;
  for (const DeviceHistory& history : devices) {
    for (const HistoryRun& run : history.runs) commits.insert(run.commit);
  }
  commits.erase("");
  CommitPlaces best;
  const std::filesystem::path results(devices.front().runs.front().file);
  for (const std::string& folder : {std::string("."), results.parent_path().string()}) {
    if (best.size() == commits.size()) break;
    const Status asked = to_status([&] {
      CommitPlaces places = places_in_git(commits, folder);
      if (places.size() > best.size()) best = std::move(places);
    });
    if (folder == ".") failure = asked;
  }
  return best;
}

// Keeps the runs at those indexes, in that order.
void rearrange(DeviceHistory& history, const std::vector<uint32_t>& kept) {
  constexpr uint32_t kDropped = UINT32_MAX;
  std::vector<uint32_t> places(history.runs.size(), kDropped);
  std::vector<HistoryRun> runs;
  for (const uint32_t i : kept) {
    places[i] = runs.size();
    runs.push_back(std::move(history.runs[i]));
  }
  history.runs = std::move(runs);
  for (HistorySeries& series : history.series) {
    for (HistoryPoint& point : series.points) point.run = places[point.run];
    std::erase_if(series.points, [](const HistoryPoint& point) { return point.run == kDropped; });
    std::ranges::sort(series.points, {}, &HistoryPoint::run);
  }
  std::erase_if(history.series, [](const HistorySeries& series) { return series.points.empty(); });
}

// Empty unless a commit was measured after one that git puts later.
std::string backfill_in(const DeviceHistory& history, const CommitPlaces& places) {
  auto latest = places.end();
  for (const HistoryRun& run : history.runs) {
    const auto place = places.find(run.commit);
    if (place == places.end()) continue;
    if (latest != places.end() && place->second < latest->second) {
      return fmt::format(
          "commit {} was measured after {}, which git puts later. The runs are in order of their "
          "dates; --order git puts them in order of their commits",
          run.commit, latest->first);
    }
    latest = place;
  }
  return "";
}

}  // namespace

void check_can_be_ordered(const HistoryRun& run, RunOrder order) {
  if (order == RunOrder::kDate && !parse_date(run.date)) {
    reject(
        "{}: field 'date': '{}' is not a date such as 2024-05-17T09:30:00+02:00. --order name "
        "and --order git need none",
        run.file, run.date);
  }
  if (order == RunOrder::kGit && run.commit.empty())
    reject("{}: --order git needs a 'commit' in its context, or --commit-field", run.file);
}

void put_in_order(std::vector<DeviceHistory>& devices, RunOrder order, const Warn& warn) {
  Status git;
  const CommitPlaces places =
      order == RunOrder::kName ? CommitPlaces() : commit_places(devices, git);
  if (order == RunOrder::kGit && places.empty()) {
    reject(
        "--order git: {}. Run it in a clone of the code that was measured, with its whole history",
        git.ok() ? fmt::format("this repository has none of the runs' commits, such as '{}'",
                               devices.front().runs.front().commit)
                 : git.message());
  }
  std::string doubt;
  std::string backfill;
  for (DeviceHistory& history : devices) {
    const std::vector<double> seconds = seconds_of(history.runs, doubt);
    std::vector<uint32_t> kept;
    for (uint32_t i = 0; i < history.runs.size(); ++i) {
      const HistoryRun& run = history.runs[i];
      if (order != RunOrder::kGit || places.contains(run.commit)) {
        kept.push_back(i);
      } else {
        warn(fmt::format("passed over {}: git has no commit '{}'. Is the clone shallow?", run.file,
                         run.commit));
      }
    }
    const auto rank = [&](uint32_t i) {
      return std::pair(order == RunOrder::kGit ? places.at(history.runs[i].commit) : 0,
                       order == RunOrder::kName ? 0 : seconds[i]);
    };
    std::ranges::sort(kept, [&](uint32_t a, uint32_t b) {
      if (rank(a) != rank(b)) return rank(a) < rank(b);
      // Numbers in names count by their value: run9 comes before run10.
      return strverscmp(history.runs[a].file.c_str(), history.runs[b].file.c_str()) < 0;
    });
    rearrange(history, kept);
    if (backfill.empty()) backfill = backfill_in(history, places);
  }
  std::erase_if(devices, [](const DeviceHistory& history) { return history.runs.empty(); });
  if (order != RunOrder::kDate) return;
  if (!doubt.empty()) warn(doubt);
  if (!backfill.empty()) warn(backfill);
}

}  // namespace lwstune::internal::inline analysis
