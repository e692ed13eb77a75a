#include "lwstune/launch.h"

#include <fmt/ranges.h>

#include <map>
#include <mutex>
#include <unordered_map>

#include "backends/opencl/enqueue.h"
#include "base/error.h"
#include "runtime/database/loaded_kernel.h"
#include "runtime/database/lookup_access.h"
#include "runtime/launch/launch_plan.h"
#include "runtime/launch/queue_device.h"

namespace lwstune {
namespace internal::inline runtime {

const ClDevice& described(cl_device_id device) {
  static std::mutex mutex;
  static std::map<std::pair<cl_device_id, cl_uint>, ClDevice> devices;
  // The handle of a sub-device can be reused for another of another size.
  const std::pair key{device, cl_query<cl_uint>("clGetDeviceInfo", cl().GetDeviceInfo, device,
                                                CL_DEVICE_MAX_COMPUTE_UNITS)};
  const std::lock_guard lock(mutex);
  const auto known = devices.find(key);
  return known != devices.end() ? known->second : devices[key] = describe_cl_device(device);
}

const ClDevice& device_of(cl_command_queue queue) {
  return described(cl_query<cl_device_id>("clGetCommandQueueInfo", cl().GetCommandQueueInfo, queue,
                                          CL_QUEUE_DEVICE));
}

namespace {

// Reading a program takes far longer than launching it, so what follows from that is remembered.
template <class Value>
Value remembered(const std::string& key, const std::function<Value()>& work_out) {
  constexpr size_t kMostKept = 4096;
  static std::mutex mutex;
  static std::unordered_map<std::string, Value> kept;
  std::unique_lock lock(mutex);
  if (const auto found = kept.find(key); found != kept.end()) return found->second;
  lock.unlock();
  Value value = work_out();
  lock.lock();
  if (kept.size() == kMostKept) kept.clear();
  kept.emplace(key, value);
  return value;
}

// A case with `large_groups` may have a winner past the limit that the driver gives for its kernel.
bool enqueue_if_legal(cl_command_queue queue, cl_kernel kernel, const NdRange& range,
                      const KernelLimits& limits, cl_event* event) {
  if (range_objection(range, limits).empty()) {
    enqueue(queue, kernel, range, event);
    return true;
  }
  return range_objection(range, with_device_group_limit(limits, device_of(queue))).empty() &&
         to_status([&] { enqueue(queue, kernel, range, event); }).ok();
}

void require_stage(size_t stage, size_t count) {
  if (count == 0) reject("there is no launch: the lookup missed");
  if (stage >= count) reject("there is no stage {}: the winner's last is {}", stage, count - 1);
}

void enqueue_stage(const LoadedKernel& tuned, std::string_view options, size_t stage,
                   std::span<const size_t> global, const std::optional<LocalSize>& local,
                   cl_command_queue queue, cl_kernel kernel, cl_event* event) {
  const BuiltKernel built(kernel, device_of(queue));
  if (built.name() != tuned.kernel_name(stage))
    reject("stage {} runs the kernel {}, not {}", stage, tuned.kernel_name(stage), built.name());
  require(remembered<Status>(fmt::format("{} {} {}", tuned.serial, built.key(), options), [&] {
    return to_status([&] { require_built_as_tuned(built, tuned, std::string(options)); });
  }));
  const KernelLimits limits = kernel_limits(kernel, device_of(queue));
  const NdRange range = make_range(global, local ? local : limits.required, false);
  require_legal(range, with_device_group_limit(limits, device_of(queue)));
  enqueue_any_group(queue, kernel, range, limits, event);
}

}  // namespace
}  // namespace internal::inline runtime

Status describe_device(cl_device_id device, DeviceId& id) {
  return internal::to_status([&] { id = internal::described(device).id; });
}

Status launch_tuned(const Database& database, cl_command_queue queue, cl_kernel kernel,
                    std::string_view config_id, const std::vector<size_t>& global,
                    const LaunchOptions& options) {
  using namespace internal;
  return to_status([&] {
    const ClDevice& device = device_of(queue);
    const KernelLimits limits = kernel_limits(kernel, device);
    const auto range_for = [&](const std::optional<LocalSize>& lws) {
      return make_range(global, lws, options.bounds_checked);
    };
    range_for(std::nullopt);  // checks the global size
    const BuiltKernel built(kernel, device);
    const auto plan = remembered<LaunchPlan>(
        fmt::format("{} {} {} {} {} {}", LookupAccess::serial(database), fmt::ptr(&device), global,
                    options.bounds_checked, config_id, built.key(options.source_hash)),
        [&] {
          return plan_launch(database, device, built, with_device_group_limit(limits, device),
                             config_id, global, options);
        });
    const bool is_tuned = plan.answer && enqueue_if_legal(queue, kernel, range_for(plan.tuned),
                                                          limits, options.event);
    const Answer answer =
        is_tuned ? plan.answer : Answer{.source_changed = !plan.answer && plan.source_changed};
    LookupAccess::count(database, answer.match);
    if (options.answer != nullptr) *options.answer = answer;
    if (is_tuned) return;
    require(plan.fallback_status);
    enqueue(queue, kernel, range_for(plan.fallback), options.event);
  });
}

Status launch_stage(const TunedKernel& tuned, size_t stage, cl_command_queue queue,
                    cl_kernel kernel, cl_event* event) {
  using namespace internal;
  return to_status([&] {
    require_stage(stage, tuned.stage_count());
    enqueue_stage(static_cast<const LoadedKernel&>(tuned), tuned.build_options(), stage,
                  tuned.global_size(stage), tuned.local_size(stage), queue, kernel, event);
  });
}

Status launch_stage(const KernelLaunch& launch, size_t stage, cl_command_queue queue,
                    cl_kernel kernel, cl_event* event) {
  using namespace internal;
  return to_status([&] {
    require_stage(stage, launch.stage_count);
    const lwstune_stage& sizes = launch.stages[stage];
    enqueue_stage(*static_cast<const LoadedKernel*>(launch.internal), launch.options, stage,
                  {sizes.global, sizes.dimensions}, range_in(sizes).local, queue, kernel, event);
  });
}

}  // namespace lwstune
