// Builds one variant of a user's kernel for a candidate, and sets its arguments.
#pragma once

#include "backends/opencl/runner/cl_runner.h"
#include "spec/kernel/kernel_space.h"
#include "workloads/check/buffer_set.h"
#include "workloads/kernel/arg_declaration.h"

namespace lwstune::internal::inline workloads {

class VariantBinder {
 public:
  // Builds one setting, and fails if none compiles or the arguments do not fit it. The failure is
  // kOutOfMemory if the device cannot have its images, and kIllegalLaunch if it has no candidate.
  VariantBinder(KernelVariant variant, ClRunner& runner);
  // For a reference, which has one setting.
  VariantBinder(KernelVariant reference, const LaunchConfig& setting, ClRunner& runner);

  const KernelVariant& variant() const { return variant_; }
  // For messages, such as "argument 1 (y)".
  const std::vector<std::string>& argument_names() const { return argument_names_; }

  // The default values, and else the first that meet the constraints, at the driver's own local
  // size where the kernel can take that.
  const LaunchConfig& first() const { return first_; }
  // A few to try where that cannot run.
  std::vector<LaunchConfig> fallbacks() const;
  SpacePtr space(const LaunchConfig& best_guess) const;

  // Holds structs and typedefs against the arguments too, which takes a build of its own. Returns a
  // warning for each mismatch that may be meant, and for each type left unchecked.
  std::vector<Diagnostic> check_typedefs() const;
  // For an output. Empty if no stage takes it.
  std::optional<ElementLayout> members_to_compare(size_t slot) const;

  KernelSource source_of(const LaunchConfig& config, size_t stage = 0) const;

  // Fails with kIllegalLaunch for a configuration that the kernel or the device does not allow.
  BufferLaunch bind(const LaunchConfig& config) const;
  // At the local size that a reference must have, or else at `wanted` if it needs one.
  BufferLaunch bind_reference(const std::optional<LocalSize>& wanted) const;

 private:
  struct BoundStage;

  Owned<cl_kernel> build(const LaunchConfig& config, size_t stage) const;
  void require_images(const Params& values, bool fixed_only) const;
  LaunchConfig first_that_builds() const;
  void check_signatures();
  std::vector<ArgDeclaration> probed_args(size_t stage) const;
  KernelSpace::Options space_options() const;
  KernelSpace first_space() const;
  void check_padding(const LaunchConfig& config, size_t stage, const KernelLimits& limits) const;
  BoundStage bind_stage(const LaunchConfig& config, size_t stage) const;
  void set_arguments(BoundStage& bound, size_t stage, const Params& values) const;

  KernelVariant variant_;
  ClRunner& runner_;
  bool is_reference_ = false;
  std::vector<std::string> argument_names_;
  std::vector<std::vector<ArgDeclaration>> declared_;  // by stage
  KernelLimits first_limits_;
  LaunchConfig built_;  // a setting that compiles
  LaunchConfig first_;
};

}  // namespace lwstune::internal::inline workloads
