#pragma once

#include <span>

#include "backends/opencl/device.h"
#include "base/error.h"
#include "lwstune/opencl.h"

namespace lwstune::testing {

// The first OpenCL device, as an application would hold it.
struct ClFixture {
  ClFixture() { internal::require(context.open(handle.get(), device.handle)); }

  internal::Owned<cl_mem> upload(std::span<const std::byte> bytes) const {
    internal::Owned<cl_mem> buffer = internal::create_buffer(handle.get(), std::ssize(bytes));
    internal::check_cl(
        internal::cl().EnqueueWriteBuffer(queue.get(), buffer.get(), CL_TRUE, 0, bytes.size(),
                                          bytes.data(), 0, nullptr, nullptr),
        "clEnqueueWriteBuffer");
    return buffer;
  }

  std::vector<std::byte> download(cl_mem buffer) const {
    std::vector<std::byte> bytes(internal::buffer_info<size_t>(buffer, CL_MEM_SIZE));
    internal::check_cl(
        internal::cl().EnqueueReadBuffer(queue.get(), buffer, CL_TRUE, 0, bytes.size(),
                                         bytes.data(), 0, nullptr, nullptr),
        "clEnqueueReadBuffer");
    return bytes;
  }

  internal::ClDevice device = internal::cl_devices().at(0);
  internal::Owned<cl_context> handle = internal::create_context(device.handle);
  internal::Owned<cl_command_queue> queue =
      internal::create_profiling_queue(handle.get(), device.handle);
  ClContext context;
};

// A new context costs PoCL more than a build does. This one is never destroyed, since a driver may
// have shut down by the time that statics are.
inline const ClFixture& shared_cl() {
  static const auto* const fixture = new ClFixture();
  return *fixture;
}

}  // namespace lwstune::testing
