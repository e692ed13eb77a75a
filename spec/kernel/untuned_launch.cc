#include "spec/kernel/untuned_launch.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "spec/kernel/launch_rules.h"
#include "spec/kernel/local_sizes.h"

namespace lwstune::internal::inline spec {
namespace {

constexpr size_t kMostSettingsTried = 1000000;
// Where any will do, the one nearest to this is taken.
constexpr double kUsualGroupSize = 64;

bool any_uses(std::span<const Expression> expressions, const std::string& name) {
  return std::ranges::any_of(expressions, [&](const Expression& one) { return one.uses(name); });
}

// Each that divides the global size, and the usual ones that it may be padded to.
std::vector<LocalSize> possible_local_sizes(const AskedLaunch& asked) {
  std::vector<LocalSize> sizes{{1, 1, 1}};
  for (size_t axis = 0; axis < asked.global.size(); ++axis) {
    for (LocalSize size : std::vector(sizes)) {
      const size_t most = asked.limits.max_group_size / (size[0] * size[1] * size[2]);
      while (++size.at(axis) <= std::min(most, asked.global[axis])) {
        if (asked.global[axis] % size.at(axis) == 0) sizes.push_back(size);
      }
    }
  }
  if (asked.may_pad)
    std::ranges::copy(local_sizes_for(asked.global, true, asked.limits), std::back_inserter(sizes));
  return sizes;
}

// Tries each value of what the build leaves open, and keeps the local sizes that fit the launch.
class RuleSolver {
 public:
  RuleSolver(const KernelVariant& variant, size_t stage, const AskedLaunch& asked)
      : variant_(variant),
        stage_(variant.stages[stage]),
        asked_(asked),
        values_(first_values(variant)) {
    const bool is_free = stage_.local.empty();
    std::vector<Expression> deciding = stage_.local;
    for (const Expression& one : variant.constraints) {
      if (is_free && uses_local_size(one)) constraints_.push_back(deciding.emplace_back(one));
    }
    if (is_free) {
      free_sizes_ = possible_local_sizes(asked);
      must_be_unique_ =
          std::ranges::any_of(kLocalSizeNames, [&](auto name) { return is_in_args(name); });
      checks_global_ = std::ranges::any_of(stage_.global, uses_local_size);
    }
    for (const Macro& macro : variant.macros) {
      if (!asked.code.mentions(macro.name) || !asked.code.macros.contains(macro.name)) continue;
      if (macro.expression) deciding.push_back(*macro.expression);
      if (macro.expression || std::holds_alternative<int64_t>(macro.constant))
        seen_macros_.push_back(&macro);
    }
    std::vector<const Parameter*> unknown;
    for (const Parameter& parameter : variant.params) {
      if (!read_built_value(parameter)) unknown.push_back(&parameter);
    }
    for (const Parameter* one : unknown) {
      if (!any_uses(deciding, one->name)) continue;
      open_.push_back(one);
      must_be_unique_ = must_be_unique_ || asked.code.mentions(one->name) || is_in_args(one->name);
      checks_global_ = checks_global_ || any_uses(stage_.global, one->name);
    }
    for (const Parameter* one : unknown) {
      if (checks_global_ && any_uses(stage_.global, one->name) && !any_uses(deciding, one->name))
        open_.push_back(one);
    }
  }

  std::vector<LocalSize> solve() {
    if (std::ranges::any_of(stage_.local, uses_local_size))
      fail(StatusCode::kIllegalLaunch, "it follows the local size of another stage");
    try_values(0);
    if (found_.empty())
      fail(StatusCode::kIllegalLaunch,
           "none that the suite allows fits this build and global size");
    if (must_be_unique_ && found_.size() > 1) {
      fail(StatusCode::kIllegalLaunch, "{}",
           open_.empty() ? "the kernel's arguments were set for one that is not known"
                         : fmt::format("it depends on {}, which the build options do not give",
                                       open_.front()->name));
    }
    std::vector<LocalSize> sizes(found_.begin(), found_.end());
    std::ranges::stable_sort(sizes, {}, [](const LocalSize& size) {
      return std::abs(
          std::log2(static_cast<double>(size[0] * size[1] * size[2]) / kUsualGroupSize));
    });
    return sizes;
  }

 private:
  bool is_in_args(const std::string& name) const {
    return std::ranges::any_of(variant_.args, [&](const KernelArg& arg) {
      return any_uses(arg.extents, name) ||
             std::ranges::any_of(arg.value.elements, [&](const ByValue::Element& element) {
               return element.expression && element.expression->uses(name);
             });
    });
  }

  bool read_built_value(const Parameter& parameter) {
    const auto macro = asked_.code.macros.find(parameter.name);
    const bool is_defined = macro != asked_.code.macros.end();
    // An application's own fallback need not be in the suite's list.
    if (parameter.choices.empty())
      return is_defined &&
             to_status([&] { values_[parameter.name] = parse_integer(macro->second); }).ok();
    return std::ranges::any_of(parameter.values, [&](int64_t index) {
      values_[parameter.name] = index;
      const ParamValue value = parameter.value_at(index);
      if (value == ParamValue(false) && !variant_.zero_when_false.contains(parameter.name))
        return !is_defined && !asked_.code.alone.files.empty() &&
               asked_.code.mentions(parameter.name);
      return is_defined && macro_values_of(define_option("X", value)).at("X") == macro->second;
    });
  }

  bool agrees_with_build(const Macro* macro) const {
    if (macro->expression && macro->expression->tree()->kind != ValueKind::kWhole) return true;
    const ParamValue value = macro->expression ? (*macro->expression)(values_) : macro->constant;
    return asked_.code.macros.at(macro->name) == value_text(value);
  }

  void try_values(size_t next) {
    if (next == open_.size()) return try_local_sizes();
    for (const int64_t value : open_[next]->values) {
      values_[open_[next]->name] = value;
      try_values(next + 1);
    }
  }

  void try_local_sizes() {
    for (size_t i = 0; i < (stage_.local.empty() ? free_sizes_.size() : 1); ++i) {
      if (++tried_ > kMostSettingsTried)
        fail(StatusCode::kIllegalLaunch, "the build options leave too many parameters open");
      // An expression that fails allows nothing.
      std::ignore = to_status([&] {
        const std::optional<LocalSize> size =
            stage_.local.empty() ? free_sizes_[i] : fixed_local_size(stage_, values_);
        if (size && fits(*size)) found_.insert(*size);
      });
    }
  }

  bool fits(const LocalSize& size) {
    for (size_t axis = 0; axis < 3; ++axis)
      values_[kLocalSizeNames[axis]] = static_cast<int64_t>(size[axis]);
    const NdRange range = make_range(asked_.global, size, asked_.may_pad);
    return range_objection(range, asked_.limits).empty() &&
           std::ranges::all_of(seen_macros_,
                               [this](const Macro* one) { return agrees_with_build(one); }) &&
           std::ranges::all_of(constraints_, [&](auto& one) { return one.value(values_) != 0; }) &&
           (!checks_global_ ||
            make_range(sizes_of(stage_.global, values_), size, stage_.bounds_checked).global ==
                range.global);
  }

  const KernelVariant& variant_;
  const KernelStage& stage_;
  const AskedLaunch& asked_;
  Params values_;
  std::vector<Expression> constraints_;  // on a local size that is free
  std::vector<LocalSize> free_sizes_;
  std::vector<const Parameter*> open_;
  std::vector<const Macro*> seen_macros_;  // that the code uses
  bool must_be_unique_ = false;            // the code or the arguments were made for one
  bool checks_global_ = false;             // the global size tells of what is open
  size_t tried_ = 0;
  std::set<LocalSize> found_;
};

}  // namespace

bool allows_any_local_size(const KernelVariant& variant, size_t stage) {
  const KernelStage& launch = variant.stages[stage];
  if (launch.leaves_local_to_driver) return true;
  return launch.local.empty() && !launch.shares_local_size &&
         (stage > 0 || !needs_local_size(variant));
}

std::vector<LocalSize> local_sizes_by_rule(const KernelVariant& variant, size_t stage,
                                           const AskedLaunch& asked) {
  return RuleSolver(variant, stage, asked).solve();
}

}  // namespace lwstune::internal::inline spec
