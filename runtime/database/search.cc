#include "runtime/database/search.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "runtime/database/json_fields.h"

namespace lwstune::internal::inline runtime {
namespace {

// Stored files hold these, in the order of Fault.
constexpr std::array<std::string_view, 13> kFaultCodes{
    "",        "illegal",   "build", "refused",   "hang",     "crash",        "exit",
    "overrun", "no_output", "wrong", "bad_clock", "unstable", "out_of_bounds"};

Fault fault_coded(const std::string& code) {
  const auto* found = std::ranges::find(kFaultCodes, code);
  return found == kFaultCodes.end() ? Fault::kRefused
                                    : static_cast<Fault>(found - kFaultCodes.begin());
}

// A search has thousands of candidates, so the parameters are named once. A value is null where a
// candidate's variant lacks that parameter.
Json row_of(const LaunchConfig& config, const std::set<std::string>& names) {
  Json row{{"variant", config.variant}, {"values", Json::array()}};
  for (const std::string& name : names) {
    const std::optional<ParamValue> value = param_of(config, name);
    row["values"].push_back(value ? to_json(*value) : Json());
  }
  if (config.lws) row["lws"] = *config.lws;
  return row;
}

std::optional<LaunchConfig> config_in_row(const Json& row, const Json& names) {
  const Json& values = member(row, "values");
  if (!values.is_array() || !names.is_array() || values.size() != names.size()) return std::nullopt;
  std::optional<LaunchConfig> config = config_from(row);
  for (size_t i = 0; config && i < names.size(); ++i) {
    const std::optional<ParamValue> value = param_value_from(values[i]);
    if (value && names[i].is_string()) set_param(*config, names[i], *value);
  }
  return config;
}

std::set<std::string> parameter_names(const SearchProgress& progress) {
  std::set<std::string> names;
  const auto add = [&](const LaunchConfig& config) {
    for (const auto& [name, value] : config.params) names.insert(name);
    for (const auto& [name, value] : config.values) names.insert(name);
  };
  for (const auto& [config, trial] : progress.trials) add(config);
  for (const auto& [config, seconds] : progress.build_seconds) add(config);
  std::ranges::for_each(progress.illegal, add);
  return names;
}

}  // namespace

std::vector<std::pair<LaunchConfig, TrialRecord>> SearchProgress::trials_in_order() const {
  std::vector<std::pair<LaunchConfig, TrialRecord>> all(trials.begin(), trials.end());
  std::ranges::stable_sort(all, {}, [&](const auto& one) {
    return std::pair(one.first != baseline, one.second.seconds);
  });
  return all;
}

std::vector<LaunchConfig> SearchProgress::fastest(size_t count) const {
  std::vector<std::pair<double, const LaunchConfig*>> timed;
  for (const auto& [config, trial] : trials) {
    if (trial.ok()) timed.emplace_back(trial.ratio, &config);
  }
  std::ranges::stable_sort(timed, {}, [](const auto& one) { return one.first; });
  std::vector<LaunchConfig> configs;
  for (size_t i = 0; i < std::min(count, timed.size()); ++i) configs.push_back(*timed[i].second);
  return configs;
}

bool SearchProgress::has_tried(const LaunchConfig& setting) const {
  // A map is ordered by the variant and the integers first.
  for (auto at = trials.lower_bound({setting.variant, setting.params});
       at != trials.end() && at->first.params == setting.params; ++at) {
    if (setting_of(at->first) == setting) return true;
  }
  return false;
}

double SearchProgress::best_ratio() const {
  double best = 1;
  for (const auto& [config, trial] : trials) best = trial.ok() ? std::min(best, trial.ratio) : best;
  return best;
}

std::optional<double> SearchProgress::time_ns_of(const TrialRecord& trial) const {
  return trial.ok() ? std::optional(trial.ratio * control_ns) : std::nullopt;
}

std::optional<double> SearchProgress::build_seconds_of(const LaunchConfig& config) const {
  if (build_seconds.empty()) return std::nullopt;
  const auto found = build_seconds.find(setting_of(config));
  return found == build_seconds.end() ? 0 : found->second;
}

Json to_json(const CaseForm& form) {
  return {{"work", form.work}, {"space", form.space}, {"tolerances", form.tolerances}};
}

CaseForm form_of(const Json& value) {
  const Json& form = member(value, "form");
  return {text_of(form, "work"), text_of(form, "space"), text_of(form, "tolerances")};
}

Json to_json(const SearchProgress& progress) {
  const std::set<std::string> names = parameter_names(progress);
  Json value{{"mode", mode_name(progress.mode)},
             {"parameters", names},
             {"trials", Json::array()},
             {"control_ns", rounded(progress.control_ns, 10)},
             {"candidates", std::min(progress.candidates, 1e300)},
             {"seconds", rounded(progress.seconds, 1e3)},
             {"last_gain",
              {{"evaluations", progress.evaluations_at_gain},
               {"programs", progress.programs_at_gain},
               {"seconds", rounded(progress.seconds_at_gain, 1e3)}}},
             {"converged", progress.converged}};
  put_origin(value, progress.origin);
  if (!progress.form.work.empty()) value["form"] = to_json(progress.form);
  for (const auto& [key, is_set] : {std::pair("by_index", progress.by_index),
                                    {"has_variants", progress.has_variants},
                                    {"searches_local_size", progress.searches_local_size},
                                    {"exhausted", progress.exhausted}}) {
    if (is_set) value[key] = true;
  }
  if (progress.budget_seconds > 0) value["budget_seconds"] = progress.budget_seconds;
  for (const auto& [config, trial] : progress.trials_in_order()) {
    Json& row = value["trials"].emplace_back(row_of(config, names));
    row["seconds"] = rounded(trial.seconds, 1e4);
    if (config == progress.baseline) row["baseline"] = true;
    if (trial.is_checked) row["checked"] = true;
    if (trial.ok()) {
      row["ratio"] = std::max(rounded(trial.ratio, 1e6), 1e-6);
    } else {
      row["fault"] = kFaultCodes.at(static_cast<size_t>(trial.fault));
      row["reason"] = trial.reason;
    }
  }
  for (const LaunchConfig& config : progress.illegal)
    value["illegal"].push_back(row_of(config, names));
  for (const auto& [setting, seconds] : progress.build_seconds)
    value["builds"].emplace_back(row_of(setting, names))["seconds"] = rounded(seconds, 1e4);
  return value;
}

SearchProgress progress_from(const Json& value) {
  const Json& gain = member(value, "last_gain");
  SearchProgress progress{.origin = origin_of(value),
                          .form = form_of(value),
                          .mode = mode_named(text_of(value, "mode")),
                          .by_index = member(value, "by_index") == true,
                          .control_ns = amount_of(value, "control_ns"),
                          .candidates = amount_of(value, "candidates"),
                          .has_variants = member(value, "has_variants") == true,
                          .searches_local_size = member(value, "searches_local_size") == true,
                          .seconds = amount_of(value, "seconds"),
                          .budget_seconds = amount_of(value, "budget_seconds"),
                          .evaluations_at_gain = count_of(gain, "evaluations"),
                          .programs_at_gain = count_of(gain, "programs"),
                          .seconds_at_gain = amount_of(gain, "seconds"),
                          .converged = member(value, "converged") == true,
                          .exhausted = member(value, "exhausted") == true};
  const auto for_each_row = [&](const char* key, const auto& use) {
    for (const Json& row : member(value, key)) {
      if (const auto config = config_in_row(row, member(value, "parameters"))) use(*config, row);
    }
  };
  for_each_row("trials", [&](const LaunchConfig& config, const Json& row) {
    const TrialRecord trial{fault_coded(text_of(row, "fault")), text_of(row, "reason"),
                            amount_of(row, "ratio"), member(row, "checked") == true,
                            amount_of(row, "seconds")};
    if (trial.ok() == (trial.ratio > 0)) progress.trials.emplace(config, trial);
    if (member(row, "baseline") == true) progress.baseline = config;
  });
  for_each_row("illegal",
               [&](const LaunchConfig& config, const Json&) { progress.illegal.insert(config); });
  for_each_row("builds", [&](const LaunchConfig& config, const Json& row) {
    progress.build_seconds[config] = amount_of(row, "seconds");
  });
  return progress;
}

std::map<std::string, std::string> reasons_by_label(const SearchProgress& progress) {
  std::map<std::string, std::string> reasons;
  for (const auto& [config, trial] : progress.trials) {
    if (!trial.ok()) reasons[to_string(config)] = trial.reason;
  }
  return reasons;
}

}  // namespace lwstune::internal::inline runtime
