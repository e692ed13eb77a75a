// The OpenCL library, opened at run time so that a program starts on a machine that has none.
#pragma once

#include <memory>
#include <string>
#include <type_traits>

#include "lwstune/cl_handles.h"

namespace lwstune::internal::inline backends {

#define LWSTUNE_CL_FUNCTIONS(X) \
  X(BuildProgram)               \
  X(CreateBuffer)               \
  X(CreateCommandQueue)         \
  X(CreateContext)              \
  X(CreateImage)                \
  X(CreateKernel)               \
  X(CreateProgramWithBinary)    \
  X(CreateProgramWithSource)    \
  X(CreateSampler)              \
  X(CreateSubBuffer)            \
  X(EnqueueCopyBuffer)          \
  X(EnqueueCopyBufferToImage)   \
  X(EnqueueCopyImageToBuffer)   \
  X(EnqueueFillBuffer)          \
  X(EnqueueMapBuffer)           \
  X(EnqueueNDRangeKernel)       \
  X(EnqueueReadBuffer)          \
  X(EnqueueReadImage)           \
  X(EnqueueUnmapMemObject)      \
  X(EnqueueWriteBuffer)         \
  X(EnqueueWriteImage)          \
  X(Finish)                     \
  X(GetCommandQueueInfo)        \
  X(GetDeviceIDs)               \
  X(GetDeviceInfo)              \
  X(GetEventInfo)               \
  X(GetEventProfilingInfo)      \
  X(GetKernelArgInfo)           \
  X(GetKernelInfo)              \
  X(GetKernelWorkGroupInfo)     \
  X(GetMemObjectInfo)           \
  X(GetPlatformIDs)             \
  X(GetProgramBuildInfo)        \
  X(GetProgramInfo)             \
  X(GetSupportedImageFormats)   \
  X(ReleaseCommandQueue)        \
  X(ReleaseContext)             \
  X(ReleaseEvent)               \
  X(ReleaseKernel)              \
  X(ReleaseMemObject)           \
  X(ReleaseProgram)             \
  X(ReleaseSampler)             \
  X(RetainContext)              \
  X(RetainMemObject)            \
  X(SetKernelArg)

struct ClApi {
#define LWSTUNE_DECLARE(name) decltype(&::cl##name) name = nullptr;  // NOLINT(bugprone-macro-*)
  LWSTUNE_CL_FUNCTIONS(LWSTUNE_DECLARE)
#undef LWSTUNE_DECLARE
};

// Fails with kDeviceError where there is no library.
const ClApi& cl();
// The file that the library was loaded from.
std::string cl_library_path();

void check_cl(cl_int code, const char* call);
// For a launch that has been waited for. A driver that ends one, at its watchdog or on a page
// fault, may say so only in the event.
void require_completed(cl_event launch);
// For destructors, which cannot fail: writes to standard error.
void warn_cl(cl_int code, const char* call);

struct ClRelease {
  void operator()(cl_context it) const { warn_cl(cl().ReleaseContext(it), "clReleaseContext"); }
  void operator()(cl_program it) const { warn_cl(cl().ReleaseProgram(it), "clReleaseProgram"); }
  void operator()(cl_kernel it) const { warn_cl(cl().ReleaseKernel(it), "clReleaseKernel"); }
  void operator()(cl_mem it) const { warn_cl(cl().ReleaseMemObject(it), "clReleaseMemObject"); }
  void operator()(cl_sampler it) const { warn_cl(cl().ReleaseSampler(it), "clReleaseSampler"); }
  void operator()(cl_event it) const { warn_cl(cl().ReleaseEvent(it), "clReleaseEvent"); }
  void operator()(cl_command_queue it) const {
    warn_cl(cl().ReleaseCommandQueue(it), "clReleaseCommandQueue");
  }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, ClRelease>;

// Calls one of the clCreate functions, whose last argument receives the error.
template <class Function, class... Args>
auto cl_create(const char* call, Function function, Args... args) {
  cl_int code = CL_SUCCESS;
  auto* handle = function(args..., &code);
  check_cl(code, call);
  return Owned<decltype(handle)>(handle);
}

// Calls one of the clGet...Info functions.
template <class Value, class Function, class... Args>
Value cl_query(const char* call, Function function, Args... args) {
  Value value{};
  if constexpr (std::is_same_v<Value, std::string>) {
    size_t size = 0;
    check_cl(function(args..., 0, nullptr, &size), call);
    value.resize(size);
    if (size > 0) check_cl(function(args..., size, value.data(), nullptr), call);
    value.resize(std::char_traits<char>::length(value.c_str()));
  } else {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
    check_cl(function(args..., sizeof(Value), &value, nullptr), call);
  }
  return value;
}

template <class Value>
Value buffer_info(cl_mem buffer, cl_mem_info what) {
  return cl_query<Value>("clGetMemObjectInfo", cl().GetMemObjectInfo, buffer, what);
}

template <class Value>
void set_argument(cl_kernel kernel, cl_uint index, const Value& value) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
  check_cl(cl().SetKernelArg(kernel, index, sizeof(Value), &value), "clSetKernelArg");
}

Owned<cl_mem> create_buffer(cl_context context, int64_t bytes,
                            cl_mem_flags flags = CL_MEM_READ_WRITE);

}  // namespace lwstune::internal::inline backends
