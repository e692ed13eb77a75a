#include "tuner/suite/stored_trials.h"

#include <nlohmann/json.hpp>

#include <cmath>

#include "base/files.h"
#include "base/text.h"
#include "runtime/database/entry.h"

namespace lwstune::internal::inline tuner {
namespace {

constexpr double kNsPerMs = 1e6;

// 0.2.0 copies the field to the entry that it puts in this one's place, which has another date.
const Json& own_trials(const Json& entry) {
  static const Json none;
  const Json& trials = member(entry, "trials");
  return member(trials, "date") == member(entry, "date") ? trials : none;
}

std::optional<double> milliseconds_in(const Json& trial, std::string_view key) {
  const Json& ns = member(trial, key);
  return ns.is_number() ? std::optional(ns.get<double>() / kNsPerMs) : std::nullopt;
}

}  // namespace

void put_trials(Json& entry, const Recording& recording, const SearchInputs& inputs) {
  Json tried = Json::array();
  for (const RecordedTrial& trial : recording.trials) {
    Json& stored = tried.emplace_back(Json{{"candidate", to_string(trial.config)}});
    if (trial.time_ms) stored["time_ns"] = std::max(1LL, std::llround(*trial.time_ms * kNsPerMs));
    if (trial.is_checked) stored["checked"] = true;
    if (trial.build_ms) stored["build_ns"] = std::llround(*trial.build_ms * kNsPerMs);
  }
  entry["trials"] = {{"date", entry["date"]},
                     {"tried", std::move(tried)},
                     {"has_variants", recording.has_variants},
                     {"searches_local_size", recording.searches_local_size},
                     {"budget_seconds", inputs.budget_seconds},
                     {"files_hash", inputs.files_hash}};
}

Recording trials_in(const Json& entry, const Case& tuned) {
  const Json& trials = own_trials(entry);
  Recording recording{.trials = {},
                      .has_variants = member(trials, "has_variants") == true,
                      .searches_local_size = member(trials, "searches_local_size") == true};
  for (const Json& stored : member(trials, "tried")) {
    const std::optional<LaunchConfig> config = config_named(text_of(stored, "candidate"));
    if (!config) continue;
    RecordedTrial& trial = recording.trials.emplace_back(RecordedTrial{
        *config, milliseconds_in(stored, "time_ns"), milliseconds_in(stored, "build_ns")});
    trial.is_checked = member(stored, "checked") == true;
    if (trial.time_ms) continue;
    trial.reason = text_of(member(entry, "rejected"), tuned.label(*config));
    trial.fault = fault_named_in(trial.reason);
  }
  return recording;
}

SearchInputs search_inputs_in(const Json& entry) {
  const Json& trials = own_trials(entry);
  const Json& budget = member(trials, "budget_seconds");
  return {budget.is_number() ? budget.get<double>() : 0, text_of(trials, "files_hash")};
}

std::string hash_files(const Case& one) {
  std::string hashes;
  for (const std::string& file : one.files()) hashes += hash_text(read_file(file, INT64_MAX));
  return hash_text(hashes);
}

}  // namespace lwstune::internal::inline tuner
