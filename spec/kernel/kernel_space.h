// The candidates of one variant of a user's kernel: the settings of its parameters and local sizes
// that meet its constraints and give a legal launch. It needs no device, and lists nothing until
// asked.
#pragma once

#include <map>

#include "spec/kernel/constraint_solver.h"
#include "spec/kernel/kernel_variant.h"
#include "spec/kernel/space.h"
#include "spec/values/launch_geometry.h"

namespace lwstune::internal::inline spec {

class KernelSpace final : public Space {
 public:
  struct Options {
    // Only the parameters, and the constraints on those alone.
    bool ignores_launch = false;
    KernelLimits device{};
    size_t largest_free_group = SIZE_MAX;  // of the local sizes that the case leaves open
    // For a kernel that states its own local size, where the case does not.
    std::function<std::optional<LocalSize>(const LaunchConfig&)> required_size{};
    std::vector<std::string> argument_names{};  // for messages
    LaunchConfig baseline{};
  };

  KernelSpace(KernelVariant variant, Options options);
  static SpacePtr from_json(KernelVariant variant, const Json& value);
  KernelSpace(const KernelSpace&) = delete;
  KernelSpace& operator=(const KernelSpace&) = delete;

  // With the default values, and otherwise in the order of the lists. Where there is none, it fails
  // and names the constraint; with kIllegalLaunch if there is no candidate at all.
  LaunchConfig first() const;

  // Fails if an expression does, for any candidate that it lists.
  Size size() const override { return {solver_.count(), solver_.count_is_exact()}; }
  bool contains(const Point& point) const override;
  std::vector<Point> best_guesses() const override;
  std::optional<Point> random(std::mt19937_64& random) const override;
  std::vector<Point> neighbours(const Point& point) const override;
  std::optional<Point> nearest_with_setting(const Point& point) const override;
  void for_each(const std::function<bool(const Point&)>& visit) const override;
  Json to_json() const override;

 private:
  // The solver's variables are the sizes, the parameters, and the local size packed into one
  // number.
  size_t first_param() const { return variant_.sizes.size(); }
  size_t local_size_place() const { return variant_.sizes.size() + variant_.params.size(); }
  size_t place_of(const std::string& parameter) const;
  Point to_point(const Values& values) const;
  Values to_values(const Point& point) const;
  Params named(const Values& values) const;

  std::vector<Variable> variables(const Params& fixed = {}) const;
  const Values& local_sizes(const Values& values) const;
  Values free_local_sizes(std::span<const size_t> global) const;

  std::vector<Constraint> constraints() const;
  std::vector<size_t> scope_of(std::span<const Expression> expressions) const;
  std::optional<double> evaluate(const Expression& expression, const Values& values) const;
  std::optional<std::vector<size_t>> evaluate_sizes(const std::vector<Expression>& sizes,
                                                    const Values& values) const;
  std::optional<std::string> launch_objection(const Values& values) const;
  std::optional<std::string> later_launch_objection(size_t stage, const Values& values) const;
  Constraint launch_check(size_t stage) const;
  Constraint value_check(const std::vector<PathStep>& field, const Expression& expression,
                         std::optional<DataType> type) const;
  void add_value_checks(std::vector<Constraint>& all) const;
  Diagnostic why_empty(const Params& fixed) const;

  bool fit_local_size(Values& values) const;
  bool repair(Values& values, size_t changed) const;

  KernelVariant variant_;
  Options options_;
  std::vector<Values> sorted_values_;                          // of each parameter
  mutable std::map<std::vector<size_t>, Values> local_sizes_;  // by the global size
  mutable Values only_local_size_{0};
  mutable Values unpacked_;
  mutable std::pair<size_t, std::string> last_objection_;  // and its stage
  ConstraintSolver solver_;
};

}  // namespace lwstune::internal::inline spec
