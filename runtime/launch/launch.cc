#include "lwstune/launch.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "backends/opencl/enqueue.h"
#include "base/error.h"
#include "runtime/database/lookup_access.h"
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

std::string function_name(cl_kernel kernel) {
  return cl_query<std::string>("clGetKernelInfo", cl().GetKernelInfo, kernel,
                               CL_KERNEL_FUNCTION_NAME);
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

// The local size that `answer` has for this kernel. Null if it has none.
const std::optional<LocalSize>* tuned_local_size(const Database& database, const Answer& answer,
                                                 cl_kernel kernel) {
  if (!answer) return nullptr;
  const Recipe* recipe = LookupAccess::recipe_of(database, answer);
  if (recipe == nullptr || recipe->is_plain(*answer.config)) return &answer.config->lws;
  const std::string name = function_name(kernel);
  if (std::ranges::count(recipe->stages, name, &Recipe::Stage::kernel) != 1) return nullptr;
  return &std::ranges::find(recipe->stages, name, &Recipe::Stage::kernel)->local;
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
    const Answer answer = database.find(device.id, config_id);
    const std::optional<LocalSize>* tuned = tuned_local_size(database, answer, kernel);
    const bool is_legal = tuned != nullptr &&
                          enqueue_if_legal(queue, kernel, range_for(*tuned), limits, options.event);
    if (!is_legal) enqueue(queue, kernel, range_for(limits.required), options.event);
    if (options.answer != nullptr) *options.answer = is_legal ? answer : Answer{};
  });
}

Status launch_stage(const TunedKernel& tuned, size_t stage, cl_command_queue queue,
                    cl_kernel kernel, cl_event* event) {
  using namespace internal;
  return to_status([&] {
    if (stage >= tuned.stage_count())
      reject("there is no stage {}: the winner's last is {}", stage, tuned.stage_count() - 1);
    if (const std::string name = function_name(kernel); name != tuned.kernel_name(stage))
      reject("stage {} runs the kernel {}, not {}", stage, tuned.kernel_name(stage), name);
    const KernelLimits limits = kernel_limits(kernel, device_of(queue));
    const std::optional<LocalSize> local = tuned.local_size(stage);
    const NdRange range =
        make_range(tuned.global_size(stage), local ? local : limits.required, false);
    require_legal(range, with_device_group_limit(limits, device_of(queue)));
    enqueue_any_group(queue, kernel, range, limits, event);
  });
}

}  // namespace lwstune
