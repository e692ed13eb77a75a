#include "tuner/simulate/simulate.h"

#include <algorithm>

#include "kernels/cpu/plan.h"
#include "kernels/cpu/threads.h"
#include "tuner/case/tune_case.h"

namespace lwstune::internal::inline tuner {
namespace {

struct Run {
  std::vector<size_t> winner;  // its row, if there is one
  double seconds = 0;
  std::vector<Replay::Evaluation> trace;
};

double best_time(const Landscape& landscape, const std::vector<size_t>& rows) {
  double best = INFINITY;
  for (const size_t row : rows) best = std::min(best, landscape.times_ms[row].value_or(best));
  return best;
}

Run run_once(const IndexedLandscape& index, const SimulationOptions& options, uint64_t seed) {
  Replay replay(index, options.compilers, options.budget_seconds);
  const bool has_limit = options.evaluations || std::isfinite(options.budget_seconds);
  std::optional<Entry> entry;
  SearchProgress progress;
  try {
    entry = tune_case(replay,
                      {.mode = options.mode,
                       .start = {.seed = seed},
                       .stop_at = has_limit ? StopAt::kDeadline : StopAt::kConvergence,
                       .most_evaluations = options.evaluations.value_or(INT64_MAX),
                       .deadline = Deadline(usable_seconds(options.budget_seconds)),
                       .on_best = [&](const std::optional<Entry>& best) { entry = best; }},
                      progress)
                .entry;
  } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): as in `tune`, the best so far stands
  }
  Run run{{}, replay.seconds(), replay.evaluations()};
  if (entry) run.winner = {index.row_of(entry->config)};
  return run;
}

}  // namespace

Simulation simulate(const Landscape& landscape, const SimulationOptions& options) {
  const IndexedLandscape index(landscape);
  std::vector<Run> runs(options.seeds);
  const int cores = available_cores();
  Threads(cores).for_each_tile(std::ssize(runs), 1, cores, [&](int64_t begin, int64_t end) {
    for (int64_t seed = begin; seed < end; ++seed) runs[seed] = run_once(index, options, seed);
  });

  const std::vector<size_t>& rows = index.distinct_rows();
  const double optimum = best_time(landscape, rows);
  Simulation result;
  for (size_t seed = 0; seed < runs.size(); ++seed) {
    Run& run = runs[seed];
    std::vector<size_t> drawn;
    std::sample(rows.begin(), rows.end(), std::back_inserter(drawn), run.trace.size(),
                std::mt19937_64(seed));
    result.of_optimum += optimum / best_time(landscape, run.winner);
    result.random_of_optimum += optimum / best_time(landscape, drawn);
    result.seconds += run.seconds;
    result.evaluations += static_cast<double>(run.trace.size());
    result.traces.push_back(std::move(run.trace));
  }
  for (double* sum :
       {&result.of_optimum, &result.random_of_optimum, &result.seconds, &result.evaluations}) {
    *sum /= static_cast<double>(runs.size());
  }
  return result;
}

}  // namespace lwstune::internal::inline tuner
