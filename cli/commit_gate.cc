#include "cli/commit_gate.h"

#include <set>

#include "analysis/against/process_results.h"
#include "analysis/compare/outcome.h"
#include "analysis/compare/turns.h"
#include "cli/output.h"
#include "workloads/redaction.h"

namespace lwstune::cli {
namespace {

using namespace internal;

// Keeps both sides' times. It passes today's on to `progress`, if there is one.
class TurnsObserver final : public BenchObserver {
 public:
  TurnsObserver(const Job& job, BenchProgress* progress) : job_(job), progress_(progress) {}

  void started(const RunContext& context) override {
    now_.context = past_.context = context;
    if (progress_ != nullptr) progress_->started(context);
  }
  void warn(const std::string& message) override {
    progress_ != nullptr ? progress_->warn(message) : cli::warn(message);
  }
  void timed(const CaseTiming& timing) override {
    now_.add(timing);
    if (progress_ != nullptr) progress_->timed(timing);
  }
  void past_timed(const CaseTiming& timing) override { past_.add(timing); }
  void output_changed(const std::string& config_id, const std::string& how) override {
    warn(fmt::format("{}: the output has changed: {}", config_id, how));
    // A verdict is posted and kept, so it has none of the user's data.
    changes[config_id] = redacted(how);
  }

  Round round(int process, const std::string& counter) const {
    return {results_of_process(job_.past.value().cases, job_.plan, past_, process, counter),
            results_of_process(job_.cases, job_.plan, now_, process, counter)};
  }

  std::map<std::string, std::string> changes;

 private:
  const Job& job_;
  BenchProgress* progress_;
  BenchRecord now_;
  BenchRecord past_;
};

Job further_round(Job job, const std::vector<std::string>& config_ids, int process) {
  const std::set<std::string> wanted(config_ids.begin(), config_ids.end());
  for (std::vector<CasePtr>* cases : {&job.cases, &job.past.value().cases})
    std::erase_if(*cases, [&](const CasePtr& one) { return !wanted.contains(one->config_id); });
  job.plan.repetitions /= std::exchange(job.plan.processes, 1);
  job.plan.earlier_processes = process;
  return job;
}

}  // namespace

RunComparison CommitGate::judge(const Job& job) const {
  BenchProgress progress(job);
  TurnsObserver planned(job, &progress);
  const Stopwatch watch;
  time(job, planned);
  const double seconds = watch.seconds();
  keep(progress.record);
  Round all;
  for (int process = 0; process < job.plan.processes; ++process) {
    const Round one = planned.round(process, counter);
    add_process(all.base, one.base);
    add_process(all.fresh, one.fresh);
  }
  RunComparison comparison =
      compare_in_turns(std::move(all.base), std::move(all.fresh), options, job.plan.processes,
                       seconds, [&](const std::vector<std::string>& config_ids, int process) {
                         announce_further_process(config_ids, process);
                         const Job some = further_round(job, config_ids, process);
                         TurnsObserver further(some, nullptr);
                         time(some, further);
                         return further.round(0, counter);
                       });
  add_changed_outputs(comparison, planned.changes);
  return comparison;
}

}  // namespace lwstune::cli
