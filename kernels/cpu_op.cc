#include <cstring>

#include "base/numbers.h"
#include "kernels/access.h"
#include "kernels/cpu/threads.h"
#include "kernels/problem.h"
#include "lwstune/cpu.h"

namespace lwstune {
namespace internal {

struct CpuOpState {
  CpuOpState(Problem given, LaunchConfig chosen, CpuPlan made)
      : plan(std::move(made)), problem(std::move(given)), config(std::move(chosen)) {}

  CpuPlan plan;
  Problem problem;
  LaunchConfig config;
  // A small op takes a few nanoseconds, so a run works nothing out.
  int64_t in_start = start_bytes(problem.in);
  int64_t out_start = start_bytes(problem.out);
  // The buffers overlap if output - input + overlap_shift is below overlap_range.
  uint64_t overlap_shift = out_start - in_start + span_bytes(problem.out) - 1;
  uint64_t overlap_range = span_bytes(problem.in) + span_bytes(problem.out) - 1;
  int64_t threads = config.params.at("threads");
  int64_t copied_bytes = threads == 1 ? plan.copied_bytes : 0;
  int64_t tile_units = ceil_div(config.params.at("tile_kib") * kKiB, plan.unit_bytes);
};

namespace {

// Null if there is none.
const char* objection_to(const CpuOpState* state, const void* input, const void* output) {
  if (state == nullptr) return "the op has not been configured";
  if (input == nullptr || output == nullptr) return "a buffer is null";
  const uintptr_t apart = reinterpret_cast<uintptr_t>(output) - reinterpret_cast<uintptr_t>(input);
  return apart + state->overlap_shift < state->overlap_range ? "the input and the output overlap"
                                                             : nullptr;
}

[[gnu::cold, gnu::noinline]] Status refusal(const char* objection) {
  return to_status([&] { reject("{}", objection); });
}

void run_units(const CpuOpState& state, const void* input, void* output, int64_t begin,
               int64_t end) {
  state.plan.run(static_cast<const uint8_t*>(input) + state.in_start,
                 static_cast<uint8_t*>(output) + state.out_start, begin, end);
}

[[gnu::noinline]] void run_on_threads(const CpuOpState& state, const void* input, void* output,
                                      const ThreadPool& pool) {
  Access::threads(pool).for_each_tile(state.plan.units, state.tile_units, state.threads,
                                      [&state, input, output](int64_t begin, int64_t end) {
                                        run_units(state, input, output, begin, end);
                                      });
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
    if (output.shape.empty()) output = inferred_output(problem, input);
    state_ = std::make_shared<CpuOpState>(std::move(problem), chosen, std::move(plan));
  });
}

Window CpuOp::window() const { return {0, state_ ? state_->plan.units : 0}; }

Status CpuOp::run(const void* input, void* output, Window part) const {
  using namespace internal;
  if (const char* objection = objection_to(state_.get(), input, output)) return refusal(objection);
  if (part.begin < 0 || part.begin > part.end || part.end > state_->plan.units) [[unlikely]] {
    return to_status([&] {
      reject("the window {} to {} is not within 0 to {}", part.begin, part.end, state_->plan.units);
    });
  }
  if (part.begin < part.end) run_units(*state_, input, output, part.begin, part.end);
  return {};
}

Status CpuOp::run(const void* input, void* output, const ThreadPool& pool) const {
  using namespace internal;
  if (const char* objection = objection_to(state_.get(), input, output)) return refusal(objection);
  if (state_->copied_bytes > 0) [[likely]] {
    std::memcpy(static_cast<uint8_t*>(output) + state_->out_start,
                static_cast<const uint8_t*>(input) + state_->in_start, state_->copied_bytes);
  } else if (state_->threads == 1) {
    run_units(*state_, input, output, 0, state_->plan.units);
  } else {
    run_on_threads(*state_, input, output, pool);
  }
  return {};
}

std::string CpuOp::config_id() const { return state_ ? state_->problem.config_id : ""; }
LaunchConfig CpuOp::launch_config() const { return state_ ? state_->config : LaunchConfig{}; }

}  // namespace lwstune
