#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

#include "bench/runner.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "kernels/core/error.h"
#include "kernels/core/text.h"

namespace lwstune::cli {
namespace {

using namespace internal;

struct BenchFlags {
  WorkOptions work;
  std::string database;
  std::string out;
  std::vector<std::string> flags;
};

// Another format on standard output must be all that is there.
bool prints_console_table(const std::vector<std::string>& flags) {
  return std::ranges::none_of(flags, [](const std::string& flag) {
    return flag.starts_with("--benchmark_format=") && flag != "--benchmark_format=console";
  });
}

int report_benchmarks(const std::vector<BenchOutcome>& outcomes, bool with_table) {
  Scoreboard board;
  bool bad_output = false;
  bool failed = !outcomes.empty() && std::ranges::all_of(outcomes, &BenchOutcome::too_large);
  for (const BenchOutcome& outcome : outcomes) {
    const auto [tuned, fallback, copy] = outcome.ns;
    board.add(outcome.config_id, fallback, tuned, copy,
              tuned > 0 ? outcome.tuned_config + ", " + outcome.source : "");
    for (const std::string& failure : outcome.failures) {
      say(fmt::format("{}: {}: {}", outcome.too_large ? "skipped" : "error", outcome.config_id,
                      failure));
    }
    if (outcome.host_clock) {
      say(fmt::format("warning: {}: bad timestamps; timed by the host clock", outcome.config_id));
    }
    bad_output = bad_output || outcome.bad_output;
    failed = failed || (!outcome.failures.empty() && !outcome.too_large);
  }
  if (with_table && !outcomes.empty()) {
    print("");
    board.print();
  }
  if (bad_output) return kWrongOutput;
  return failed ? kDeviceFailed : kDone;
}

int bench(const BenchFlags& options) {
  const std::vector<Case> cases = select_cases(options.work.selection);
  const WorkerOptions worker = options.work.worker();
  Database database;
  if (!options.database.empty()) require(database.load(options.database));

  // The library writes as it goes, so it gets a file in memory. Old results outlive a failed run.
  const Descriptor results(memfd_create("results", MFD_CLOEXEC));
  const std::string results_path = fmt::format("/proc/self/fd/{}", results.get());
  std::vector<std::string> flags;
  std::string out = options.out;
  for (const std::string& flag : options.flags) {
    constexpr std::string_view kOut = "--benchmark_out=";
    if (!flag.starts_with(kOut)) {
      flags.push_back(flag);
    } else if (!std::exchange(out, flag.substr(kOut.size())).empty()) {
      reject("give one of --out and --benchmark_out");
    }
  }
  if (!out.empty()) {
    std::vector<std::string> inputs = options.work.selection.suites;
    inputs.push_back(options.database);
    for (const Case& one : cases) inputs.insert(inputs.end(), one.files.begin(), one.files.end());
    check_output(out, inputs);
    flags.push_back("--benchmark_out=" + results_path);
  }
  initialize_benchmarks(flags);

  if (cases.empty()) {
    say("This shard has no cases.");
    if (!out.empty()) replace_file(out, R"({"context": {}, "benchmarks": []})");
    return kDone;
  }

  RemoteWorkload workload(worker);
  announce_device(workload.description(), workload.advice());
  const std::vector<BenchOutcome> outcomes = run_benchmarks(cases, database, workload);
  if (!out.empty() && !outcomes.empty()) replace_file(out, read_file(results_path, INT64_MAX));
  return report_benchmarks(outcomes, prints_console_table(flags));
}

}  // namespace

void add_bench(Command& root) {
  static BenchFlags options;
  Command command = root.subcommand(
      "bench", "Time tuned against default against a plain copy; takes any --benchmark_* flag",
      "lwstune bench large --db tuning.json --out results.json --benchmark_repetitions=5");
  options.work.add_to(command);
  command.option("--db", options.database, "FILE", "the database that `tuned` comes from");
  command.option("--out", options.out, "FILE", "write Google Benchmark's JSON here");
  command.leftovers(options.flags);
  command.action([] { return bench(options); });
}

}  // namespace lwstune::cli
