#include "workloads/kernel/bound_kernel.h"

#include <algorithm>

#include "backends/opencl/program_cache.h"
#include "base/text.h"
#include "spec/kernel/local_sizes.h"
#include "workloads/check/stress_test.h"
#include "workloads/listed_space.h"

namespace lwstune::internal::inline workloads {
namespace {

std::string name_of(cl_kernel kernel) {
  return cl_query<std::string>("clGetKernelInfo", cl().GetKernelInfo, kernel,
                               CL_KERNEL_FUNCTION_NAME);
}

class BoundWorkload final : public Workload {
 public:
  BoundWorkload(const BoundKernel& bound, ClRunner& runner, BufferSet& buffers,
                OutputCheck& outputs)
      : bound_(bound),
        runner_(runner),
        buffers_(buffers),
        outputs_(outputs),
        limits_(kernel_limits(bound.kernel, runner.device())) {
    const size_t most = bound.tuning.max_group_size;
    if (most > 0) limits_.max_group_size = std::min(limits_.max_group_size, most);
    const std::string name = name_of(bound.kernel);
    // The driver's own choice could pass the application's limit.
    if (limits_.required || most == 0) candidates_.push_back({name, {}, limits_.required});
    if (limits_.required) return;
    for (const LocalSize& size :
         local_sizes_for(bound.global, bound.tuning.bounds_checked, limits_)) {
      candidates_.push_back({name, {}, size});
    }
    if (most > 0) std::ranges::reverse(candidates_);
  }

  SpeedBound speed_bound() const override { return SpeedBound::kNone; }

  SpacePtr space() override { return std::make_shared<ListedSpace>(candidates_); }
  LaunchConfig default_candidate() override { return candidates_.front(); }
  size_t compilers() const override { return 0; }

  Trial time(const LaunchConfig& config, int launches, Clock clock) override {
    return as_trial([&] { return buffers_.time(launch_of(config), launches, clock); });
  }
  Trial check(const LaunchConfig& config) override {
    return as_trial([&] { return outputs_.check(launch_of(config)).trial; });
  }
  Trial stress_test(const LaunchConfig& config, double seconds) override {
    return as_trial([&] { return internal::stress_test(outputs_, launch_of(config), seconds); });
  }

  BufferLaunch launch_of(const LaunchConfig& config) {
    const NdRange range = make_range(bound_.global, config.lws, bound_.tuning.bounds_checked);
    require_legal(range, limits_);
    BufferLaunch launch{runner_.launch(
        [this, range](cl_event* event) { enqueue(runner_.queue(), bound_.kernel, range, event); })};
    launch.launch.local_bytes = local_bytes_of(bound_.kernel, runner_.device());
    for (size_t i = 0; i < buffers_.size(); ++i)
      launch.uses.push_back({i, std::ssize(buffers_.initial(i))});
    return launch;
  }

 private:
  const BoundKernel& bound_;
  ClRunner& runner_;
  BufferSet& buffers_;
  OutputCheck& outputs_;
  KernelLimits limits_;
  std::vector<LaunchConfig> candidates_;
};

void search(const BoundKernel& bound, ClRunner& runner,
            const std::vector<std::vector<std::byte>>& saved,
            const std::function<void(Workload&)>& use) {
  BufferSet buffers(runner);
  OutputCheck outputs(buffers);
  ElementLayout element =
      ElementLayout::of(bound.tuning.tolerance > 0 ? bound.tuning.dtype : DataType::kU8);
  element.members[0].tolerance = bound.tuning.tolerance;
  for (size_t i = 0; i < saved.size(); ++i) {
    buffers.adopt({fmt::format("written buffer {}", i), element, true, true, true},
                  std::make_unique<ClBuffer>(bound.written[i]), saved[i]);
    // It may hold an earlier launch's output, so the change is no measure of an error.
    outputs.add(i, {element, {}});
  }
  BoundWorkload workload(bound, runner, buffers, outputs);
  const BufferLaunch baseline = workload.launch_of(workload.default_candidate());
  // Buffers that hold the result already would let a launch that writes nothing pass.
  buffers.run(baseline);
  if (!outputs.any_written()) {
    for (size_t i = 0; i < saved.size(); ++i)
      buffers.set_initial(i, std::vector<std::byte>(saved[i].size()));
  }
  outputs.learn({baseline, "the kernel", true});
  use(workload);
}

// A program that was made from a binary, or linked, has no source, so its binary stands in.
std::string text_of_program(cl_program program) {
  size_t size = 0;
  // Some drivers refuse the question for such a program.
  if (cl().GetProgramInfo(program, CL_PROGRAM_SOURCE, 0, nullptr, &size) == CL_SUCCESS && size > 1)
    return cl_query<std::string>("clGetProgramInfo", cl().GetProgramInfo, program,
                                 CL_PROGRAM_SOURCE);
  const std::string binary = binaries_of(program);
  // With nothing to know it by, it matches no entry.
  return binary.empty() ? fmt::format("unknown {}", std::random_device()()) : binary;
}

}  // namespace

void with_bound_kernel(const BoundKernel& bound, ClRunner& runner,
                       const std::function<void(Workload&)>& use) {
  if (bound.written.empty()) reject("no written buffer is given, so there is no output to check");
  make_range(bound.global, std::nullopt, false);
  std::vector<std::vector<std::byte>> saved;
  for (cl_mem buffer : bound.written) {
    std::vector<std::byte>& contents = saved.emplace_back();
    runner.read(ClBuffer(buffer), 0, buffer_info<int64_t>(buffer, CL_MEM_SIZE),
                [&](std::span<const std::byte> piece) {
                  contents.insert(contents.end(), piece.begin(), piece.end());
                });
    // Better to learn now that it cannot be restored than after it has changed.
    runner.write(ClBuffer(buffer), 0, contents);
  }
  const Status status = to_status([&] { search(bound, runner, saved, use); });
  for (size_t i = 0; i < saved.size(); ++i) runner.write(ClBuffer(bound.written[i]), 0, saved[i]);
  require(status);
}

std::string program_hash(cl_kernel kernel, cl_device_id device) {
  auto* program =
      cl_query<cl_program>("clGetKernelInfo", cl().GetKernelInfo, kernel, CL_KERNEL_PROGRAM);
  return hash_text(
      fmt::format("{}\n{}\n{}", name_of(kernel),
                  cl_query<std::string>("clGetProgramBuildInfo", cl().GetProgramBuildInfo, program,
                                        device, CL_PROGRAM_BUILD_OPTIONS),
                  text_of_program(program)));
}

}  // namespace lwstune::internal::inline workloads
