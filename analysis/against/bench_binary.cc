#include "analysis/against/bench_binary.h"

#include <re2/re2.h>

#include <filesystem>

#include "base/error.h"
#include "base/read_text.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace lwstune::internal::inline analysis {

BenchBinary::BenchBinary(const std::string& program, const std::vector<std::string>& arguments,
                         const BenchPlan& plan, const HostOptions& host, std::string counter)
    : plan_(plan), counter_(std::move(counter)) {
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

Results BenchBinary::run_process(int process, const std::vector<std::string>& selection) const {
  const TemporaryFolder folder;
  const std::string out = folder.path() + "/results.json";
  const int repetitions =
      (plan_.repetitions - process % plan_.processes + plan_.processes - 1) / plan_.processes;
  std::vector<std::string> command = command_;
  command.insert(command.begin() + 2,
                 {"--out", out, fmt::format("--benchmark_repetitions={}", repetitions)});
  command.insert(command.end(), selection.begin(), selection.end());
  const Finished finished = run_to_end(command);
  // A case that fails there still has its rows.
  if (file_size(out) < 0) {
    fail(finished.code == 2 ? StatusCode::kInvalidArgument : StatusCode::kDeviceError,
         "--against: {} gave no results, and exit code {}:\n{}", command[0], finished.code,
         trimmed(finished.err));
  }
  return parse_results(read_text(out, kMaxResultsBytes), "the results of " + command[0], counter_);
}

std::string filter_for(const std::vector<std::string>& config_ids) {
  // Linux takes 128 KiB, and a regular expression has limits of its own.
  constexpr size_t kLongestFilter = 30000;
  std::string choices;
  for (const std::string& config_id : config_ids) {
    if (choices.size() > kLongestFilter) break;
    if (!choices.empty()) choices += '|';
    choices += RE2::QuoteMeta(config_id);
  }
  return "^(" + choices + ")$";
}

}  // namespace lwstune::internal::inline analysis
