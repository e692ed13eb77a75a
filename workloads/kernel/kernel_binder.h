// A user's case on one device: the variants that can run there, its reference, and its baseline.
#pragma once

#include "spec/kernel/kernel_description.h"
#include "workloads/kernel/variant_binder.h"
#include "workloads/target.h"

namespace lwstune::internal::inline workloads {

class KernelBinder {
 public:
  // Fails for a mistake in any variant, and if none can run; with kOutOfMemory if that is for want
  // of images.
  KernelBinder(KernelDescription description, Target& target);

  const KernelDescription& description() const { return case_; }
  // For messages, such as "argument 1 (y)".
  std::string buffer_name(size_t slot) const;

  // Why each variant that is left out cannot run here. One that does not compile may be written for
  // another device.
  const std::vector<Error>& left_out() const { return left_out_; }
  // Of likely mistakes. It builds more, and fails for types that certainly differ.
  std::vector<Diagnostic> warnings() const;

  // The first variant's first candidate, or else another that can run.
  const LaunchConfig& baseline() const { return baseline_; }
  // A warning, if it is another.
  const std::string& why_not_first() const { return why_not_first_; }
  SpacePtr space() const;
  bool uses_buffer(size_t slot) const;
  // For an output, as the first variant's kernel declares it.
  ElementLayout members_to_compare(size_t slot) const;

  // These fail with kIllegalLaunch for what the case, the kernel or the device does not allow.
  ProgramSource program_of(const LaunchConfig& config) const;
  Trial build(const LaunchConfig& config) const;
  BufferLaunch bind(const LaunchConfig& config) const;
  BufferLaunch bind_reference() const;

 private:
  const VariantBinder& binder_of(const LaunchConfig& config) const;
  // `baseline` is given for the reference.
  std::unique_ptr<VariantBinder> make_binder(const KernelVariant& variant,
                                             const std::optional<LaunchConfig>& baseline,
                                             Target& target) const;
  void add_variants(Target& target);
  void choose_baseline();

  KernelDescription case_;
  std::vector<std::unique_ptr<VariantBinder>> variants_;
  std::unique_ptr<VariantBinder> reference_;
  std::vector<Error> left_out_;
  LaunchConfig baseline_;
  std::string why_not_first_;
};

}  // namespace lwstune::internal::inline workloads
