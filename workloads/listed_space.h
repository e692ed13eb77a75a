// A space that is small enough to be given as a list.
#pragma once

#include "spec/kernel/space.h"

namespace lwstune::internal::inline workloads {

class ListedSpace final : public Space {
 public:
  // The first is the default, and each variant's first is its best guess. Repeats are dropped.
  explicit ListedSpace(std::span<const LaunchConfig> candidates);
  explicit ListedSpace(const Json& value);

  Size size() const override { return {static_cast<double>(sorted_.size())}; }
  bool contains(const Point& point) const override;
  std::vector<Point> best_guesses() const override { return best_guesses_; }
  std::optional<Point> random(std::mt19937_64& random) const override;
  std::vector<Point> neighbours(const Point& point) const override;
  std::optional<Point> nearest_with_setting(const Point& point) const override;
  void for_each(const std::function<bool(const Point&)>& visit) const override;
  Json to_json() const override;

 private:
  std::vector<Point> best_guesses_;
  std::vector<Point> sorted_;
};

}  // namespace lwstune::internal::inline workloads
