#include "workloads/initial_design.h"

#include <algorithm>
#include <set>

namespace lwstune::internal::inline workloads {

std::vector<Point> initial_design(const Space& space, const SearchStart& start) {
  // Each may cost a build, and the more distant ones seldom win.
  const size_t most_hints = start.is_of_one_family ? 8 : 3;
  const std::vector<Point> guesses = space.best_guesses();
  if (guesses.empty()) return {};
  std::vector<Point> design{guesses.front()};
  const auto add = [&](const Point& point) {
    if (std::ranges::count(design, point) == 0) design.push_back(point);
  };
  for (const LaunchConfig& hint : start.hints) {
    // Another size's local size may not divide this one.
    const std::optional<Point> point =
        start.is_of_one_family ? space.point_like(hint) : space.point_of(hint);
    if (design.size() <= most_hints && point && space.contains(*point)) add(*point);
  }
  std::ranges::for_each(guesses, add);
  return design;
}

std::vector<Point> random_fill(const Space& space, const std::vector<Point>& design, uint64_t seed,
                               size_t programs) {
  // Many draws are of a program that is there already.
  constexpr size_t kDrawsForEach = 4;
  std::set<Point> seen;
  const auto is_new = [&](const Point& point) {
    return seen.emplace(program_of(point).begin(), program_of(point).end()).second;
  };
  std::ranges::for_each(design, is_new);
  std::mt19937_64 random(seed);
  std::vector<Point> fill;
  for (const Point& point : space.sample(kDrawsForEach * programs, random)) {
    if (seen.size() < programs && is_new(point)) fill.push_back(point);
  }
  return fill;
}

}  // namespace lwstune::internal::inline workloads
