// Finds, counts and draws the combinations of values that meet a set of constraints.
//
// Variables that no constraint links form separate components, and the solutions are the product of
// theirs. Each component is searched by backtracking with conflict-directed backjumping: a
// constraint is checked as soon as its variables are bound, and a dead end goes back to the last
// variable that had a part in it. A component's solutions are listed where that is quick. Otherwise
// they are drawn by the same search in random order, and their number is estimated.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <vector>

namespace lwstune::internal::inline spec {

// One for each variable.
using Values = std::vector<int64_t>;

struct Variable {
  Values domain;
  // In place of `domain`, where it depends on the earlier variables in `needs`. Never empty.
  std::function<const Values&(const Values&)> domain_for{};
  std::vector<size_t> needs{};
};

struct Constraint {
  std::vector<size_t> scope;
  // Empty where it is undefined, as after a division by zero. Another constraint may rule those
  // values out, so that is a mistake only in what would otherwise be a solution.
  std::function<std::optional<bool>(const Values&)> is_met;
  // Throws for that mistake.
  std::function<void(const Values&)> fail;
};

class ConstraintSolver {
 public:
  // At most 255 variables may have several values.
  ConstraintSolver(std::vector<Variable> variables, std::vector<Constraint> constraints);
  ~ConstraintSolver();

  struct First {
    std::optional<Values> values;
    bool gave_up = false;
  };
  // The first in the order of the variables and their domains or, if that takes too long, any.
  First first() const;

  // These list the components on first use, and need a solution to exist.
  double count() const;
  bool count_is_exact() const;
  Values random(std::mt19937_64& random) const;
  void for_each(const std::function<bool(const Values&)>& visit) const;

  // Whether the constraints on `variable` are met, leaving out any that also use `unbound`.
  bool allows(const Values& values, size_t variable, std::optional<size_t> unbound = {}) const;

 private:
  class Component;

  const std::vector<std::unique_ptr<Component>>& listed() const;

  std::vector<Variable> variables_;
  std::vector<Constraint> constraints_;
  Values start_;  // has the value of each variable that has only one
  std::vector<std::unique_ptr<Component>> components_;
  std::vector<std::vector<const Constraint*>> constraints_on_;
};

}  // namespace lwstune::internal::inline spec
