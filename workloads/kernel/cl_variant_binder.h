#pragma once

#include "backends/opencl/runner/cl_runner.h"
#include "workloads/kernel/arg_declaration.h"
#include "workloads/kernel/variant_binder.h"

namespace lwstune::internal::inline workloads {

class ClVariantBinder final : public VariantBinder {
 public:
  ClVariantBinder(KernelVariant variant, ClRunner& runner);
  ClVariantBinder(KernelVariant reference, const LaunchConfig& setting, ClRunner& runner);

  std::vector<LaunchConfig> fallbacks() const override;
  SpacePtr space(const LaunchConfig& best_guess) const override;
  std::vector<Diagnostic> check_typedefs() const override;
  std::optional<ElementLayout> members_to_compare(size_t slot) const override;
  ProgramSource program_of(const LaunchConfig& config) const override {
    return source_of(config).program;
  }
  Trial try_build(const LaunchConfig& config) const override {
    return runner_.build(source_of(config));
  }
  BufferLaunch bind(const LaunchConfig& config) const override;
  BufferLaunch bind_reference(const std::optional<LocalSize>& wanted) const override;

 private:
  struct BoundStage;

  KernelSource source_of(const LaunchConfig& config, size_t stage = 0) const;
  Owned<cl_kernel> build(const LaunchConfig& config, size_t stage) const;
  void require_images(const Params& values, bool fixed_only) const;
  void check_signatures();
  std::vector<ArgDeclaration> probed_args(size_t stage) const;
  KernelSpace::Options space_options() const;
  KernelSpace first_space() const;
  void check_padding(const LaunchConfig& config, size_t stage, const KernelLimits& limits) const;
  BoundStage bind_stage(const LaunchConfig& config, size_t stage) const;
  void set_arguments(BoundStage& bound, size_t stage, const Params& values) const;

  ClRunner& runner_;
  bool is_reference_ = false;
  std::vector<std::vector<ArgDeclaration>> declared_;  // by stage
  KernelLimits first_limits_;
  LaunchConfig built_;  // a setting that compiles
};

}  // namespace lwstune::internal::inline workloads
