#include "workloads/workload.h"

#include <array>

namespace lwstune::internal {

std::string Trial::reason() const {
  constexpr std::array kNames{"ok",
                              "not legal",
                              "failed to build",
                              "refused",
                              "hung",
                              "crashed",
                              "exited",
                              "wrote outside its output",
                              "wrote nothing",
                              "wrong output",
                              "bad timestamps"};
  const std::string name = kNames.at(static_cast<size_t>(fault));
  return detail.empty() ? name : name + ": " + detail;
}

std::optional<FinishedBuild> Workload::next_build(const Deadline& deadline) {
  if (queued_.empty() || deadline.passed()) return std::nullopt;
  FinishedBuild finished{std::move(queued_.front())};
  queued_.pop_front();
  const Stopwatch watch;
  finished.trial = build(finished.config);
  finished.seconds = watch.seconds();
  return finished;
}

}  // namespace lwstune::internal
