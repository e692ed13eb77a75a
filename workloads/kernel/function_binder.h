#pragma once

#include "backends/host/runner/host_runner.h"
#include "workloads/kernel/function_call.h"
#include "workloads/kernel/variant_binder.h"

namespace lwstune::internal::inline workloads {

class FunctionBinder final : public VariantBinder {
 public:
  // `baseline` is given for a reference.
  FunctionBinder(KernelVariant variant, const std::optional<LaunchConfig>& baseline,
                 std::string family_hash, HostRunner& runner);
  FunctionBinder(const FunctionBinder&) = delete;
  FunctionBinder& operator=(const FunctionBinder&) = delete;

  std::vector<LaunchConfig> fallbacks() const override;
  SpacePtr space(const LaunchConfig& best_guess) const override;
  ProgramSource program_of(const LaunchConfig& config) const override;
  Trial try_build(const LaunchConfig& config) const override;
  BufferLaunch bind(const LaunchConfig& config) const override;
  BufferLaunch bind_reference(const std::optional<LocalSize>& /*wanted*/) const override {
    return bind(first_);
  }

 private:
  KernelSpace::Options space_options() const;

  FunctionCall call_;
  bool is_reference_;
  std::string family_hash_;
  HostRunner& runner_;
};

}  // namespace lwstune::internal::inline workloads
