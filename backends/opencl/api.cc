#include "backends/opencl/api.h"

#include <dlfcn.h>

#include <cstdio>

#include "backends/opencl/library.h"
#include "base/error.h"

namespace lwstune::internal::inline backends {
namespace {

std::string error_name(cl_int code) {
#define LWSTUNE_NAME(name) \
  case name:               \
    return #name;
  switch (code) {
    LWSTUNE_NAME(CL_DEVICE_NOT_AVAILABLE)
    LWSTUNE_NAME(CL_COMPILER_NOT_AVAILABLE)
    LWSTUNE_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE)
    LWSTUNE_NAME(CL_OUT_OF_RESOURCES)
    LWSTUNE_NAME(CL_OUT_OF_HOST_MEMORY)
    LWSTUNE_NAME(CL_BUILD_PROGRAM_FAILURE)
    LWSTUNE_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    LWSTUNE_NAME(CL_INVALID_VALUE)
    LWSTUNE_NAME(CL_INVALID_DEVICE)
    LWSTUNE_NAME(CL_INVALID_CONTEXT)
    LWSTUNE_NAME(CL_INVALID_COMMAND_QUEUE)
    LWSTUNE_NAME(CL_INVALID_MEM_OBJECT)
    LWSTUNE_NAME(CL_IMAGE_FORMAT_NOT_SUPPORTED)
    LWSTUNE_NAME(CL_INVALID_IMAGE_SIZE)
    LWSTUNE_NAME(CL_INVALID_SAMPLER)
    LWSTUNE_NAME(CL_INVALID_BUILD_OPTIONS)
    LWSTUNE_NAME(CL_INVALID_KERNEL_NAME)
    LWSTUNE_NAME(CL_INVALID_KERNEL)
    LWSTUNE_NAME(CL_INVALID_ARG_INDEX)
    LWSTUNE_NAME(CL_INVALID_ARG_VALUE)
    LWSTUNE_NAME(CL_INVALID_ARG_SIZE)
    LWSTUNE_NAME(CL_INVALID_KERNEL_ARGS)
    LWSTUNE_NAME(CL_INVALID_WORK_DIMENSION)
    LWSTUNE_NAME(CL_INVALID_WORK_GROUP_SIZE)
    LWSTUNE_NAME(CL_INVALID_WORK_ITEM_SIZE)
    LWSTUNE_NAME(CL_INVALID_BUFFER_SIZE)
    LWSTUNE_NAME(CL_INVALID_GLOBAL_WORK_SIZE)
    default:
      return fmt::format("OpenCL error {}", code);
  }
#undef LWSTUNE_NAME
}

StatusCode status_code(cl_int code) {
  switch (code) {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY:
    case CL_INVALID_BUFFER_SIZE:
      return StatusCode::kOutOfMemory;
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
      return StatusCode::kIllegalLaunch;
    default:
      return StatusCode::kDeviceError;
  }
}

}  // namespace

const ClApi& cl() {
  static const ClApi api = load_cl_library();
  return api;
}

std::string cl_library_path() {
  Dl_info info{};
  return dladdr(reinterpret_cast<void*>(cl().GetPlatformIDs), &info) != 0 ? info.dli_fname : "";
}

void check_cl(cl_int code, const char* call) {
  if (code != CL_SUCCESS) fail(status_code(code), "{} failed: {}", call, error_name(code));
}

void require_completed(cl_event launch) {
  const auto status = cl_query<cl_int>("clGetEventInfo", cl().GetEventInfo, launch,
                                       CL_EVENT_COMMAND_EXECUTION_STATUS);
  if (status < 0)
    fail(StatusCode::kDeviceError, "the driver ended the launch: {}", error_name(status));
}

void warn_cl(cl_int code, const char* call) {
  if (code != CL_SUCCESS) std::fprintf(stderr, "lwstune: %s failed: error %d\n", call, code);
}

Owned<cl_mem> create_buffer(cl_context context, int64_t bytes, cl_mem_flags flags) {
  return cl_create("clCreateBuffer", cl().CreateBuffer, context, flags, bytes, nullptr);
}

}  // namespace lwstune::internal::inline backends
