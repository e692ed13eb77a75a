#include "base/numbers.h"
#include "kernels/access.h"
#include "kernels/cpu/threads.h"
#include "kernels/problem.h"
#include "lwstune/cpu.h"

namespace lwstune {
namespace internal {

struct CpuOpState {
  Problem problem;
  LaunchConfig config;
  CpuPlan plan;
  int64_t threads;
  int64_t tile_units;
};

namespace {

// The starts of the two views.
std::pair<const uint8_t*, uint8_t*> checked_views(const CpuOpState* state, const void* input,
                                                  void* output) {
  if (state == nullptr) reject("the op has not been configured");
  if (input == nullptr || output == nullptr) reject("a buffer is null");
  const Problem& problem = state->problem;
  check_disjoint(problem.in, reinterpret_cast<intptr_t>(input), problem.out,
                 reinterpret_cast<intptr_t>(output));
  return {static_cast<const uint8_t*>(input) + start_bytes(problem.in),
          static_cast<uint8_t*>(output) + start_bytes(problem.out)};
}

}  // namespace
}  // namespace internal

ThreadPool::ThreadPool(int threads)
    : threads_(std::make_shared<internal::Threads>(threads > 0 ? threads
                                                               : internal::available_cores())) {}

Status CpuOp::configure(const Op& op, const TensorInfo& input, TensorInfo& output,
                        const LaunchConfig* config) {
  using namespace internal;
  return to_status([&] {
    Problem problem = make_problem(op, input, output);
    const CpuSpace space = problem.def->cpu_space(problem);
    const LaunchConfig& chosen = config != nullptr ? *config : space.front().preferred;
    if (chosen.lws) fail(StatusCode::kIllegalLaunch, "the CPU kernels take no local size");
    CpuPlan plan = plan_for(space, chosen);
    const int64_t tile = ceil_div(chosen.params.at("tile_kib") * kKiB, plan.unit_bytes);
    if (output.shape.empty()) output = inferred_output(problem, input);
    state_ = std::make_shared<CpuOpState>(
        CpuOpState{std::move(problem), chosen, std::move(plan), chosen.params.at("threads"), tile});
  });
}

Window CpuOp::window() const { return {0, state_ ? state_->plan.units : 0}; }

Status CpuOp::run(const void* input, void* output, Window part) const {
  return internal::to_status([&] {
    const auto [in, out] = internal::checked_views(state_.get(), input, output);
    if (part.begin < 0 || part.begin > part.end || part.end > state_->plan.units) {
      internal::reject("the window {} to {} is not within 0 to {}", part.begin, part.end,
                       state_->plan.units);
    }
    if (part.begin < part.end) state_->plan.run(in, out, part.begin, part.end);
  });
}

Status CpuOp::run(const void* input, void* output, const ThreadPool& pool) const {
  return internal::to_status([&] {
    const auto views = internal::checked_views(state_.get(), input, output);
    const internal::CpuPlan& plan = state_->plan;
    internal::Access::threads(pool).for_each_tile(
        plan.units, state_->tile_units, state_->threads,
        [&](int64_t begin, int64_t end) { plan.run(views.first, views.second, begin, end); });
  });
}

std::string CpuOp::config_id() const { return state_ ? state_->problem.config_id : ""; }
LaunchConfig CpuOp::launch_config() const { return state_ ? state_->config : LaunchConfig{}; }

}  // namespace lwstune
