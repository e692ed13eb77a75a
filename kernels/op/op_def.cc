#include "kernels/op/op_def.h"

#include "base/error.h"
#include "kernels/opencl/without_int64.h"
#include "spec/values/data_type.h"

namespace lwstune::internal {

std::vector<int64_t> parameter(const Op& op, const std::string& name, size_t count, int64_t least,
                               const std::vector<int64_t>& fallback) {
  const auto given = op.parameters.find(name);
  if (given == op.parameters.end()) {
    if (fallback.empty()) reject("field '{}': {} needs it", name, op.name);
    return fallback;
  }
  if (given->second.size() != count) reject("field '{}': it takes {} numbers", name, count);
  for (const int64_t value : given->second) {
    if (value < least) reject("field '{}': {} is less than {}", name, value, least);
    if (value > kMaxTensorBytes) reject("field '{}': {} is past the limit of 2^40", name, value);
  }
  return given->second;
}

std::string id_prefix(const Op& op, Layout layout, DataType dtype, Nchw extents) {
  return fmt::format("{}_{}_{}_{}x{}x{}x{}", op.name, layout_name(layout), traits(dtype).name,
                     extents.n, extents.c, extents.h, extents.w);
}

ClSpace OpDef::cl_space(const Problem& problem, const DeviceLimits& limits) const {
  ClSpace space = cl_variants(problem, limits);
  if (limits.has_int64) return space;
  for (ClVariant& variant : space) {
    variant.plan = [usual = std::move(variant.plan)](const Params& params) {
      std::optional<ClPlan> plan = usual(params);
      if (plan) plan->program.text = without_int64(std::move(plan->program.text));
      return plan;
    };
  }
  return space;
}

}  // namespace lwstune::internal
