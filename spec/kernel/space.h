// The legal candidates of one case. A space may be far too large to list, so it is asked instead:
// for a random candidate, for the neighbours of one, or for all in turn.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "base/json.h"
#include "lwstune/launch_config.h"

namespace lwstune::internal::inline spec {

// A candidate as numbers: its variant's, each parameter's value, and the local size, which is 0, 0,
// 0 where the driver chooses.
using Point = std::vector<int64_t>;

// The value of a parameter that the candidate's variant lacks.
inline constexpr int64_t kNoValue = INT64_MIN;

// Candidates that differ only in the local size share a program, and so a build.
inline std::span<const int64_t> program_of(const Point& point) {
  return std::span(point).first(point.size() - 3);
}
inline std::span<const int64_t, 3> local_size_of(const Point& point) {
  return std::span(point).last<3>();
}
// 0 where the driver chooses.
int64_t group_size_of(const Point& point);
// In doublings, summed over the axes.
double local_size_distance(const Point& a, const Point& b);

class Space {
 public:
  virtual ~Space() = default;

  // Both also work for candidates that are not legal. Empty for an unknown variant or parameter.
  LaunchConfig config_of(const Point& point) const;
  std::optional<Point> point_of(const LaunchConfig& config) const;

  const std::vector<std::string>& params() const { return params_; }

  struct Size {
    double candidates = 0;
    bool is_exact = true;
  };
  virtual Size size() const = 0;
  virtual bool contains(const Point& point) const = 0;

  // The default, and then each other variant's best guess. Empty only if the space is.
  virtual std::vector<Point> best_guesses() const = 0;
  // It may fail where candidates are very rare among the combinations.
  virtual std::optional<Point> random(std::mt19937_64& random) const = 0;
  // Those with another value of one parameter, each at its local size that is most like this one's,
  // and those with only another local size.
  virtual std::vector<Point> neighbours(const Point& point) const = 0;
  // The candidate with these parameters whose local size is most like this one's.
  virtual std::optional<Point> nearest_with_setting(const Point& point) const = 0;
  // Until `visit` returns false. Where the size is not exact, it may leave candidates out.
  virtual void for_each(const std::function<bool(const Point&)>& visit) const = 0;

  // nearest_with_setting() for a config, with the local size of `like` if that is not empty.
  std::optional<Point> point_like(const LaunchConfig& config, const Point& like = {}) const;
  std::optional<LaunchConfig> candidate_like(const LaunchConfig& config) const;
  bool has_other_local_sizes(const Point& point) const;

  // Up to `count` different candidates, in random order.
  std::vector<Point> sample(size_t count, std::mt19937_64& random) const;

  // For another process, where Case::space_from_json() makes the space again.
  virtual Json to_json() const = 0;

 protected:
  std::vector<std::string> variants_;
  std::vector<std::string> params_;
  // By variant and parameter: the values that a point holds as other numbers, such as names.
  std::map<std::pair<std::string, std::string>, std::map<int64_t, ParamValue>> choices_;
};

using SpacePtr = std::shared_ptr<const Space>;

}  // namespace lwstune::internal::inline spec
