// `bench --against-commit`: times a job and its past version in turns, and judges them.
#pragma once

#include "analysis/compare/compare.h"
#include "boards/job.h"
#include "cli/bench_progress.h"

namespace lwstune::cli {

struct CommitGate {
  internal::CompareOptions options;
  std::string counter;
  // Does a job, here or on a board.
  std::function<void(const internal::Job&, internal::BenchObserver&)> time;
  // Is given today's times, before any process is added.
  std::function<void(internal::BenchRecord&)> keep;

  // The job must have a past.
  internal::RunComparison judge(const internal::Job& job) const;
};

}  // namespace lwstune::cli
