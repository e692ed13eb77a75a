#include "bench/timing/google_benchmark.h"

#include <benchmark/benchmark.h>

#include <cmath>
#include <iostream>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "workloads/redaction.h"

namespace lwstune::internal::inline bench {
namespace {

constexpr int kMostRepetitions = 100000;

std::unique_ptr<benchmark::BenchmarkReporter> reporter_for(const std::string& format) {
  if (format == "json") return std::make_unique<benchmark::JSONReporter>();
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  if (format == "csv")
    return std::unique_ptr<benchmark::BenchmarkReporter>(new benchmark::CSVReporter);
#pragma GCC diagnostic pop
  return std::make_unique<benchmark::ConsoleReporter>(benchmark::ConsoleReporter::OO_None);
}

// Keeps the text of one of the library's reporters.
class Transcript final : public benchmark::BenchmarkReporter {
 public:
  explicit Transcript(const std::string& format, bool has_flops = false)
      : reporter_(reporter_for(format)), needs_flops_column_(has_flops && format == "csv") {
    reporter_->SetOutputStream(&text_);
    reporter_->SetErrorStream(&ignored_);
    SetOutputStream(&text_);
    SetErrorStream(&ignored_);
  }

  bool ReportContext(const Context& context) override { return reporter_->ReportContext(context); }
  void ReportRuns(const std::vector<Run>& runs) override {
    std::vector<Run> timed = runs;
    // The play-back's own CPU time means nothing.
    for (Run& run : timed) run.cpu_accumulated_time = run.real_accumulated_time;
    if (!std::exchange(has_reported_, true) && needs_flops_column_) write_csv_header(runs.front());
    reporter_->ReportRuns(timed);
  }
  void Finalize() override { reporter_->Finalize(); }

  std::string text() const { return text_.str(); }

 private:
  // The library takes the columns from the first row, which may be of a case without flops.
  void write_csv_header(Run first) {
    first.counters[kFlopsCounter] = 0;
    std::ostringstream lines;
    reporter_->SetOutputStream(&lines);
    reporter_->ReportRuns({first});
    reporter_->SetOutputStream(&text_);
    text_ << split(lines.str(), "\n").front() << '\n';
  }

  std::ostringstream text_;
  std::ostringstream ignored_;
  std::unique_ptr<benchmark::BenchmarkReporter> reporter_;
  bool needs_flops_column_;
  bool has_reported_ = false;
};

// The last argument counts the benchmark's repetitions.
using Body = std::function<void(benchmark::State&, const Case&, Role, int)>;

size_t run_library(const std::vector<CasePtr>& cases, const BenchRecord& record, const Body& body,
                   Transcript& display, Transcript& file) {
  for (const CasePtr& one : cases) {
    for (const Role role : kRoles) {
      if (role == Role::kCopy && record.summary(one->config_id).lacks_copy) continue;
      auto run = [&body, &one, role, calls = 0](benchmark::State& state) mutable {
        body(state, *one, role, calls++);
      };
      benchmark::RegisterBenchmark(benchmark_name(one->config_id, role).c_str(), run)
          ->UseManualTime();
    }
  }
  const size_t matched = benchmark::RunSpecifiedBenchmarks(&display, &file);
  benchmark::ClearRegisteredBenchmarks();
  return matched;
}

double parse_duration(const std::string& flag, std::string_view text) {
  // Later releases of the library ask for the unit.
  if (text.ends_with('s')) text.remove_suffix(1);
  const double seconds = in_context(flag, [&] { return parse_number(text); });
  if (!(seconds >= 0 && seconds < 1e6)) reject("{}: it must be from 0 to a million seconds", flag);
  return seconds;
}

void initialize_library(std::vector<std::string> flags) {
  flags.insert(flags.begin(), "lwstune");
  // One call for each repetition, and a file reporter that can be given a stream.
  flags.insert(flags.end(), {"--benchmark_min_time=1e-15", "--benchmark_min_warmup_time=0",
                             "--benchmark_out=/dev/null"});
  // The library keeps a pointer to the program's name.
  static std::vector<std::string> kept;
  kept = std::move(flags);
  std::vector<char*> arguments;
  arguments.reserve(kept.size());
  for (std::string& flag : kept) arguments.push_back(flag.data());
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data(), [] {
    reject("a --benchmark_ flag has a value that Google Benchmark does not take");
  });
  if (count > 1) reject("'{}' is no flag of lwstune bench or of Google Benchmark", arguments[1]);
}

void add_rates(benchmark::State& state, const Work& work) {
  for (const auto& [name, amount] :
       {std::pair{kFlopsCounter, work.flops}, std::pair{kBytesCounter, work.bytes}}) {
    if (amount > 0) state.counters[name] = {amount, benchmark::Counter::kIsIterationInvariantRate};
  }
}

std::string label_of(const CaseTiming& timing, Role role) {
  std::string label = timing.of(role).launch;
  if (role == Role::kTuned) label += ", " + timing.of(role).source;
  return timing.host_clock ? label + ", host clock" : label;
}

}  // namespace

GoogleBenchmark::GoogleBenchmark(const std::vector<std::string>& flags) {
  // The library takes each flag from the environment too.
  std::vector<std::string> all;
  for (const char* name : {"BENCHMARK_FORMAT", "BENCHMARK_OUT_FORMAT", "BENCHMARK_REPETITIONS"}) {
    if (const char* value = std::getenv(name)) {
      all.push_back(fmt::format("--{}={}", lowercase(name), value));
    }
  }
  all.insert(all.end(), flags.begin(), flags.end());
  std::vector<std::string> passed;
  for (const std::string& flag : all) {
    const size_t equals = flag.find('=');
    const std::string name = equals == std::string::npos ? "" : flag.substr(0, equals);
    const std::string value = flag.substr(equals + 1);
    if (name == "--benchmark_out") {
      if (!std::exchange(out_file_, value).empty()) reject("give one of --out and --benchmark_out");
    } else if (name == "--benchmark_min_time") {
      min_time_ = parse_duration(flag, value);
    } else if (name == "--benchmark_min_warmup_time") {
      warm_up_ = parse_duration(flag, value);
    } else {
      passed.push_back(flag);
    }
    if (name == "--benchmark_format") display_format_ = value;
    if (name == "--benchmark_out_format") file_format_ = value;
    if (name == "--benchmark_repetitions") {
      form_ = RowForm::kRepetitions;
      const int64_t count = in_context(flag, [&] { return parse_integer(value); });
      if (count < 1 || count > kMostRepetitions) {
        reject("{}: it must be positive, and at most {}", flag, kMostRepetitions);
      }
    }
  }
  initialize_library(passed);
}

std::optional<BenchPlan> GoogleBenchmark::plan(std::vector<CasePtr>& cases, int processes,
                                               int usual_processes) {
  BenchPlan plan{.min_time = min_time_, .warm_up = warm_up_};
  Transcript display("console");
  Transcript file("console");
  // A dry run shows what the library's own flags ask for.
  const auto note = [&](benchmark::State& state, const Case& one, Role role, int call) {
    plan.wanted.insert(benchmark_name(one.config_id, role));
    plan.repetitions = std::max(plan.repetitions, call + 1);
    state.SkipWithError("");
  };
  if (run_library(cases, {}, note, display, file) == 0) {
    reject("--benchmark_filter matches no benchmark");
  }
  if (plan.wanted.empty()) {
    std::cout << display.text() << std::flush;
    return std::nullopt;
  }
  std::erase_if(cases, [&](const CasePtr& one) {
    return std::ranges::none_of(kRoles, [&](Role role) {
      return plan.wanted.contains(benchmark_name(one->config_id, role));
    });
  });
  if (form_ == RowForm::kMedian) {
    plan.repetitions = processes > 0 ? processes : usual_processes;
    if (processes > 0) form_ = RowForm::kPerProcess;
  }
  if (processes > plan.repetitions)
    reject("--processes: there are only {} repetitions", plan.repetitions);
  constexpr int kMostUnaskedProcesses = 20;
  plan.processes = processes > 0 ? processes : std::min(plan.repetitions, kMostUnaskedProcesses);
  return plan;
}

GoogleBenchmark::Output GoogleBenchmark::play_back(const std::vector<CasePtr>& cases,
                                                   const BenchPlan& plan,
                                                   const BenchRecord& record) const {
  const auto play = [&](benchmark::State& state, const Case& one, Role role, int call) {
    const std::string& id = one.config_id;
    const std::vector<const CaseTiming*> repetitions = record.repetitions_of(id);
    std::string failure = record.failure(id, role);
    if (failure.empty() && std::ssize(repetitions) < plan.repetitions) failure = "it was cut short";
    if (!failure.empty()) return state.SkipWithError(redacted(failure).c_str());
    // Unless repetitions were asked for, a table has one line for a benchmark.
    const double ns = form_ == RowForm::kRepetitions
                          ? repetitions[call]->of(role).ns
                          : record.summary(id).ns[static_cast<size_t>(role)];
    // The library's aggregates need the same count in every repetition.
    const int64_t launches = repetitions.front()->of(role).launches;
    while (state.KeepRunningBatch(launches)) {
      state.SetIterationTime(ns * 1e-9 * static_cast<double>(launches));
    }
    state.SetLabel(label_of(*repetitions[call], role));
    if (role != Role::kCopy) add_rates(state, one.work);
  };
  const bool has_flops =
      std::ranges::any_of(cases, [](const CasePtr& one) { return one->work.flops > 0; });
  Transcript display(display_format_, has_flops);
  Transcript file(file_format_, has_flops);
  run_library(cases, record, play, display, file);
  const auto finished = [&](const Transcript& transcript, const std::string& format) {
    if (format != "json") return transcript.text();
    // The library writes nothing if the filter leaves only copies that had no room.
    const std::string text = transcript.text();
    return complete_results(text.starts_with('{') ? text : R"({"context": {}, "benchmarks": []})",
                            cases, record, form_);
  };
  return {finished(display, display_format_), finished(file, file_format_)};
}

}  // namespace lwstune::internal::inline bench
