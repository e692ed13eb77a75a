#include "capture/library/unseen_work.h"

#include <algorithm>
#include <utility>

namespace lwstune::internal::inline capture {
namespace {

// Its handle is a void*, since older headers lack the type.
using EnqueueCommandBuffer = cl_int (*)(cl_uint, cl_command_queue*, void*, cl_uint, const cl_event*,
                                        cl_event*);

// Each platform has a function of its own, and so needs a hook of its own.
constexpr size_t kMostPlatforms = 8;
std::array<std::atomic<EnqueueCommandBuffer>, kMostPlatforms> platform_functions;

template <size_t kPlatform>
cl_int enqueue_command_buffer(cl_uint queue_count, cl_command_queue* queues, void* buffer,
                              cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const cl_int code = platform_functions[kPlatform].load()(queue_count, queues, buffer, wait_count,
                                                           wait_list, event);
  if (code == CL_SUCCESS) ++journal().counters().command_buffers;
  return code;
}

template <size_t... kPlatforms>
EnqueueCommandBuffer hook_for(EnqueueCommandBuffer function, std::index_sequence<kPlatforms...>) {
  const std::array hooks{enqueue_command_buffer<kPlatforms>...};
  for (size_t i = 0; i < hooks.size(); ++i) {
    EnqueueCommandBuffer known = nullptr;
    if (platform_functions[i].compare_exchange_strong(known, function) || known == function)
      return hooks[i];
  }
  return nullptr;
}

void* watched(const char* name, void* function) {
  static constexpr std::array<std::string_view, 6> kLaunchers{
      "clEnqueueCommandBufferKHR",   "clEnqueueRecordingQCOM", "clEnqueueRecordingSVMQCOM",
      "clEnqueueNDCountKernelINTEL", "clEnqueueNDRangeKernel", "clEnqueueTask"};
  if (name == nullptr || function == nullptr || std::ranges::count(kLaunchers, name) == 0)
    return function;
  if (name == kLaunchers[0]) {
    if (const auto hook = hook_for(reinterpret_cast<EnqueueCommandBuffer>(function),
                                   std::make_index_sequence<kMostPlatforms>()))
      return reinterpret_cast<void*>(hook);
  }
  journal().append(Journal::Kind::kUnseenFunction, name);
  return function;
}

}  // namespace

void hook_unseen_work(cl_icd_dispatch& hooks) {
  replace(hooks.clGetExtensionFunctionAddress, [](const char* name) {
    return watched(name, driver().clGetExtensionFunctionAddress(name));
  });
  replace(hooks.clGetExtensionFunctionAddressForPlatform, [](auto platform, const char* name) {
    return watched(name, driver().clGetExtensionFunctionAddressForPlatform(platform, name));
  });
  replace(hooks.clEnqueueNativeKernel, [](auto... args) {
    const cl_int code = driver().clEnqueueNativeKernel(args...);
    if (code == CL_SUCCESS) ++journal().counters().native_kernels;
    return code;
  });
}

}  // namespace lwstune::internal::inline capture
