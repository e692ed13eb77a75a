#include "backends/opencl/context.h"
#include "base/error.h"
#include "kernels/opencl/launch.h"
#include "kernels/problem.h"
#include "lwstune/opencl.h"

namespace lwstune {
namespace internal {

struct ClOpState {
  ClOpState(Problem problem, LaunchConfig config, PlannedKernel kernel)
      : problem(std::move(problem)), config(std::move(config)), kernel(std::move(kernel)) {}

  Problem problem;
  LaunchConfig config;
  PlannedKernel kernel;
  std::mutex arguments;  // a kernel's arguments are shared until it is enqueued
};

namespace {

// A buffer as a place in the allocation that it belongs to.
struct Placement {
  cl_mem root;
  int64_t offset;
  intptr_t host;  // 0 unless the buffer uses the application's memory
};

Placement place_of(cl_mem buffer, const TensorInfo& view, const char* side) {
  if (buffer == nullptr) reject("the {} buffer is null", side);
  const auto size = buffer_info<int64_t>(buffer, CL_MEM_SIZE);
  if (const int64_t needed = start_bytes(view) + span_bytes(view); size < needed) {
    reject("the {} buffer has {} bytes, but the tensor needs {}", side, size, needed);
  }
  const auto host = buffer_info<intptr_t>(buffer, CL_MEM_HOST_PTR);
  if (host % kWidestVector != 0) reject("the {} buffer's host memory is not 16-byte aligned", side);
  auto* parent = buffer_info<cl_mem>(buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
  if (parent == nullptr) return {buffer, 0, host};
  return {parent, buffer_info<int64_t>(buffer, CL_MEM_OFFSET), host};
}

void check_buffers(const Problem& problem, cl_mem input, cl_mem output) {
  const Placement in = place_of(input, problem.in, "input");
  const Placement out = place_of(output, problem.out, "output");
  if (in.root == out.root) {
    check_disjoint(problem.in, in.offset, problem.out, out.offset);
  } else if (in.host != 0 && out.host != 0) {
    check_disjoint(problem.in, in.host, problem.out, out.host);
  }
}

}  // namespace
}  // namespace internal

Status ClOp::configure(const ClContext& context, const Op& op, const TensorInfo& input,
                       TensorInfo& output, const LaunchConfig* config) {
  using namespace internal;
  return to_status([&] {
    Problem problem = make_problem(op, input, output);
    ProgramCache& programs = ContextAccess::programs(context);
    const DeviceLimits& limits = programs.device().limits;
    const ClSpace space = problem.def->cl_space(problem, limits);
    LaunchConfig chosen = config != nullptr ? *config : default_cl_config(programs, space);
    PlannedKernel kernel(programs, legal_cl_plan(space, chosen, limits), chosen.lws);
    if (output.shape.empty()) output = inferred_output(problem, input);
    state_ = std::make_shared<ClOpState>(std::move(problem), std::move(chosen), std::move(kernel));
  });
}

Status ClOp::run(cl_command_queue queue, cl_mem input, cl_mem output, cl_event* event) const {
  using namespace internal;
  return to_status([&] {
    if (!state_) reject("the op has not been configured");
    const Problem& problem = state_->problem;
    check_buffers(problem, input, output);
    const std::lock_guard lock(state_->arguments);
    state_->kernel.bind(input, start_bytes(problem.in), output, start_bytes(problem.out));
    state_->kernel.enqueue(queue, event);
  });
}

std::string ClOp::config_id() const { return state_ ? state_->problem.config_id : ""; }
LaunchConfig ClOp::launch_config() const { return state_ ? state_->config : LaunchConfig{}; }

}  // namespace lwstune
