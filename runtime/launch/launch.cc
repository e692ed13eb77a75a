#include "lwstune/launch.h"

#include <map>
#include <mutex>

#include "base/error.h"
#include "kernels/opencl/launch.h"
#include "runtime/launch/queue_device.h"

namespace lwstune {
namespace internal {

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

}  // namespace internal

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
    Answer answer = database.find(device.id, config_id);
    if (answer && !range_objection(range_for(answer.config->lws), limits).empty()) answer = {};
    enqueue(queue, kernel, range_for(answer ? answer.config->lws : limits.required), options.event);
    if (options.answer != nullptr) *options.answer = answer;
  });
}

}  // namespace lwstune
