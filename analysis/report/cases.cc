#include "analysis/report/cases.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "analysis/history/dates.h"
#include "analysis/report/families.h"
#include "base/text.h"
#include "kernels/problem.h"
#include "runtime/database/record.h"
#include "runtime/database/search.h"
#include "tuner/findings/findings.h"
#include "workloads/redaction.h"

namespace lwstune::internal::inline analysis {
namespace {

// For a file that does not say. An op's id has no "=", which a kernel's has before each size.
const char* kind_by_id(const std::string& config_id) {
  const bool is_op = std::ranges::any_of(
      all_ops(), [&](const OpDef* op) { return config_id.starts_with(op->summary().name + "_"); });
  return is_op && config_id.find('=') == std::string::npos ? "op" : "kernel";
}

// As results name it.
std::string device_title(const std::string& backend, const std::string& name, double units) {
  Results like{{{"device_backend", backend}, {"device_name", name}}};
  if (units > 0) like.context["device_compute_units"] = fmt::format("{}", units);
  return like.device();
}

std::string case_named_by(const std::string& path) {
  std::filesystem::path name = std::filesystem::path(path).filename();
  for (const char* ending : {".gz", ".json", ".csv", ".t4"}) {
    if (lowercase(name.extension().string()) == ending) name = name.stem();
  }
  return name;
}

// A report is shared, and the folders of this machine are nobody's business.
std::string shown_path(const std::filesystem::path& path) {
  return path.is_absolute() ? path.filename() : path;
}

}  // namespace

void CaseCollector::add_database(const Json& document) {
  for (const Json& record : document["devices"]) {
    const DeviceId id = device_from(record).value_or(DeviceId{});
    const std::string device =
        device_title(id.backend, id.name, static_cast<double>(id.compute_units));
    for (const auto& item : record["entries"].items()) add_entry(device, item.key(), record);
    for (Json& family : families_in(document, record, device)) families_.insert(std::move(family));
    for (const auto& item : member(record, "searches").items()) {
      KnownCase& known = cases_[{device, item.key()}];
      if (known.stored) continue;
      known.kind = kind_by_id(item.key());
      known.stored = {.origin = "database", .note = "search stopped before it had a winner"};
      known.search = {{"tried", progress_from(item.value()).evaluations()}};
    }
  }
}

// The newest stands.
void CaseCollector::add_entry(const std::string& device, const std::string& config_id,
                              const Json& record) {
  const Json& stored = record["entries"][config_id];
  const std::optional<Entry> entry = entry_from(stored);
  if (!entry) return;
  const double when = parse_date(entry->date).value_or(0);
  KnownCase& known = cases_[{device, config_id}];
  if (known.stored && known.stored->when > when) return;
  known.kind = entry->origin.case_hash.empty() ? kind_by_id(config_id) : "kernel";
  known.hash = entry->origin.source_hash + entry->origin.case_hash;
  known.search = stored_search(*entry, stored, find_search(record, config_id, entry->origin));
  const char* note = !entry->finished ? "search cut short" : entry->throttled ? "throttled" : "";
  known.stored = {"database",
                  when,
                  {entry->time_ns, entry->default_time_ns, entry->copy_time_ns},
                  to_string(entry->config),
                  note,
                  known.search.value("flops", 0.0),
                  known.search.value("bytes", 0.0)};
}

void CaseCollector::add_results(const Results& results, const std::string& series, double when) {
  if (results.context.contains("device_name") && results.fact("cache_state") != "cold")
    series_of_device_[results.device()].insert(series);
  newest_of_series_[series] = std::max(newest_of_series_[series], when);
  std::map<std::string, std::pair<CaseFigures, bool>> rows;
  for (const Benchmark& benchmark : results.benchmarks) {
    const Role role = benchmark.role.value_or(Role::kTuned);
    auto& [row, is_ours] = rows[benchmark.role ? benchmark.config_id : benchmark.name];
    is_ours = benchmark.role.has_value();
    row.origin = "results";
    row.when = when;
    row.ns[static_cast<size_t>(role)] = benchmark.typical_ns();
    if (role == Role::kTuned) {
      row.flops = benchmark.flops.value_or(0);
      row.bytes = benchmark.bytes.value_or(0);
      row.launch = benchmark.launch;
      if (!row.launch.empty() && !benchmark.launch_source.empty())
        row.launch += ", " + benchmark.launch_source;
    }
    if (benchmark.throttled && row.note.empty()) row.note = "throttled";
    if (benchmark.state == Benchmark::State::kTimed) continue;
    row.note = (benchmark.state == Benchmark::State::kFailed ? "failed: " : "skipped: ") +
               redacted(benchmark.reason);
  }
  for (auto& [name, row] : rows) {
    KnownCase& known = cases_[{series, name}];
    if (!known.stored && !known.benchmarked)
      known.kind = row.second ? kind_by_id(name) : "benchmark";
    if (!known.benchmarked || when >= known.benchmarked->when)
      known.benchmarked = std::move(row.first);
  }
}

void CaseCollector::add_landscape(const Landscape& landscape, const std::string& path) {
  recordings_.push_back(recorded_search(landscape, path));
}

// A history may have another name than its device has in a database.
void CaseCollector::join_series_to_devices() {
  for (const auto& [device, names] : series_of_device_) {
    const std::string& series = *names.begin();
    const auto has_it = [&](const auto& other) { return other.second.contains(series); };
    if (names.size() > 1 || series == device ||
        std::ranges::count_if(series_of_device_, has_it) > 1)
      continue;
    for (auto at = cases_.lower_bound({series, ""});
         at != cases_.end() && at->first.first == series; at = cases_.erase(at)) {
      cases_.try_emplace({device, at->first.second}, KnownCase{at->second.kind})
          .first->second.benchmarked = at->second.benchmarked;
    }
  }
}

// Hosted runners have a new name in every run, and each name would have a row for every benchmark.
void CaseCollector::drop_oldest_series(const std::function<void(const std::string&)>& warn) {
  constexpr size_t kMostSeries = 24;
  if (newest_of_series_.size() <= kMostSeries) return;
  std::vector<std::pair<std::string, double>> by_age(newest_of_series_.begin(),
                                                     newest_of_series_.end());
  std::ranges::stable_sort(by_age, {}, &std::pair<std::string, double>::second);
  const std::map<std::string, double> old(by_age.begin(), by_age.end() - kMostSeries);
  std::erase_if(
      cases_, [&](const auto& one) { return !one.second.stored && old.contains(one.first.first); });
  warn(fmt::format("the tables show the results of the {} machines that ran last, of {}",
                   kMostSeries, by_age.size()));
}

CaseCollector::KnownCase& CaseCollector::case_for(const RecordedSearch& recording) {
  const RecordedCase& about = recording.about;
  const std::string name =
      about.config_id.empty() ? case_named_by(recording.path) : about.config_id;
  // A recording does not name its backend.
  std::vector<std::pair<std::string, std::string>> keys;
  if (about.device.empty() || about.compute_units == 0) {
    for (const auto& [key, known] : cases_) {
      if (key.second == name && key.first.starts_with(about.device)) keys.push_back(key);
    }
  } else {
    for (const char* backend : {"opencl", "cpu"}) {
      const std::pair key(device_title(backend, about.device, about.compute_units), name);
      if (cases_.contains(key)) keys.push_back(key);
    }
  }
  // Where a file's name is all that says which case it has, two different ones are two cases.
  const auto is_free = [&](const KnownCase& known) {
    return !about.config_id.empty() || known.recordings.empty() ||
           known.recordings.front().times_hash == recording.times_hash;
  };
  if (keys.size() == 1 && is_free(cases_[keys.front()])) return cases_[keys.front()];
  std::pair key(
      about.device.empty() ? "" : device_title("opencl", about.device, about.compute_units), name);
  for (int number = 1; cases_.contains(key) && !is_free(cases_[key]); ++number)
    key.second = shown_path(recording.path) + (number > 1 ? fmt::format(" ({})", number) : "");
  return cases_.try_emplace(key, KnownCase{kind_by_id(name)}).first->second;
}

Json CaseCollector::to_json(KnownCase& known) {
  CaseFigures figures = known.stored.value_or(CaseFigures{});
  if (known.benchmarked && known.benchmarked->when >= figures.when) figures = *known.benchmarked;
  const auto take_work = [&](double flops, double bytes) {
    if (figures.flops == 0) figures.flops = flops;
    if (figures.bytes == 0) figures.bytes = bytes;
  };
  for (const std::optional<CaseFigures>& other : {known.stored, known.benchmarked}) {
    if (other) take_work(other->flops, other->bytes);
  }

  // The longest of those that are for the stored entry's source.
  const RecordedSearch* drawn = nullptr;
  for (const RecordedSearch& one : known.recordings) {
    const bool fits = known.hash.empty() || one.about.hash.empty() || one.about.hash == known.hash;
    if (fits && (drawn == nullptr || one.tried > drawn->tried)) drawn = &one;
  }
  Json search = std::move(known.search);
  if (drawn != nullptr) {
    const Json stored = std::exchange(search, drawn->shown);
    search["file"] = shown_path(drawn->path);
    // A recording of 0.2.0 lacks the size of the space, and the reasons.
    if (drawn->about.config_id.empty() && member(stored, "tried") == drawn->tried) {
      for (const char* key : {"candidates", "rejections"}) search[key] = member(stored, key);
    }
    take_work(drawn->about.flops, drawn->about.bytes);
    if (!known.benchmarked && figures.launch.empty()) {
      figures.origin = "recording";
      figures.ns = {drawn->best_ns, drawn->default_ns, 0};
      figures.launch = drawn->best;
      figures.note = drawn->best_ns > 0 ? "" : "failed: no candidate worked";
    }
  }
  for (const RecordedSearch& one : known.recordings) {
    if (drawn == nullptr || one.times_hash != drawn->times_hash)
      search["otherFiles"].push_back(shown_path(one.path));
  }

  Json value{{"kind", known.kind},         {"origin", figures.origin}, {"launch", figures.launch},
             {"note", figures.note},       {"flops", figures.flops},   {"bytes", figures.bytes},
             {"search", std::move(search)}};
  for (const Role role : kRoles)
    value[role_name(role)] = to_digits(figures.ns[static_cast<size_t>(role)], 5);
  return value;
}

Json CaseCollector::finish(const std::function<void(const std::string&)>& warn) && {
  drop_oldest_series(warn);
  join_series_to_devices();
  // Those that name their case come first, so that the others find it.
  std::ranges::stable_partition(
      recordings_, [](const RecordedSearch& one) { return !one.about.config_id.empty(); });
  for (RecordedSearch& recording : recordings_) {
    KnownCase& known = case_for(recording);
    known.recordings.push_back(std::move(recording));
  }
  Json list = Json::array();
  for (auto& [key, known] : cases_) {
    Json& value = list.emplace_back(to_json(known));
    value["device"] = key.first;
    value["name"] = key.second;
  }
  return list;
}

}  // namespace lwstune::internal::inline analysis
