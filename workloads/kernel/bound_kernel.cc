#include "workloads/kernel/bound_kernel.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "backends/opencl/program_cache.h"
#include "base/text.h"
#include "spec/kernel/local_sizes.h"
#include "spec/source/written_arguments.h"
#include "workloads/check/stress_test.h"
#include "workloads/kernel/arg_declaration.h"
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

// Empty where the source is not known, or cannot be followed.
std::optional<std::set<std::string>> written_by_source(const BuiltKernel& built) {
  std::set<std::string> names;
  bool is_known = false;
  std::ignore = to_status([&] {
    const auto add_written = [&](const LiveCode& code) {
      const Outline outline = outline_of(code);
      bool has_body = false;
      for (auto [one, end] = outline.functions.equal_range(built.name()); one != end; ++one) {
        has_body = has_body || one->second.has_body;
        if (one->second.has_body) names.merge(written_arguments(code, one->second));
      }
      return has_body;
    };
    is_known = built.program().has_source() &&
               all_readings(built.program().source_set(), Excess::kReadEveryArm, add_written);
  });
  return is_known ? std::optional(names) : std::nullopt;
}

// Each argument that the driver does not show to be read only.
std::set<std::string> written_by_signature(cl_kernel kernel) {
  std::set<std::string> names;
  const std::vector<ArgDeclaration> args = arg_declarations(kernel);
  for (cl_uint i = 0; i < args.size(); ++i) {
    const auto is_const = [&] {
      return (cl_query<cl_kernel_arg_type_qualifier>("clGetKernelArgInfo", cl().GetKernelArgInfo,
                                                     kernel, i, CL_KERNEL_ARG_TYPE_QUALIFIER) &
              CL_KERNEL_ARG_TYPE_CONST) != 0;
    };
    const bool is_writable = args[i].is_image()
                                 ? args[i].access != CL_KERNEL_ARG_ACCESS_READ_ONLY
                                 : args[i].space == CL_KERNEL_ARG_ADDRESS_GLOBAL && !is_const();
    if (args[i].space == 0 || is_writable) names.insert(args[i].label);
  }
  return names;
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

void require_all_written(cl_kernel kernel, const BuiltKernel& built, size_t listed) {
  const std::optional<std::set<std::string>> by_source = written_by_source(built);
  const std::set<std::string> names = by_source ? *by_source : written_by_signature(kernel);
  if (names.size() <= listed) return;
  reject(
      "{} may write {}, but `written` lists {}. List each one that it writes, since tuning would "
      "change the others; if those are only read, declare them const or set lists_all_written",
      built.name(), join(std::vector(names.begin(), names.end()), ", "),
      counted(listed, "buffer", "buffers"));
}

std::string program_hash(const BuiltKernel& built) {
  // Without a source its binary stands in, and with neither it matches no entry.
  std::string text = built.text();
  if (text.empty()) text = binaries_of(built.handle());
  if (text.empty()) text = fmt::format("unknown {}", std::random_device()());
  if (const Json fingerprint = built.program().fingerprint(); fingerprint.contains("headers"))
    text += compact_json(fingerprint["headers"]);
  return hash_text(fmt::format("{}\n{}\n{}", built.name(), built.options(), text));
}

}  // namespace lwstune::internal::inline workloads
