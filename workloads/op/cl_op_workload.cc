#include <future>

#include "kernels/opencl/launch.h"
#include "workloads/listed_space.h"
#include "workloads/op/op_layout.h"
#include "workloads/op/op_workloads.h"

namespace lwstune::internal::inline workloads {
namespace {

OpLayout cl_layout(const Problem& problem, const ClRunner& runner) {
  return {problem, [&](const OpLayout& layout) {
            runner.require_memory({layout.in_bytes, layout.out_bytes},
                                  layout.in_bytes + layout.checked_bytes);
          }};
}

class ClOpWorkload final : public Workload {
 public:
  ClOpWorkload(const Problem& problem, ClRunner& runner)
      : runner_(runner),
        layout_(cl_layout(problem, runner)),
        space_(problem.def->cl_space(problem, runner.device().limits)),
        expected_(layout_.checked_bytes) {
    in_ = runner.allocate(layout_.in_bytes);
    out_ = runner.allocate(layout_.out_bytes);
    auto input = std::make_shared<HostBuffer>(layout_.in_bytes);
    layout_.fill_input(input->bytes());
    // The reference runs beside the upload and the first builds, but never beside a launch.
    reference_ = std::async(std::launch::async, [this, input]() mutable {
      layout_.fill_expected(input->data(), expected_.bytes());
      input.reset();
    });
    runner.write(*in_, 0, input->bytes());
  }

  SpeedBound speed_bound() const override { return SpeedBound::kCopy; }

  SpacePtr space() override {
    return std::make_shared<ListedSpace>(cl_candidates(space_, runner_.device().limits));
  }
  std::vector<LaunchConfig> copies() override {
    return layout_.copy_bytes > 0 ? runner_.copies() : std::vector<LaunchConfig>{};
  }

  LaunchConfig default_candidate() override {
    try {
      return default_cl_config(runner_.programs(), space_);
    } catch (const Error&) {
      // Its first launch will give the reason.
      return space_.front().preferred;
    }
  }

  size_t compilers() const override { return 1; }

  Trial build(const LaunchConfig& config) override {
    const ClPlan plan = plan_for(space_, config);
    return runner_.build({plan.program, plan.kernel});
  }

  std::optional<ProgramSource> unbuilt_program(const LaunchConfig& config) override {
    return runner_.unless_built(plan_for(space_, config).program);
  }

  Trial time(const LaunchConfig& config, int launches, Clock clock) override {
    return as_trial([&] { return runner_.time(launch_of(config), launches, clock); });
  }

  Trial check(const LaunchConfig& config) override {
    return as_trial([&] { return check_launch(launch_of(config)); });
  }

  // No right byte is the poison, so it also shows where it comes from local memory.
  Trial stress_test(const LaunchConfig& config, double seconds) override {
    return as_trial([&] {
      Launch launch = launch_of(config);
      launch.local_bytes = local_bytes_of(kernels_.at(config).kernel(), runner_.device());
      launch = runner_.after_dirtying_local_memory(launch, layout_.poison);
      return repeat_check([&] { return check_launch(launch); }, seconds);
    });
  }

 private:
  Launch launch_of(const LaunchConfig& config) {
    reference_.get();
    if (is_copy(config)) {
      return runner_.copy(config, *in_, *out_, layout_.copy_bytes);
    }
    auto found = kernels_.find(config);
    if (found == kernels_.end()) {
      PlannedKernel kernel(runner_.programs(),
                           legal_cl_plan(space_, config, runner_.device().limits), config.lws);
      kernel.bind(cl_handle_of(*in_), start_bytes(layout_.problem.in), cl_handle_of(*out_),
                  start_bytes(layout_.problem.out));
      found = kernels_.emplace(config, std::move(kernel)).first;
    }
    return runner_.launch(
        [this, found](cl_event* event) { found->second.enqueue(runner_.queue(), event); });
  }

  Trial check_launch(const Launch& launch) {
    Trial trial = check_once(launch);
    // A stray write by an earlier candidate must not be blamed on this one.
    if (trial.fault == Fault::kWrong && repair_input()) trial = check_once(launch);
    return trial;
  }

  Trial check_once(const Launch& launch) {
    runner_.fill(*out_, layout_.poison, 0, layout_.checked_bytes);
    const double ns = runner_.run(launch);
    ByteComparison comparison(expected_.bytes(), layout_.poison);
    runner_.read(*out_, 0, layout_.checked_bytes,
                 [&](std::span<const std::byte> piece) { comparison.add(piece); });
    return comparison.verdict(ns);
  }

  // Whether it had changed.
  bool repair_input() {
    const HostBuffer input(layout_.in_bytes);
    layout_.fill_input(input.bytes());
    ByteComparison comparison(input.bytes(), layout_.poison);
    runner_.read(*in_, 0, layout_.in_bytes,
                 [&](std::span<const std::byte> piece) { comparison.add(piece); });
    if (comparison.verdict().ok()) return false;
    runner_.write(*in_, 0, input.bytes());
    return true;
  }

  ClRunner& runner_;
  OpLayout layout_;
  ClSpace space_;
  HostBuffer expected_;
  std::unique_ptr<DeviceMemory> in_;
  std::unique_ptr<DeviceMemory> out_;
  std::map<LaunchConfig, PlannedKernel> kernels_;
  std::shared_future<void> reference_;  // last, so that it has ended before the rest is freed
};

}  // namespace

std::unique_ptr<Workload> make_cl_workload(const Problem& problem, ClRunner& runner) {
  return std::make_unique<ClOpWorkload>(problem, runner);
}

Space::Size check_cl_problem(const Problem& problem, ClRunner& runner) {
  cl_layout(problem, runner);
  const ClSpace space = problem.def->cl_space(problem, runner.device().limits);
  default_cl_config(runner.programs(), space);
  return ListedSpace(cl_candidates(space, runner.device().limits)).size();
}

}  // namespace lwstune::internal::inline workloads
