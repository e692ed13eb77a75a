#include "tuner/simulate/simulate.h"

#include <algorithm>
#include <deque>

#include "kernels/cpu/plan.h"
#include "kernels/cpu/threads.h"
#include "tuner/case/tune_case.h"
#include "tuner/case/warm_start.h"

namespace lwstune::internal::inline tuner {
namespace {

struct Run {
  std::vector<size_t> winner;  // its row, if there is one
  double seconds = 0;
  std::vector<Replay::Evaluation> trace;
  SearchProgress search;
};

Run run_once(const IndexedLandscape& index, const SimulationOptions& options,
             const SearchStart& start) {
  Replay replay(index, options.compilers, options.budget_seconds);
  const bool has_limit = options.evaluations || std::isfinite(options.budget_seconds);
  std::optional<Entry> entry;
  SearchProgress progress;
  try {
    entry = tune_case(replay,
                      {.mode = options.mode,
                       .start = start,
                       .stop_at = has_limit ? StopAt::kDeadline : StopAt::kConvergence,
                       .most_evaluations = options.evaluations.value_or(INT64_MAX),
                       .deadline = Deadline(usable_seconds(options.budget_seconds)),
                       .on_best = [&](const std::optional<Entry>& best) { entry = best; }},
                      progress)
                .entry;
  } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): as in `tune`, the best so far stands
  }
  Run run{{}, replay.seconds(), replay.evaluations(), std::move(progress)};
  if (entry) run.winner = {index.row_of(entry->config)};
  return run;
}

}  // namespace

void for_each_seed(const SimulationOptions& options, const std::function<void(uint64_t)>& run) {
  const int cores = available_cores();
  const auto seeds = static_cast<int64_t>(options.seeds);
  Threads(cores).for_each_tile(seeds, 1, cores, [&](int64_t begin, int64_t end) {
    for (int64_t seed = begin; seed < end; ++seed) run(seed);
  });
}

Simulation simulate(const Landscape& landscape, const SimulationOptions& options,
                    std::span<const Landscape> before) {
  const IndexedLandscape index(landscape);
  std::vector<Run> runs(options.seeds);
  const std::deque<IndexedLandscape> others(before.begin(), before.end());
  for_each_seed(options, [&](uint64_t seed) {
    SearchStart start{.seed = seed};
    for (const IndexedLandscape& other : others)
      start.earlier.push_back(
          as_earlier_search(run_once(other, {.mode = options.mode}, start).search));
    runs[seed] = run_once(index, options, start);
  });

  const std::vector<size_t>& rows = index.distinct_rows();
  const double optimum = index.best_ms(rows);
  Simulation result;
  for (size_t seed = 0; seed < runs.size(); ++seed) {
    Run& run = runs[seed];
    std::vector<size_t> drawn;
    std::sample(rows.begin(), rows.end(), std::back_inserter(drawn), run.trace.size(),
                std::mt19937_64(seed));
    result.of_optimum += optimum / index.best_ms(run.winner);
    result.random_of_optimum += optimum / index.best_ms(drawn);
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
