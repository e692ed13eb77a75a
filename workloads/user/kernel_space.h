// The candidates of a user's kernel, and the launch that each one means.
#pragma once

#include "workloads/cl_runner.h"
#include "workloads/user/kernel_description.h"

namespace lwstune::internal {

constexpr size_t kMaxCandidates = 200000;

class KernelSpace {
 public:
  // Builds the baseline, and fails if it does not compile or the arguments do not fit it.
  KernelSpace(KernelDescription description, ClRunner& runner);

  const KernelDescription& description() const { return case_; }
  const std::vector<std::string>& argument_names() const { return argument_names_; }

  // The baseline first: the first parameter values that meet the constraints, at the driver's own
  // local size where the kernel can take that.
  const std::vector<LaunchConfig>& candidates() const { return candidates_; }

  KernelSource source_of(const KernelProgram& program, const Params& params) const;

  struct Launch {
    Owned<cl_kernel> kernel;
    NdRange range;
  };
  // `buffers` has a handle at each buffer's place among the arguments. Fails with kIllegalLaunch
  // for a configuration that the case, the kernel or the device does not allow.
  Launch bind(const LaunchConfig& config, const std::vector<cl_mem>& buffers) const;
  Launch bind_reference(const std::vector<cl_mem>& buffers) const;

 private:
  Params values_of(const LaunchConfig& config) const;
  bool meets_constraints(const Params& values, bool with_local_size) const;
  bool needs_local_size() const;
  Owned<cl_kernel> build(const KernelProgram& program, const Params& params) const;
  std::vector<Params> allowed_settings() const;
  std::vector<std::optional<LocalSize>> free_local_sizes(const Params& params,
                                                         const KernelLimits& limits) const;
  void list_candidates(const std::vector<Params>& settings, const KernelLimits& limits);
  Launch bind_program(const KernelProgram& program, const LaunchConfig& config,
                      const std::vector<cl_mem>& buffers) const;
  void set_arguments(cl_kernel kernel, const Params& values,
                     const std::vector<cl_mem>& buffers) const;

  KernelDescription case_;
  ClRunner& runner_;
  std::vector<std::string> argument_names_;
  std::vector<LaunchConfig> candidates_;
};

}  // namespace lwstune::internal
