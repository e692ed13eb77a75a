// Builds one variant of a user's kernel or function for a candidate, and sets its arguments.
#pragma once

#include "spec/kernel/kernel_space.h"
#include "workloads/check/buffer_set.h"

namespace lwstune::internal::inline workloads {

// Making one builds a setting, and fails if none compiles or the arguments do not fit it. The
// failure is kOutOfMemory if the device cannot have its images, and kIllegalLaunch if it has no
// candidate.
class VariantBinder {
 public:
  virtual ~VariantBinder() = default;

  const KernelVariant& variant() const { return variant_; }
  // For messages, such as "argument 1 (y)".
  const std::vector<std::string>& argument_names() const { return argument_names_; }

  // The default values, and else the first that meet the constraints, at the driver's own local
  // size where the kernel can take that.
  const LaunchConfig& first() const { return first_; }
  // A few to try where that cannot run.
  virtual std::vector<LaunchConfig> fallbacks() const = 0;
  virtual SpacePtr space(const LaunchConfig& best_guess) const = 0;

  // Holds structs and typedefs against the arguments too, where that takes a build of its own.
  // Returns a warning for each mismatch that may be meant, and for each type left unchecked.
  virtual std::vector<Diagnostic> check_typedefs() const { return {}; }
  // For an output, where the source says more than the suite.
  virtual std::optional<ElementLayout> members_to_compare(size_t /*slot*/) const { return {}; }

  virtual ProgramSource program_of(const LaunchConfig& config) const = 0;
  virtual Trial try_build(const LaunchConfig& config) const = 0;

  // Fails with kIllegalLaunch for a configuration that the kernel or the device does not allow.
  virtual BufferLaunch bind(const LaunchConfig& config) const = 0;
  // At the local size that a reference must have, or else at `wanted` if it needs one.
  virtual BufferLaunch bind_reference(const std::optional<LocalSize>& wanted) const = 0;

 protected:
  explicit VariantBinder(KernelVariant variant);

  // One candidate for each, and none with the parameters of `first`.
  static std::vector<LaunchConfig> other_settings(const KernelSpace& space,
                                                  const LaunchConfig& first);
  // If none does, the failure is that of `build` for the first.
  LaunchConfig first_that_builds(const std::function<void(const LaunchConfig&)>& build) const;
  // A reference has one setting: the baseline's, as far as it has those parameters.
  LaunchConfig setting_like(const LaunchConfig& baseline) const;

  KernelVariant variant_;
  std::vector<std::string> argument_names_;
  LaunchConfig first_;
};

}  // namespace lwstune::internal::inline workloads
