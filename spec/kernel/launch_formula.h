// One candidate's launch as a function of the sizes. All that follows from its parameters is worked
// out once, so that the rest takes some nanoseconds and allocates nothing.
#pragma once

#include "lwstune/kernel_launch.h"
#include "spec/kernel/extent.h"
#include "spec/kernel/kernel_variant.h"
#include "spec/kernel/size_draws.h"

namespace lwstune::internal::inline spec {

class LaunchFormula {
 public:
  // `family` is as describe_family() gives it, and can be read at the sizes `example`. Where the
  // variant fixes the local size, that of `candidate` does not count.
  LaunchFormula(const Json& family, const Params& example, const DeviceLimits& device,
                const LaunchConfig& candidate);
  LaunchFormula(const LaunchFormula&) = delete;
  LaunchFormula(LaunchFormula&&) = default;

  // Without a local size that follows from the rest.
  const LaunchConfig& choice() const { return choice_; }

  // Writes the stages, the counts and the options. False where that launch would break a
  // constraint or a limit.
  bool evaluate(std::span<const int64_t> sizes, KernelLaunch& launch) const;
  // Empty in that case.
  std::optional<LaunchConfig> candidate_at(std::span<const int64_t> sizes) const;
  // As a stored entry would have it, but for the config_id.
  Recipe recipe_of(const KernelLaunch& launch) const;
  // The part of that which is the same at all sizes.
  const Recipe& outline() const { return outline_; }
  bool has_fixed_options() const { return options_.size() == 1; }
  // Of the first stage. The second is empty unless it is the same at all sizes.
  bool has_fixed_local_size() const;
  std::optional<LocalSize> fixed_local_size() const;

  // What must hold of the sizes, apart from the limits.
  Conditions conditions() const;

  // What a legal launch asks of the device, and a built kernel may not allow: each stage's group
  // size, and each local argument's count.
  std::vector<int64_t> demands(std::span<const int64_t> sizes) const;
  int64_t local_argument_bytes(size_t stage, std::span<const int64_t> sizes) const;
  bool has_fixed_demands() const;
  void limit_demands(std::vector<int64_t> most);

  // Of the first stage, legal or not. The driver's groups count as one item each.
  struct Grid {
    double items = 1;
    double groups = 1;
    double asked_items = 1;  // before padding
  };
  Grid grid_at(std::span<const int64_t> sizes) const;

  // Its parts, for a header that does the same in C.
  struct Stage {
    std::vector<Extent> global;
    std::vector<Extent> local;  // empty where it is left open
    bool pads = false;
    std::optional<Extent> local_bytes{};  // of its arguments
  };
  struct Count {
    std::string name;  // empty if the application is not told
    Extent elements;
    bool is_local = false;
  };
  // Text, and then a value, but for the last.
  struct OptionPiece {
    std::string text;
    Tree value{};
  };
  const Conditions& constraints() const { return conditions_; }
  const std::vector<Stage>& stages() const { return stages_; }
  const std::vector<Count>& counts() const { return counts_; }
  const std::vector<OptionPiece>& option_pieces() const { return options_; }
  const std::vector<int64_t>& most_demands() const { return most_demands_; }
  const DeviceLimits& device() const { return device_; }

 private:
  Tree of_sizes(const Expression& expression) const {
    return substituted(expression.tree(), by_place_);
  }
  void add_stage(const KernelVariant& variant, size_t stage, const Params& indices);
  void add_options(KernelVariant variant, const Params& indices);
  bool evaluate_stage(size_t index, std::span<const int64_t> sizes, lwstune_stage& stage) const;
  bool write_options(std::span<const int64_t> sizes, KernelLaunch& launch) const;

  LaunchConfig choice_;
  DeviceLimits device_;
  std::vector<Tree> by_place_;  // the meaning of each variable but the sizes
  Conditions conditions_;
  std::vector<Stage> stages_;
  std::vector<Count> counts_;
  std::vector<OptionPiece> options_;
  std::vector<int64_t> most_demands_;  // empty for no limit
  Recipe outline_;
};

// Those of a family's constraints that are on the sizes alone, and that all its variants have.
Conditions size_conditions_of(std::span<const KernelVariant> variants);

}  // namespace lwstune::internal::inline spec
