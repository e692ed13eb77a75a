#include "spec/kernel/constraint_solver.h"

#include <algorithm>
#include <bitset>
#include <map>
#include <numeric>

namespace lwstune::internal::inline spec {
namespace {

// A step binds one variable and checks its constraints, in about 0.1 us.
constexpr size_t kListingSteps = 3'000'000;
// Solutions that are this rare cannot be drawn at random, so the listing goes on for longer.
constexpr size_t kRareSolutions = 4096;
constexpr size_t kRareListingSteps = 30'000'000;
constexpr size_t kMostListedValues = size_t{1} << 22;
// A draw that goes astray is better begun again.
constexpr size_t kDrawSteps = 5000;
constexpr size_t kDrawsForAFirst = 2000;
constexpr int kCountingProbes = 256;

using Levels = std::bitset<256>;

}  // namespace

class ConstraintSolver::Component {
 public:
  Component(const std::vector<Variable>& variables, const std::vector<size_t>& members,
            const std::vector<const Constraint*>& constraints)
      : constraints_(constraints) {
    const auto levels_of = [&](const std::vector<size_t>& scope) {
      Levels levels;
      for (size_t i = 0; i < members.size(); ++i)
        levels[i] = std::ranges::count(scope, members[i]) > 0;
      return levels;
    };
    for (const size_t i : members)
      levels_.push_back({i, &variables[i], levels_of(variables[i].needs)});
    for (const Constraint* constraint : constraints) {
      const Levels scope = levels_of(constraint->scope);
      size_t last = members.size() - 1;
      while (last > 0 && !scope[last]) --last;
      levels_[last].checks.emplace_back(constraint, scope);
    }
  }

  // Returns whether it found one, and is empty if it gave up.
  std::optional<bool> first(Values& values) const {
    Walk walk{values, [](const Values&) { return false; }, kRareListingSteps};
    descend(walk, 0);
    if (!walk.gave_up()) return walk.stopped;
    std::mt19937_64 random(0);  // NOLINT(cert-msc51-cpp): every run must have the same baseline
    for (size_t i = 0; i < kDrawsForAFirst; ++i) {
      if (draw(values, random)) return true;
    }
    return std::nullopt;
  }

  void list(Values values) {
    Walk walk{values, {}, kRareListingSteps};
    walk.visit = [&](const Values& solution) {
      keep(solution);
      if (rows() == kRareSolutions) walk.most_steps = kListingSteps;
      return listed_.size() < kMostListedValues;
    };
    descend(walk, 0);
    is_whole_ = !walk.stopped && !walk.gave_up();
    if (!is_whole_ && rows() == 0 && first(values).value_or(false)) keep(values);
    count_ = std::max(static_cast<double>(rows()), is_whole_ ? 0 : estimate(values));
  }

  double count() const { return count_; }
  bool is_whole() const { return is_whole_; }
  size_t rows() const { return listed_.size() / levels_.size(); }

  void take_row(size_t row, Values& values) const {
    for (size_t i = 0; i < levels_.size(); ++i)
      values[levels_[i].place] = listed_[row * levels_.size() + i];
  }

  void take_random(Values& values, std::mt19937_64& random) const {
    if (is_whole_ || !draw(values, random)) take_row(random() % rows(), values);
  }

 private:
  struct Level {
    size_t place;
    const Variable* variable;
    Levels needs;
    std::vector<std::pair<const Constraint*, Levels>> checks{};

    const Values& domain(const Values& values) const {
      return variable->domain_for ? variable->domain_for(values) : variable->domain;
    }
  };

  struct Walk {
    Values& values;
    std::function<bool(const Values&)> visit;
    size_t most_steps;
    std::mt19937_64* random = nullptr;
    size_t steps = 0;
    bool stopped = false;
    bool saw_undefined = false;

    bool gave_up() const { return !stopped && steps > most_steps; }
  };

  void keep(const Values& solution) {
    for (const Level& level : levels_) listed_.push_back(solution[level.place]);
  }

  bool draw(Values& values, std::mt19937_64& random) const {
    Walk walk{values, [](const Values&) { return false; }, kDrawSteps, &random};
    descend(walk, 0);
    return walk.stopped;
  }

  // The scope of the first constraint at this level that is not met.
  static const Levels* conflict_at(const Level& level, Walk& walk) {
    for (const auto& [constraint, scope] : level.checks) {
      const std::optional<bool> is_met = constraint->is_met(walk.values);
      if (!is_met.value_or(true)) return &scope;
      walk.saw_undefined = walk.saw_undefined || !is_met;
    }
    return nullptr;
  }

  void arrive(Walk& walk) const {
    for (size_t i = 0; walk.saw_undefined && i < constraints_.size(); ++i) {
      if (constraints_[i]->is_met(walk.values)) continue;
      // A draw is made in the middle of a search, when it is too late to complain.
      if (walk.random == nullptr) constraints_[i]->fail(walk.values);
      return;
    }
    walk.stopped = !walk.visit(walk.values);
  }

  // Returns the earlier levels whose values could make a difference below.
  Levels descend(Walk& walk, size_t depth) const {
    if (depth == levels_.size()) {
      arrive(walk);
      return Levels().set();
    }
    const Level& level = levels_[depth];
    const Values& domain = level.domain(walk.values);
    size_t at = 0;
    size_t stride = 1;
    if (walk.random != nullptr && domain.size() > 1) {
      at = (*walk.random)() % domain.size();
      do stride = 1 + (*walk.random)() % domain.size();
      while (std::gcd(stride, domain.size()) != 1);
    }
    Levels conflicts = level.needs;
    for (size_t i = 0; i < domain.size() && ++walk.steps <= walk.most_steps; ++i) {
      walk.values[level.place] = domain[at];
      at += at + stride < domain.size() ? stride : stride - domain.size();
      if (const Levels* conflict = conflict_at(level, walk)) {
        conflicts |= *conflict;
        continue;
      }
      const Levels below = descend(walk, depth + 1);
      if (walk.stopped || !below[depth]) return below;
      conflicts |= below;
    }
    return conflicts;
  }

  // Knuth's estimate: the mean, over random paths, of the product of the choices along the path.
  double estimate(Values& values) const {
    std::mt19937_64 random(0);  // NOLINT(cert-msc51-cpp): every run should report the same count
    Walk walk{values, {}, kListingSteps};
    double sum = 0;
    int probes = 0;
    for (; probes < kCountingProbes && !walk.gave_up(); ++probes) {
      double product = 1;
      for (const Level& level : levels_) {
        Values allowed;
        for (const int64_t value : level.domain(values)) {
          values[level.place] = value;
          ++walk.steps;
          if (conflict_at(level, walk) == nullptr) allowed.push_back(value);
        }
        product *= static_cast<double>(allowed.size());
        if (allowed.empty()) break;
        values[level.place] = allowed[random() % allowed.size()];
      }
      sum += product;
    }
    return sum / probes;
  }

  std::vector<Level> levels_;
  std::vector<const Constraint*> constraints_;
  Values listed_;  // a row for each solution
  bool is_whole_ = false;
  double count_ = 0;
};

ConstraintSolver::ConstraintSolver(std::vector<Variable> variables,
                                   std::vector<Constraint> constraints)
    : variables_(std::move(variables)),
      constraints_(std::move(constraints)),
      constraints_on_(variables_.size()) {
  // A variable with one value links nothing. Each of the others is labelled with its component.
  constexpr size_t kConstant = SIZE_MAX;
  std::vector<size_t> labels;
  for (const Variable& variable : variables_) {
    start_.push_back(variable.domain.empty() ? 0 : variable.domain.front());
    labels.push_back(variable.domain.size() == 1 ? kConstant : labels.size());
  }
  const auto choices_in = [&](std::vector<size_t> scope) {
    std::erase_if(scope, [&](size_t i) { return labels[i] == kConstant; });
    return scope;
  };
  const auto link = [&](const std::vector<size_t>& scope) {
    for (const size_t i : scope)
      std::ranges::replace(labels, size_t{labels[i]}, size_t{labels[scope[0]]});
  };
  for (size_t i = 0; i < variables_.size(); ++i) {
    std::vector<size_t> scope = variables_[i].needs;
    scope.push_back(i);
    link(choices_in(scope));
  }
  for (const Constraint& constraint : constraints_) {
    const std::vector<size_t> scope = choices_in(constraint.scope);
    link(scope);
    for (const size_t i : constraint.scope) constraints_on_[i].push_back(&constraint);
    if (scope.size() != 1) continue;
    // Done once here, and not again under every value of the earlier variables.
    Values values = start_;
    std::erase_if(variables_[scope[0]].domain, [&](int64_t value) {
      values[scope[0]] = value;
      return !constraint.is_met(values).value_or(true);
    });
  }

  std::map<size_t, std::pair<std::vector<size_t>, std::vector<const Constraint*>>> parts;
  for (size_t i = 0; i < variables_.size(); ++i) {
    if (labels[i] != kConstant) parts[labels[i]].first.push_back(i);
  }
  for (const Constraint& constraint : constraints_) {
    const std::vector<size_t> scope = choices_in(constraint.scope);
    parts[scope.empty() ? kConstant : labels[scope[0]]].second.push_back(&constraint);
  }
  // Constraints on constants alone are checked under a constant of their own.
  if (parts.contains(kConstant)) {
    parts[kConstant].first = {variables_.size()};
    variables_.push_back({{0}});
    start_.push_back(0);
  }
  for (const auto& [label, part] : parts) {
    components_.push_back(std::make_unique<Component>(variables_, part.first, part.second));
  }
}

ConstraintSolver::~ConstraintSolver() = default;

ConstraintSolver::First ConstraintSolver::first() const {
  Values values = start_;
  for (const auto& component : components_) {
    const std::optional<bool> found = component->first(values);
    if (!found.value_or(false)) return {std::nullopt, !found};
  }
  return {values};
}

const std::vector<std::unique_ptr<ConstraintSolver::Component>>& ConstraintSolver::listed() const {
  for (const auto& component : components_) {
    if (component->count() == 0) component->list(start_);
  }
  return components_;
}

double ConstraintSolver::count() const {
  double product = 1;
  for (const auto& component : listed()) product *= component->count();
  return product;
}

bool ConstraintSolver::count_is_exact() const {
  return std::ranges::all_of(listed(), &Component::is_whole);
}

Values ConstraintSolver::random(std::mt19937_64& random) const {
  Values values = start_;
  for (const auto& component : listed()) component->take_random(values, random);
  return values;
}

void ConstraintSolver::for_each(const std::function<bool(const Values&)>& visit) const {
  Values values = start_;
  std::vector<size_t> rows(listed().size());
  for (size_t turning = 0;;) {
    for (size_t i = 0; i < rows.size(); ++i) components_[i]->take_row(rows[i], values);
    if (!visit(values)) return;
    for (turning = 0; turning < rows.size() && ++rows[turning] == components_[turning]->rows();
         ++turning) {
      rows[turning] = 0;
    }
    if (turning == rows.size()) return;
  }
}

bool ConstraintSolver::allows(const Values& values, size_t variable,
                              std::optional<size_t> unbound) const {
  return std::ranges::all_of(constraints_on_[variable], [&](const Constraint* constraint) {
    return (unbound && std::ranges::count(constraint->scope, *unbound) > 0) ||
           constraint->is_met(values).value_or(false);
  });
}

}  // namespace lwstune::internal::inline spec
