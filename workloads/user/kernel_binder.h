// Builds a user's kernel for a candidate, and sets its arguments.
#pragma once

#include "workloads/cl_runner.h"
#include "workloads/user/kernel_space.h"

namespace lwstune::internal {

class KernelBinder {
 public:
  // Builds the baseline, and fails if it does not compile or the arguments do not fit it.
  KernelBinder(KernelDescription description, ClRunner& runner);

  const KernelDescription& description() const { return case_; }
  const std::vector<std::string>& argument_names() const { return argument_names_; }

  // The first parameter values that meet the constraints and can run, at the driver's own local
  // size where the kernel can take that.
  const LaunchConfig& baseline() const { return baseline_; }
  // A warning, if the first that meet the constraints cannot run.
  const std::string& why_not_first() const { return why_not_first_; }
  // As check_typedefs(), for the kernel and its reference.
  std::vector<std::string> check_typedefs() const;
  SpacePtr space() const;

  KernelSource source_of(const Params& params) const { return source_of(case_.program, params); }

  struct Launch {
    Owned<cl_kernel> kernel;
    NdRange range;
  };
  // `buffers` has a handle at each buffer's place among the arguments. Fails with kIllegalLaunch
  // for a configuration that the case, the kernel or the device does not allow.
  Launch bind(const LaunchConfig& config, const std::vector<cl_mem>& buffers) const;
  Launch bind_reference(const std::vector<cl_mem>& buffers) const;

 private:
  KernelSource source_of(const KernelProgram& program, const Params& params) const;
  Owned<cl_kernel> build(const KernelProgram& program, const Params& params) const;
  Params first_that_builds() const;
  void choose_baseline(const KernelSpace& space);
  KernelSpace::Options space_options() const;
  Launch bind_program(const KernelProgram& program, const LaunchConfig& config,
                      const std::vector<cl_mem>& buffers) const;
  void set_arguments(cl_kernel kernel, const Params& values,
                     const std::vector<cl_mem>& buffers) const;

  KernelDescription case_;
  ClRunner& runner_;
  std::vector<std::string> argument_names_;
  KernelLimits first_limits_;
  Params built_;  // a setting that compiles
  LaunchConfig baseline_;
  std::string why_not_first_;
};

}  // namespace lwstune::internal
