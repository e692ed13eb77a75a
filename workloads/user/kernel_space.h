// The candidates of a user's kernel: the settings of its parameters and local sizes that meet the
// case's constraints and give a legal launch. It needs no device, and lists nothing until asked.
#pragma once

#include <map>

#include "kernels/opencl/launch.h"
#include "workloads/space.h"
#include "workloads/user/constraint_solver.h"
#include "workloads/user/kernel_description.h"

namespace lwstune::internal {

class KernelSpace final : public Space {
 public:
  struct Options {
    // Only the parameters, and the constraints on those alone.
    bool ignores_launch = false;
    KernelLimits device{};
    size_t largest_free_group = SIZE_MAX;  // of the local sizes that the case leaves open
    // For a kernel that states its own local size, where the case does not.
    std::function<std::optional<LocalSize>(const Params&)> required_size{};
    std::vector<std::string> argument_names{};  // for messages
    LaunchConfig baseline{};
  };

  KernelSpace(KernelDescription description, Options options);
  static SpacePtr from_json(KernelDescription description, const Json& value);
  KernelSpace(const KernelSpace&) = delete;
  KernelSpace& operator=(const KernelSpace&) = delete;

  // In the order of the case's values. Where there is none, it fails and names the constraint.
  LaunchConfig first() const;

  // Fails if an expression does, for any candidate that it lists.
  Size size() const override { return {solver_.count(), solver_.count_is_exact()}; }
  bool contains(const Point& point) const override;
  std::vector<Point> best_guesses() const override;
  std::optional<Point> random(std::mt19937_64& random) const override;
  std::vector<Point> neighbours(const Point& point) const override;
  void for_each(const std::function<bool(const Point&)>& visit) const override;
  Json to_json() const override;

 private:
  // The solver's variables are the sizes, the parameters, and the local size packed into one
  // number.
  size_t first_param() const { return case_.sizes.size(); }
  size_t local_size_place() const { return case_.sizes.size() + case_.params.size(); }
  Point to_point(const Values& values) const;
  Values to_values(const Point& point) const;
  Params named(const Values& values) const;

  std::vector<Variable> variables() const;
  const Values& local_sizes(const Values& values) const;
  Values free_local_sizes(std::span<const size_t> global) const;

  std::vector<Constraint> constraints() const;
  std::vector<size_t> scope_of(std::span<const Expression> expressions) const;
  std::optional<double> evaluate(const Expression& expression, const Values& values) const;
  std::optional<std::vector<size_t>> evaluate_sizes(const std::vector<Expression>& sizes,
                                                    const Values& values) const;
  std::optional<std::string> launch_objection(const Values& values) const;
  Constraint argument_check(size_t argument, const Expression& expression) const;
  [[noreturn]] void fail_as_empty() const;

  bool fit_local_size(Values& values) const;
  bool repair(Values& values, size_t changed) const;

  KernelDescription case_;
  Options options_;
  std::vector<Values> sorted_values_;                          // of each parameter
  mutable std::map<std::vector<size_t>, Values> local_sizes_;  // by the global size
  mutable Values only_local_size_{0};
  mutable Values unpacked_;
  mutable std::string last_objection_;
  ConstraintSolver solver_;
};

}  // namespace lwstune::internal
