#include "cli/bench_progress.h"

#include <fmt/format.h>

#include "cli/options.h"
#include "cli/output.h"

namespace lwstune::cli {

BenchProgress::BenchProgress(const internal::Job& job, const internal::BenchJournal* journal,
                             std::function<void(int)> baseline)
    : job_(job), journal_(journal), baseline_(std::move(baseline)) {
  if (journal != nullptr) record = journal->load();
}

void BenchProgress::started(const internal::RunContext& context) {
  announce_run(context);
  if (journal_ != nullptr) journal_->begin(context);
  record.context = context;
}

void BenchProgress::warn(const std::string& message) {
  bar_.clear();
  cli::warn(message);
}

void BenchProgress::timed(const internal::CaseTiming& timing) {
  record.add(timing);
  if (journal_ != nullptr) journal_->add(timing);
  if (std::exchange(process_, timing.process) != timing.process && job_.plan.processes > 1) {
    bar_.clear();
    say(fmt::format("Process {} of {}", process_ + 1, job_.plan.processes));
  }
  const size_t total = job_.cases.size() * job_.plan.repetitions - job_.plan.done.size();
  bar_.draw(timing.config_id, static_cast<double>(++done_), total);
  if (done_ == total) bar_.clear();
}

void BenchProgress::before_process(int process) {
  if (baseline_ && internal::base_goes_first(process)) baseline_(process);
}

void BenchProgress::after_process(int process) {
  if (baseline_ && !internal::base_goes_first(process)) baseline_(process);
}

void announce_further_process(const std::vector<std::string>& config_ids, int process) {
  say(fmt::format("Process {}, for {} still in doubt", process + 1,
                  config_ids.size() == 1 ? one_line(config_ids[0])
                                         : fmt::format("{} cases", config_ids.size())));
}

int report_benchmarks(const std::vector<internal::CasePtr>& cases,
                      const internal::BenchRecord& record, bool with_table) {
  Scoreboard board;
  int code = kDone;
  size_t skipped = 0;
  for (const internal::CasePtr& one : cases) {
    const internal::CaseSummary summary = record.summary(one->config_id);
    const auto [tuned, fallback, copy] = summary.ns;
    board.add(*one, fallback, tuned, copy, summary.tuned_launch);
    for (const std::string& failure : summary.failures) {
      say(fmt::format("{}: {}: {}", summary.too_large ? "skipped" : "error", one->config_id,
                      failure));
    }
    if (summary.host_clock) warn(one->config_id + ": bad timestamps; timed by the host clock");
    if (summary.lacks_copy)
      say(fmt::format("note: {}: no copy fits in memory beside it", one->config_id));
    if (summary.throttled > 0) {
      warn(fmt::format("{}: the machine was throttled in {} repetitions", one->config_id,
                       summary.throttled));
    }
    skipped += summary.too_large ? 1 : 0;
    if (!summary.failures.empty() && !summary.too_large) {
      code = worse_exit(code, summary.bad_output ? kWrongOutput : kDeviceFailed);
    }
  }
  if (with_table) board.print();
  if (skipped > 0 && skipped == cases.size()) warn("every case was skipped, so nothing was timed");
  return code;
}

}  // namespace lwstune::cli
