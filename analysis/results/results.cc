#include "analysis/results/results.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/read_text.h"
#include "base/statistics.h"
#include "base/text.h"
#include "formats/json/foreign_json.h"

namespace lwstune::internal::inline analysis {
namespace {

using Value = ForeignJson::Value;

std::string_view text_field(const Value& object, const char* key) {
  const Value& value = field(object, key);
  return value.IsString() ? std::string_view(value.GetString(), value.GetStringLength()) : "";
}

double number_field(const Value& object, const char* key, double otherwise) {
  const Value& value = field(object, key);
  return value.IsNumber() ? value.GetDouble() : otherwise;
}

double unit_ns(const Value& row) {
  static const std::map<std::string_view, double> kUnits{
      {"", 1}, {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  const auto unit = kUnits.find(text_field(row, "time_unit"));
  if (unit == kUnits.end()) {
    reject("field 'time_unit': '{}' is not ns, us, ms or s", text_field(row, "time_unit"));
  }
  return unit->second;
}

double real_time_ns(const Value& row) {
  const double unit = unit_ns(row);
  const Value& time = field(row, "real_time");
  if (!time.IsNumber() && !time.IsNull()) reject("field 'real_time': it must be a number");
  return number_field(row, "real_time", NAN) * unit;
}

void read_work(const Value& row, double real_ns, Benchmark& benchmark) {
  for (const auto& [rate, work] : {std::pair{"bytes_per_second", &benchmark.bytes},
                                   std::pair{"flops_per_second", &benchmark.flops}}) {
    const double per_second = number_field(row, rate, 0);
    if (!(per_second > 0)) continue;
    // Google Benchmark divides by the CPU's time, unless the name says otherwise.
    const bool by_real_time = benchmark.name.find("/real_time") != std::string::npos ||
                              benchmark.name.find("/manual_time") != std::string::npos;
    const double cpu_ns = by_real_time ? 0 : number_field(row, "cpu_time", 0) * unit_ns(row);
    const double amount = per_second * (cpu_ns > 0 ? cpu_ns : real_ns) / 1e9;
    if (amount > 0 && std::isfinite(amount)) *work = amount;
  }
}

struct RowName {
  std::string_view benchmark;
  std::string_view aggregate{};  // empty for a sample
};

RowName split_at_suffix(std::string_view name) {
  const size_t mark = name.rfind('_');
  if (mark == std::string_view::npos) return {name};
  return {name.substr(0, mark), name.substr(mark + 1)};
}

class RowReader {
 public:
  // In another project's file, `process` would be a user's counter.
  RowReader(const Value& rows, bool is_ours, const std::string& counter)
      : rows_(rows), is_ours_(is_ours), counter_(counter) {
    for (const Value& row : rows.GetArray()) {
      if (!field(row, "run_type").IsString()) untyped_.emplace(text_field(row, "name"));
    }
  }

  std::vector<Benchmark> read() {
    for (rapidjson::SizeType i = 0; i < rows_.Size(); ++i) {
      try {
        add(rows_[i]);
      } catch (const Error& error) {
        reject("row {}: {}", i + 1, error.what());
      }
    }
    std::vector<Benchmark> benchmarks;
    benchmarks.reserve(pending_.size());
    for (Pending& one : pending_) benchmarks.push_back(finish(one));
    return benchmarks;
  }

  bool counter_is_rate() const { return votes_for_rate_ > 0; }

 private:
  struct Pending {
    Benchmark benchmark;
    std::map<double, std::vector<double>> by_process{};
    std::map<std::string_view, double> aggregates{};
    double repetitions = 0;
    bool has_sample = false;
    const Value* first_counted = nullptr;
  };

  // Old files mark an aggregate only by its name. One such name with no kin is a benchmark's own.
  RowName name_of(const Value& row) const {
    const std::string_view name = text_field(row, "name");
    if (name.empty()) reject("field 'name': a benchmark needs one");
    const std::string_view type = text_field(row, "run_type");
    RowName parts = split_at_suffix(name);
    if (type == "aggregate") {
      const std::string_view run = text_field(row, "run_name");
      if (!run.empty() && name.size() > run.size()) return {run, name.substr(run.size() + 1)};
      return parts.aggregate.empty() ? RowName{name, "unknown"} : parts;
    }
    static const std::set<std::string_view> kSuffixes{"mean", "median", "stddev",
                                                      "cv",   "BigO",   "RMS"};
    if (!type.empty() || !kSuffixes.contains(parts.aggregate)) return {name};
    const auto has = [&](const char* suffix) {
      return untyped_.contains(std::string(parts.benchmark) + suffix);
    };
    return (has("_mean") && has("_stddev")) || (has("_BigO") && has("_RMS")) ? parts
                                                                             : RowName{name};
  }

  // Two benchmarks that were registered under one name stay apart.
  Pending& pending_for(std::string_view name, const Value& row) {
    std::map<std::pair<double, double>, size_t>& twins = places_[name];
    const auto index = [&](const char* key) { return std::max(-1.0, number_field(row, key, -1)); };
    const std::pair family{index("family_index"), index("per_family_instance_index")};
    if (family.first < 0 && !twins.empty()) return pending_[twins.begin()->second];
    if (const auto [known, is_new] = twins.try_emplace(family, pending_.size()); !is_new)
      return pending_[known->second];
    return pending_.emplace_back(Pending{
        {twins.size() == 1 ? std::string(name) : fmt::format("{} #{}", name, twins.size())}});
  }

  void add(const Value& row) {
    const RowName name = name_of(row);
    if (name.aggregate == "BigO" || name.aggregate == "RMS") return;
    Pending& one = pending_for(name.benchmark, row);
    Benchmark& benchmark = one.benchmark;
    if (field(row, "skipped").IsTrue()) {
      return spoil(benchmark, Benchmark::State::kSkipped, text_field(row, "skip_message"));
    }
    if (field(row, "error_occurred").IsTrue()) {
      return spoil(benchmark, Benchmark::State::kFailed, text_field(row, "error_message"));
    }
    const double ns = real_time_ns(row);
    if (name.aggregate.empty() ? !std::exchange(one.has_sample, true)
                               : !one.has_sample && is_average(name.aggregate)) {
      read_work(row, ns, benchmark);
    }
    const bool counted = is_counted(benchmark);
    if (counted && !field(row, counter_).IsNumber()) {
      return spoil(benchmark, Benchmark::State::kSkipped,
                   fmt::format("it has no counter '{}'", counter_));
    }
    const double value = counted ? counter_value(row) : ns;
    if (!name.aggregate.empty()) {
      one.aggregates.emplace(name.aggregate, value);
      one.repetitions = number_field(row, "repetitions", 0);
      return;
    }
    if (!is_sample(benchmark, value)) return;
    if (counted) vote_on_rate(one, row);
    const double process = is_ours_ ? number_field(row, "process", NAN) : NAN;
    if (const Value& ratios = field(row, "process_ratios"); ratios.IsArray() && !ratios.Empty()) {
      const bool is_rate = counted && counter_.ends_with("_per_second");
      for (const Value& ratio : ratios.GetArray()) {
        const double factor = ratio.IsNumber() ? ratio.GetDouble() : NAN;
        const double sample = is_rate ? value / factor : value * factor;
        if (is_sample(benchmark, sample)) benchmark.samples_ns.push_back(sample);
      }
    } else {
      (std::isfinite(process) ? one.by_process[process] : benchmark.samples_ns).push_back(value);
      const LaunchTotals totals{number_field(row, "launches", 0),
                                number_field(row, "total_time_ns", 0)};
      if (std::isfinite(process) && std::isnormal(totals.launches * totals.total_ns) &&
          totals.launches > 0 && totals.total_ns > 0)
        benchmark.totals[process] = totals;
    }
    benchmark.throttled = benchmark.throttled || field(row, "throttled").IsTrue();
    if (benchmark.launch.empty()) read_launch(row, benchmark);
  }

  static bool is_average(std::string_view aggregate) {
    return aggregate == "mean" || aggregate == "median";
  }

  bool is_counted(const Benchmark& benchmark) const {
    return !counter_.empty() && !(is_ours_ && benchmark.name.ends_with("/copy/manual_time"));
  }

  double counter_value(const Value& row) const {
    return number_field(row, counter_.c_str(), NAN) * (counter_ == "cpu_time" ? unit_ns(row) : 1);
  }

  // The file does not say which counters are rates, but a rate times its time stays the same.
  void vote_on_rate(Pending& one, const Value& row) {
    constexpr double kLeastChange = 1e-3;
    constexpr double kMostMismatchShare = 0.05;
    if (one.first_counted == nullptr) one.first_counted = &row;
    const auto change = [&](const char* key) {
      return std::log(number_field(row, key, NAN) / number_field(*one.first_counted, key, NAN));
    };
    const double own = change(counter_.c_str());
    if (!(std::abs(own) > kLeastChange) || std::isinf(own)) return;
    const auto mirrors = [&](const char* time) {
      return std::abs(own + change(time)) < kMostMismatchShare * std::abs(own);
    };
    votes_for_rate_ += mirrors("cpu_time") || mirrors("real_time") ? 1 : -1;
  }

  static void read_launch(const Value& row, Benchmark& benchmark) {
    if (field(row, "case_hash").IsString()) benchmark.case_hash = text_field(row, "case_hash");
    benchmark.source_hash = text_field(row, "source_hash");
    benchmark.output_hash = text_field(row, "output_hash");
    benchmark.launch = text_field(row, "launch");
    benchmark.launch_source = text_field(row, "launch_source");
    if (!benchmark.launch.empty()) return;
    // The first release wrote both in the label alone.
    const std::string_view label = text_field(row, "label");
    const size_t comma = label.find(", ");
    benchmark.launch = label.substr(0, comma);
    if (comma != std::string_view::npos) benchmark.launch_source = label.substr(comma + 2);
  }

  static void spoil(Benchmark& benchmark, Benchmark::State state, std::string_view reason) {
    if (state <= benchmark.state) return;
    benchmark.state = state;
    benchmark.reason = reason.empty() ? "no reason is given" : reason;
  }

  bool is_sample(Benchmark& benchmark, double ns) const {
    if (ns > 0 && std::isfinite(ns)) return true;
    if (is_counted(benchmark)) {
      if (ns != 0)
        spoil(benchmark, Benchmark::State::kFailed, fmt::format("its {} is {}", counter_, ns));
      return ns == 0;
    }
    // A loop that the compiler has removed takes no time, and that is no failure.
    spoil(benchmark, ns == 0 ? Benchmark::State::kSkipped : Benchmark::State::kFailed,
          std::isnan(ns) ? "its time is not a number" : fmt::format("its time is {}", ns));
    return false;
  }

  Benchmark finish(Pending& one) const {
    Benchmark& benchmark = one.benchmark;
    for (const auto& [process, times] : one.by_process) {
      benchmark.samples_ns.push_back(trimmed_mean(times).value);
    }
    if (benchmark.state == Benchmark::State::kTimed && benchmark.samples_ns.empty()) {
      read_aggregates(one);
    }
    if (benchmark.state != Benchmark::State::kTimed) benchmark.samples_ns.clear();
    return std::move(benchmark);
  }

  void read_aggregates(Pending& one) const {
    const auto centre = one.aggregates.find(one.aggregates.contains("mean") ? "mean" : "median");
    if (centre == one.aggregates.end()) {
      return spoil(one.benchmark, Benchmark::State::kSkipped, "it has no sample, mean or median");
    }
    if (!is_sample(one.benchmark, centre->second)) return;
    Aggregates& aggregates = one.benchmark.aggregates.emplace(Aggregates{centre->second});
    const auto stddev = one.aggregates.find("stddev");
    if (stddev != one.aggregates.end() && stddev->second >= 0 && std::isfinite(stddev->second)) {
      aggregates.stddev_ns = stddev->second;
    }
    constexpr std::string_view kRepeats = "/repeats:";
    if (const size_t at = one.benchmark.name.find(kRepeats); at != std::string::npos) {
      one.repetitions = std::strtod(one.benchmark.name.c_str() + at + kRepeats.size(), nullptr);
    }
    if (one.repetitions >= 1 && one.repetitions < 1e9) {
      aggregates.repetitions = static_cast<int64_t>(one.repetitions);
    }
  }

  const Value& rows_;
  bool is_ours_;
  const std::string& counter_;
  int64_t votes_for_rate_ = 0;
  std::set<std::string, std::less<>> untyped_;
  std::unordered_map<std::string_view, std::map<std::pair<double, double>, size_t>> places_;
  std::vector<Pending> pending_;
};

// Another project may well call a benchmark "x/copy", but hardly beside an "x/tuned".
void assign_roles(Results& results) {
  std::set<std::string_view> tuned;
  for (const Benchmark& benchmark : results.benchmarks) {
    const std::vector<std::string_view> parts = split(benchmark.name, "/");
    if (parts.size() > 1 && parts[1] == role_name(Role::kTuned)) tuned.insert(parts[0]);
  }
  const bool ours = results.context.contains("device_backend");
  for (Benchmark& benchmark : results.benchmarks) {
    const std::vector<std::string_view> parts = split(benchmark.name, "/");
    for (const Role role : kRoles) {
      if (parts.size() > 1 && parts[1] == role_name(role) && (ours || tuned.contains(parts[0]))) {
        benchmark.role = role;
        benchmark.config_id = parts[0];
      }
    }
    if (!benchmark.role) benchmark.launch = benchmark.launch_source = "";
  }
}

// A double would round a long build number or timestamp.
std::string number_text(const Value& number) {
  if (number.IsInt64()) return std::to_string(number.GetInt64());
  if (number.IsUint64()) return std::to_string(number.GetUint64());
  return fmt::format("{}", number.GetDouble());
}

// The numbers in its rows that are not Google Benchmark's bookkeeping.
std::vector<std::string> counters_in(const Value& rows) {
  static const std::set<std::string_view> kNotCounters{"family_index", "per_family_instance_index",
                                                       "repetitions",  "repetition_index",
                                                       "threads",      "iterations"};
  std::set<std::string> names;
  for (const Value& row : rows.GetArray()) {
    for (const auto& [key, value] : row.GetObject()) {
      if (value.IsNumber() && !kNotCounters.contains(key.GetString()))
        names.emplace(key.GetString());
    }
  }
  return {names.begin(), names.end()};
}

// How many cores share each depends on the size of a virtual machine, and not on its processor.
std::string caches_text(const Value& caches) {
  std::vector<std::string> parts;
  for (const Value& cache : caches.GetArray()) {
    if (text_field(cache, "type") == "Instruction") continue;
    parts.push_back(fmt::format("L{:g} {:.0f} KiB", number_field(cache, "level", 0),
                                number_field(cache, "size", 0) / 1024));
  }
  return join(parts, " + ");
}

// A profile's `runs` become benchmarks.
void add_program_rows(const Value& runs, Results& results) {
  constexpr double kLeastShareOfWallTime = 0.01;
  double wall_ns = 0;
  for (const auto& [name, key] : {std::pair{kWallRow, "wall_time_ns"},
                                  {kBuildsRow, "build_time_ns"},
                                  {kTransfersRow, "transfer_time_ns"}}) {
    Benchmark row{std::string(name)};
    for (const Value& run : runs.GetArray()) {
      if (const double ns = number_field(run, key, 0); ns > 0 && std::isfinite(ns))
        row.samples_ns.push_back(ns);
    }
    if (row.samples_ns.empty() ||
        std::ranges::count(results.benchmarks, name, &Benchmark::name) > 0)
      continue;
    if (name == kWallRow) wall_ns = row.typical_ns();
    row.is_minor = row.typical_ns() < kLeastShareOfWallTime * wall_ns;
    results.benchmarks.push_back(std::move(row));
  }
}

std::map<std::string, std::string> read_context(const Value& context) {
  std::map<std::string, std::string> facts;
  if (!context.IsObject()) return facts;
  for (const auto& [key, value] : context.GetObject()) {
    if (value.IsString()) facts[key.GetString()] = value.GetString();
    if (value.IsNumber()) facts[key.GetString()] = number_text(value);
    if (value.IsBool()) facts[key.GetString()] = value.IsTrue() ? "true" : "false";
  }
  if (const Value& caches = field(context, "caches"); caches.IsArray() && !caches.Empty())
    facts["caches"] = caches_text(caches);
  return facts;
}

}  // namespace

double Benchmark::typical_ns() const {
  if (aggregates) return aggregates->mean_ns;
  return samples_ns.empty() ? 0 : median(samples_ns);
}

std::string Results::fact(const std::string& key) const {
  const auto found = context.find(key);
  return found == context.end() ? "" : found->second;
}

std::string Results::device() const {
  const bool ours = context.contains("device_name");
  std::string name = fact(ours ? "device_name" : "host_name");
  if (name.empty()) name = "an unnamed host";
  const std::string units = fact(ours ? "device_compute_units" : "num_cpus");
  if (units.empty()) return name;
  return fmt::format("{} ({} {})", name, units,
                     ours && fact("device_backend") != "cpu" ? "compute units" : "cores");
}

Results parse_results(std::string text, const std::string& name, const std::string& counter) {
  return in_context(name, [&] {
    const ForeignJson json(std::move(text));
    const Value& document = json.root();
    const Value& rows = field(document, "benchmarks");
    if (!rows.IsArray()) reject("not Google Benchmark's results: it has no list of 'benchmarks'");
    Results results{.context = read_context(field(document, "context")), .counter = counter};
    RowReader reader(
        rows,
        results.context.contains("lwstune_version") || results.context.contains("device_backend"),
        counter);
    results.benchmarks = reader.read();
    results.counter_is_rate = reader.counter_is_rate();
    if (!counter.empty()) results.counters = counters_in(rows);
    assign_roles(results);
    if (const Value& runs = field(document, "runs");
        runs.IsArray() && counter.empty() && results.context.contains("lwstune_version"))
      add_program_rows(runs, results);
    return results;
  });
}

Results load_results(const std::string& path, const std::string& counter) {
  return parse_results(read_text(path, kMaxResultsBytes), path, counter);
}

void add_process(Results& all, const Results& process) {
  if (all.context.empty()) {
    all.context = process.context;
    all.counter = process.counter;
    all.counters = process.counters;
  }
  std::unordered_map<std::string, size_t> places;
  for (const Benchmark& benchmark : all.benchmarks) places.emplace(benchmark.name, places.size());
  for (Benchmark benchmark : process.benchmarks) {
    if (!benchmark.samples_ns.empty()) benchmark.samples_ns = {benchmark.typical_ns()};
    const auto place = places.find(benchmark.name);
    if (place == places.end()) {
      all.benchmarks.push_back(std::move(benchmark));
    } else if (Benchmark& known = all.benchmarks[place->second]; benchmark.state > known.state) {
      known = std::move(benchmark);
    } else if (known.state == Benchmark::State::kTimed) {
      known.samples_ns.push_back(benchmark.typical_ns());
      known.throttled = known.throttled || benchmark.throttled;
    }
  }
}

}  // namespace lwstune::internal::inline analysis
