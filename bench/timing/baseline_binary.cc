#include "bench/timing/baseline_binary.h"

#include <filesystem>

#include "base/error.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace lwstune::internal {

BaselineBinary::BaselineBinary(const std::string& program, std::vector<std::string> arguments,
                               const BenchPlan& plan, const HostOptions& host)
    : plan_(plan) {
  // A bare name means the file here, if there is one, and otherwise one on the PATH.
  std::error_code missing;
  const bool here = std::filesystem::is_regular_file(program, missing);
  command_ = {here ? std::filesystem::absolute(program).string() : program, "bench"};
  Finished help{};
  const Status status = to_status([&] { help = run_to_end({command_[0], "bench", "--help"}); });
  if (!status.ok()) reject("--against: {}", status.message());
  if (help.code != 0 || help.out.find("--shard") == std::string::npos) {
    reject("--against: {} is not an lwstune that runs here. {}", program, trimmed(help.err));
  }
  command_.push_back(fmt::format("--benchmark_min_time={}", plan.min_time));
  command_.push_back(fmt::format("--benchmark_min_warmup_time={}", plan.warm_up));
  if (help.out.find("--processes") != std::string::npos) {
    // It inherits the cores that this process is pinned to.
    command_.insert(command_.end(), {"--processes=1", "--cores=all", "--sysfs", host.sysfs});
    if (plan.cold) command_.emplace_back("--cold");
    if (host.max_temperature > 0)
      command_.push_back(fmt::format("--max-temp={}", host.max_temperature));
  } else if (plan.cold || host.max_temperature > 0) {
    reject("--against: {} is too old for --cold and --max-temp", program);
  }
  command_.insert(command_.end(), arguments.begin(), arguments.end());
}

void BaselineBinary::run_process(int process) {
  const TemporaryFolder folder;
  const std::string out = folder.path() + "/results.json";
  const int repetitions = (plan_.repetitions - process + plan_.processes - 1) / plan_.processes;
  std::vector<std::string> command = command_;
  command.insert(command.begin() + 2,
                 {"--out", out, fmt::format("--benchmark_repetitions={}", repetitions)});
  const Finished finished = run_to_end(command);
  // A case that fails there still has its rows.
  if (file_size(out) < 0) {
    fail(finished.code == 2 ? StatusCode::kInvalidArgument : StatusCode::kDeviceError,
         "--against: {} gave no results, and exit code {}:\n{}", command[0], finished.code,
         trimmed(finished.err));
  }
  absorb(parse_results(read_file(out, kMaxResultsBytes), "the results of " + command[0]));
}

void BaselineBinary::absorb(const Results& turn) {
  if (results_.context.empty()) results_.context = turn.context;
  for (Benchmark benchmark : turn.benchmarks) {
    if (!benchmark.samples_ns.empty()) benchmark.samples_ns = {benchmark.typical_ns()};
    const auto [place, fresh] = places_.emplace(benchmark.name, results_.benchmarks.size());
    if (fresh) {
      results_.benchmarks.push_back(std::move(benchmark));
    } else if (Benchmark& all = results_.benchmarks[place->second]; benchmark.state > all.state) {
      all = std::move(benchmark);
    } else if (all.state == Benchmark::State::kTimed) {
      all.samples_ns.push_back(benchmark.typical_ns());
      all.throttled = all.throttled || benchmark.throttled;
    }
  }
}

}  // namespace lwstune::internal
