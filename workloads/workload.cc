#include "workloads/workload.h"

namespace lwstune::internal::inline workloads {

std::optional<FinishedBuild> Workload::next_build(const Deadline& deadline) {
  if (queued_.empty() || deadline.passed()) return std::nullopt;
  FinishedBuild finished{std::move(queued_.front())};
  queued_.pop_front();
  const Stopwatch watch;
  finished.trial = build(finished.config);
  finished.seconds = watch.seconds();
  return finished;
}

}  // namespace lwstune::internal::inline workloads
