#pragma once

#include "kernels/op/op_def.h"
#include "kernels/permute/cpu_variants.h"
#include "kernels/permute/opencl_variants.h"

namespace lwstune::internal {

// The base of an op that is a permutation. It only has to give its axes.
class PermuteOp : public OpDef {
 public:
  using OpDef::OpDef;

  ClSpace cl_variants(const Problem& problem, const DeviceLimits& limits) const final {
    return permute_cl_space(make_permutation(problem.in, problem.out, axes(problem)), limits);
  }
  CpuSpace cpu_space(const Problem& problem) const final {
    return permute_cpu_space(make_permutation(problem.in, problem.out, axes(problem)));
  }
  std::vector<std::string> variant_names(std::string_view backend) const final {
    if (backend == "cpu") {
      std::vector<std::string> names{"copy", "runs", "stream", "table"};
      if (reverses() || transposes()) names.insert(names.end(), {"list", "lookup"});
      if (transposes()) names.insert(names.end(), {"strips", "zip", "blocked", "blocked_stream"});
      return names;
    }
    if (reverses()) return {"direct", "gather", "splice", "tile"};
    return {"box", "direct", "gather", "splice", "tile"};
  }
  std::string cl_source() const final { return permute_cl_source(); }
  std::string cpu_source() const final { return permute_cpu_source(); }

 private:
  // Whether the op changes the order of its axes.
  virtual bool transposes() const { return true; }
  virtual bool reverses() const { return false; }
  virtual std::vector<Axis> axes(const Problem& problem) const = 0;
};

}  // namespace lwstune::internal
