#include "formats/tuners/tuner_results.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "formats/json/foreign_json.h"
#include "runtime/database/entry.h"

namespace lwstune::internal::inline formats {
namespace {

// Kernel Tuner has given this time to a configuration that failed.
constexpr double kFailedTime = 1e20;

// For a row at a time, since this form costs several times the memory.
Json json_of(const ForeignJson::Value& value) {
  if (value.IsBool()) return value.GetBool();
  if (value.IsInt64()) return value.GetInt64();
  if (value.IsUint64()) return value.GetUint64();
  if (value.IsNumber()) return value.GetDouble();
  if (value.IsString()) return std::string_view(value.GetString(), value.GetStringLength());
  Json json = value.IsObject() ? Json::object() : value.IsArray() ? Json::array() : Json();
  if (value.IsArray()) {
    for (const auto& element : value.GetArray()) json.push_back(json_of(element));
  } else if (value.IsObject()) {
    for (const auto& one : value.GetObject()) json[one.name.GetString()] = json_of(one.value);
  }
  return json;
}

// The document, with null for its tables of results.
Json head_of(const ForeignJson::Value& root) {
  Json head = Json::object();
  if (!root.IsObject()) return head;
  for (const auto& one : root.GetObject()) {
    const std::string key = one.name.GetString();
    head[key] = key == "cache" || lowercase(key) == "results" ? Json() : json_of(one.value);
  }
  return head;
}

// How a trial went.
struct TrialResult {
  std::optional<double> time_ms;
  std::optional<double> build_ms;
  std::string reason;  // if it has no time
  // The search's clock when it ended, where the file has that, or else what it cost in all.
  std::optional<double> seconds{};
  double cost_ms = 0;
};

// Gathers rows whose parameters may differ from one to the next.
class ResultTable {
 public:
  void start_row(const TrialResult& trial) {
    rows_.emplace_back();
    landscape_.times_ms.push_back(trial.time_ms);
    landscape_.builds_ms.push_back(trial.build_ms.value_or(0));
    landscape_.reasons.push_back(trial.time_ms ? "" : trial.reason);
    seconds_ = trial.seconds.value_or(seconds_ + trial.cost_ms / 1e3);
    landscape_.seconds.push_back(seconds_);
    has_builds_ = has_builds_ || trial.build_ms;
  }

  void set(const std::string& name, const Json& value) {
    const size_t column = columns_.try_emplace(name, columns_.size()).first->second;
    if (column >= kMaxCsvColumns) reject("past the limit of {} parameters", kMaxCsvColumns);
    std::vector<std::string>& cells = rows_.back().cells;
    if (cells.size() <= column) cells.resize(columns_.size(), kLacking);
    if (!value.is_boolean()) not_flags_.insert(name);
    cells[column] = cell_text(value);
  }

  Landscape finish(AllFailed all_failed) && {
    if (!has_builds_) landscape_.builds_ms.clear();
    if (std::ranges::count(landscape_.seconds, 0) == std::ssize(rows_)) landscape_.seconds.clear();
    if (std::ranges::count(landscape_.times_ms, std::optional<double>()) == std::ssize(rows_) &&
        all_failed == AllFailed::kRefuse)
      reject("none of its {} results has a time", rows_.size());
    for (CsvRow& row : rows_) row.cells.resize(columns_.size(), kLacking);
    landscape_.candidates.resize(rows_.size());
    for (const auto& [name, column] : columns_) {
      read_column(rows_, column, name, landscape_);
      if (!not_flags_.contains(name)) landscape_.labels[name] = {{0, "false"}, {1, "true"}};
    }
    return std::move(landscape_);
  }

 private:
  // As in a recording, for a parameter that a variant lacks.
  static constexpr const char* kLacking = "0";

  static std::string cell_text(const Json& value) {
    if (value.is_boolean()) return value == true ? "1" : "0";
    if (value.is_number_integer()) return std::to_string(value.get<int64_t>());
    return value.is_string() ? value.get<std::string>() : compact_json(value);
  }

  std::map<std::string, size_t> columns_;
  std::set<std::string> not_flags_;
  std::vector<CsvRow> rows_;
  Landscape landscape_;
  bool has_builds_ = false;
  double seconds_ = 0;
};

// Empty for an error's name, which stands in a time's place. A list of times gives their mean.
std::optional<double> number_or_mean(const Json& value) {
  if (value.is_number()) return value.get<double>();
  if (value.is_string()) return number_in(trimmed(value.get_ref<const std::string&>()));
  if (!value.is_array() || value.empty() || !std::ranges::all_of(value, &Json::is_number))
    return std::nullopt;
  double sum = 0;
  for (const Json& one : value) sum += one.get<double>();
  return sum / static_cast<double>(value.size());
}

std::optional<double> run_time(const Json& value, double unit_ms) {
  const std::optional<double> time = number_or_mean(value);
  if (!time || !(*time > 0 && *time < kFailedTime)) return std::nullopt;
  return *time * unit_ms;
}

std::optional<double> build_time(const Json& value, double unit_ms) {
  const std::optional<double> time = number_or_mean(value);
  if (!time || !(*time >= 0 && *time < kFailedTime)) return std::nullopt;
  return *time * unit_ms;
}

// Empty for what is no unit of time.
std::optional<double> unit_in_ms(const Json& unit) {
  // Published results have the spelling with one L. There are two characters for mu.
  static const std::map<std::string, double> kPrefixes{
      {"u", 1e-3},    {"\u00b5", 1e-3}, {"\u03bc", 1e-3}, {"micro", 1e-3}, {"n", 1e-6},
      {"nano", 1e-6}, {"m", 1},         {"milli", 1},     {"mili", 1},     {"", 1e3}};
  if (!unit.is_string()) return std::nullopt;
  const std::string name = lowercase(trimmed(unit.get_ref<const std::string&>()));
  for (const auto& [prefix, ms] : kPrefixes) {
    for (const char* second : {"s", "sec", "secs", "second", "seconds"}) {
      if (name.starts_with(prefix) && name.substr(prefix.size()) == second) return ms;
    }
  }
  return std::nullopt;
}

// `usual_ms` where none is given.
double stated_unit(const Json& unit, double usual_ms) {
  if (unit.is_null() || (unit.is_string() && unit.get_ref<const std::string&>().empty()))
    return usual_ms;
  const std::optional<double> ms = unit_in_ms(unit);
  if (!ms) reject("{} is not ns, us, ms or s, or one of those in full", compact_json(unit));
  return *ms;
}

// The measurement called "time", else an objective that is a time. Null where there is neither.
const Json& launch_measurement(const Json& result) {
  static const Json missing;
  const Json* objective = &missing;
  const Json& objectives = member(result, "objectives");
  for (const Json& one : member(result, "measurements")) {
    const Json& name = member(one, "name");
    if (name == "time") return one;
    if (objective == &missing && unit_in_ms(member(one, "unit")) &&
        std::count(objectives.begin(), objectives.end(), name) > 0) {
      objective = &one;
    }
  }
  return *objective;
}

// `times` states no unit, so this is the one in which `runtimes` agrees with a measurement.
std::optional<double> unit_of_runtimes(const Json& result) {
  const std::optional<double> mean = run_time(member(member(result, "times"), "runtimes"), 1);
  const Json& of_launch = launch_measurement(result);
  for (const Json& one : member(result, "measurements")) {
    if (!of_launch.is_null() && &one != &of_launch) continue;
    const std::optional<double> stated = unit_in_ms(member(one, "unit"));
    const std::optional<double> ms = run_time(member(one, "value"), stated.value_or(0));
    if (!mean || !stated || !ms) continue;
    // A launch's time may be their median or their least. Any other must be the same value.
    const double most_ratio = of_launch.is_null() ? 1.01 : 10;
    for (const double unit : {1e-6, 1e-3, 1.0, 1e3}) {
      if (std::abs(std::log(*mean * unit / *ms)) < std::log(most_ratio)) return unit;
    }
  }
  return std::nullopt;
}

// For results that show no unit of their own, such as those that failed.
double usual_t4_unit(const ForeignJson::Value& results, const Json& head) {
  const double stated = in_context("field 'metadata.timeunit'", [&] {
    return stated_unit(member(member(head, "metadata"), "timeunit"), 0);
  });
  if (stated > 0) return stated;
  std::optional<double> of_measurement;
  for (const auto& row : results.GetArray()) {
    const Json result = json_of(row);
    if (const std::optional<double> unit = unit_of_runtimes(result)) return *unit;
    if (!of_measurement) of_measurement = unit_in_ms(member(launch_measurement(result), "unit"));
  }
  return of_measurement.value_or(1);
}

// Without a measurement, the mean of the launches.
std::optional<double> t4_time(const Json& result, double unit_ms) {
  const Json& invalidity = member(result, "invalidity");
  const Json& correctness = member(result, "correctness");
  const bool is_valid =
      invalidity.is_null() ||
      (invalidity.is_string() && lowercase(invalidity.get<std::string>()) == "correct");
  if (!is_valid || correctness == 0 || correctness == false) return std::nullopt;
  const Json& measured = launch_measurement(result);
  if (measured.is_null()) return run_time(member(member(result, "times"), "runtimes"), unit_ms);
  return run_time(member(measured, "value"), stated_unit(member(measured, "unit"), unit_ms));
}

// Of those members that are times, or lists of times.
double total_ms(const Json& object, std::initializer_list<const char*> keys, double unit_ms) {
  double total = 0;
  for (const char* key : keys) {
    const Json& value = member(object, key);
    total += build_time(value, unit_ms).value_or(0) * static_cast<double>(value.size());
  }
  return total;
}

// In the words of our own reasons, where there are such.
std::string t4_reason(const Json& result) {
  static const std::map<std::string, std::string> kReasons{{"compile", "failed to build"},
                                                           {"constraints", "not legal"},
                                                           {"correctness", "wrong output"},
                                                           {"runtime", "failed to run"},
                                                           {"timeout", "hung"}};
  if (std::string reason = text_of(result, "reason"); !reason.empty()) return reason;
  std::string invalidity = lowercase(text_of(result, "invalidity"));
  if (kReasons.contains(invalidity)) return kReasons.at(invalidity);
  if (!invalidity.empty() && invalidity != "correct") return invalidity;
  const Json& correctness = member(result, "correctness");
  return correctness == 0 || correctness == false ? "wrong output" : "";
}

void add_t4_result(const Json& result, double usual_unit_ms, ResultTable& table) {
  const double unit_ms = unit_of_runtimes(result).value_or(usual_unit_ms);
  const Json& configuration = member(result, "configuration");
  if (!configuration.is_object()) reject("it has no 'configuration' that names the parameters");
  const Json& times = member(result, "times");
  // The schema has the first name, and Kernel Tuner writes the second.
  const Json& build =
      member(times, times.contains("compilation_time") ? "compilation_time" : "compilation");
  TrialResult trial{t4_time(result, unit_ms), build_time(build, unit_ms), t4_reason(result),
                    build_time(member(result, "search_seconds"), 1)};
  // Launches alone say little of how long a search took.
  if (trial.build_ms) {
    const char* launches = times.contains("benchmark") ? "benchmark" : "runtimes";
    trial.cost_ms =
        *trial.build_ms +
        total_ms(times, {launches, "framework", "search_algorithm", "validation"}, unit_ms);
  }
  table.start_row(trial);
  for (const auto& param : configuration.items()) table.set(param.key(), param.value());
}

// An error's name stands under the objective, whichever that was, or under a key of its own.
std::string cache_reason(const Json& entry) {
  static const std::map<std::string, std::string> kErrors{
      {"ErrorConfig", "failed"},
      {"InvalidConfig", "not legal"},
      {"CompilationFailedConfig", "failed to build"},
      {"RuntimeFailedConfig", "failed to run"}};
  for (const Json& value : entry) {
    if (value.is_string() && kErrors.contains(value)) return kErrors.at(value);
  }
  return "";
}

void add_cache_entry(const Json& entry, const std::vector<std::string>& params,
                     ResultTable& table) {
  const Json& time = member(entry, entry.contains("time") ? "time" : "times");
  const std::string reason = cache_reason(entry);
  table.start_row({.time_ms = reason.empty() ? run_time(time, 1) : std::nullopt,
                   .build_ms = build_time(member(entry, "compile_time"), 1),
                   .reason = reason,
                   .cost_ms = total_ms(entry,
                                       {"compile_time", "verification_time", "benchmark_time",
                                        "strategy_time", "framework_time"},
                                       1)});
  for (const std::string& name : params) {
    if (!entry.contains(name)) reject("it has no value for the parameter '{}'", name);
    table.set(name, entry[name]);
  }
}

std::vector<std::string> cache_params(const Json& head) {
  const Json& keys = member(head, "tune_params_keys");
  std::vector<std::string> names;
  if (keys.is_array() && std::ranges::all_of(keys, &Json::is_string)) return keys;
  if (!member(head, "tune_params").is_object())
    reject("field 'tune_params_keys': a cache file needs it, to name the parameters");
  for (const auto& param : head["tune_params"].items()) names.push_back(param.key());
  return names;
}

RecordedCase case_in(const Json& head) {
  const Json& metadata = member(head, "metadata");
  if (member(metadata, "autotuner") != "lwstune") {
    return {.device = head.contains("device_name") ? text_of(head, "device_name")
                                                   : text_of(metadata, "device")};
  }
  const auto amount = [&](const char* key) {
    const Json& value = member(metadata, key);
    return value.is_number() && value > 0 && value < INFINITY ? value.get<double>() : 0;
  };
  return {.config_id = text_of(metadata, "config_id"),
          .hash = text_of(metadata, "source_hash") + text_of(metadata, "case_hash"),
          .device = text_of(metadata, "device"),
          .compute_units = amount("compute_units"),
          .candidates = amount("candidates"),
          .flops = amount("flops"),
          .bytes = amount("bytes")};
}

[[noreturn]] void reject_other_json(const Json& head) {
  if (head.contains("KernelSpecification"))
    reject("it is a T1 tuning problem, which holds no times; `tune --t4` records them");
  if (head.contains("Results"))
    reject("it is in KTT's own format; have KTT write T4, with the output format JSON_T4");
  reject("it has neither the 'results' of T4 nor the 'cache' of Kernel Tuner");
}

}  // namespace

Landscape parse_tuner_results(std::string text, const std::function<void(const std::string&)>& warn,
                              AllFailed all_failed) {
  const ForeignJson file(std::move(text), "cache");
  const Json head = head_of(file.root());
  const bool is_cache = field(file.root(), "cache").IsObject();
  const ForeignJson::Value& results = field(file.root(), is_cache ? "cache" : "results");
  if (!is_cache && !results.IsArray()) reject_other_json(head);
  const size_t rows = is_cache ? results.MemberCount() : results.Size();
  if (rows > kMaxLandscapeRows) reject("past the limit of {} rows", kMaxLandscapeRows);
  if (rows == 0) reject("it holds no result");

  const std::vector<std::string> params =
      is_cache ? cache_params(head) : std::vector<std::string>();
  const double unit_ms = is_cache ? 1 : usual_t4_unit(results, head);
  ResultTable table;
  for (size_t row = 0; row < rows; ++row) {
    const Json result = json_of(is_cache ? results.MemberBegin()[row].value : results.Begin()[row]);
    in_context(fmt::format("result {}", row + 1), [&] {
      if (!result.is_object()) reject("it must be an object, not {}", result.type_name());
      is_cache ? add_cache_entry(result, params, table) : add_t4_result(result, unit_ms, table);
    });
  }
  if (file.is_cut_short())
    warn(fmt::format(
        "the cache is not closed, as after an interrupted run; it has {} whole results", rows));
  Landscape landscape = std::move(table).finish(all_failed);
  landscape.about = case_in(head);
  return landscape;
}

}  // namespace lwstune::internal::inline formats
