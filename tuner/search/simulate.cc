#include "tuner/search/simulate.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "kernels/cpu/plan.h"
#include "kernels/cpu/threads.h"
#include "tuner/search/search.h"

namespace lwstune::internal {
namespace {

double best_time(const Landscape& landscape, const std::vector<size_t>& rows) {
  double best = std::numeric_limits<double>::infinity();
  for (const size_t row : rows) best = std::min(best, landscape.times_ms[row].value_or(best));
  return best;
}

std::vector<size_t> searched_rows(const Landscape& landscape, size_t evaluations, uint64_t seed) {
  Search search(landscape.candidates, evaluations, seed);
  std::vector<size_t> rows;
  while (rows.size() < evaluations) {
    const std::optional<size_t> row = search.next();
    if (!row) break;
    search.tell(*row, landscape.times_ms[*row]);
    rows.push_back(*row);
  }
  return rows;
}

}  // namespace

Simulation simulate(const Landscape& landscape, size_t evaluations, size_t seeds) {
  Simulation result{.traces = std::vector<std::vector<size_t>>(seeds)};
  const int cores = available_cores();
  Threads(cores).for_each_tile(
      std::ssize(result.traces), 1, cores, [&](int64_t begin, int64_t end) {
        for (int64_t seed = begin; seed < end; ++seed) {
          result.traces[seed] = searched_rows(landscape, evaluations, seed);
        }
      });

  std::vector<size_t> all(landscape.candidates.size());
  std::iota(all.begin(), all.end(), 0);
  const double optimum = best_time(landscape, all);
  for (size_t seed = 0; seed < seeds; ++seed) {
    std::vector<size_t> drawn;
    std::sample(all.begin(), all.end(), std::back_inserter(drawn), evaluations,
                std::mt19937_64(seed));
    result.of_optimum += optimum / best_time(landscape, result.traces[seed]);
    result.random_of_optimum += optimum / best_time(landscape, drawn);
  }
  result.of_optimum /= static_cast<double>(seeds);
  result.random_of_optimum /= static_cast<double>(seeds);
  return result;
}

}  // namespace lwstune::internal
