// A layer for OPENCL_LAYERS that makes a driver a board's. A build from source takes longer, and
// adds its options to the file LWSTUNE_BUILD_LOG, as a reading of a launch's time adds "timed".
// With LWSTUNE_SLOWER, launches take 30% longer.
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <string>
#include <thread>

#include "tests/fake_driver/layer.h"

namespace fake {
namespace {

constexpr unsigned kBuildMicroseconds = 300000;

const bool is_slower = std::getenv("LWSTUNE_SLOWER") != nullptr;
std::optional<std::chrono::steady_clock::time_point> busy_since;

void log(const std::string& line) {
  std::ofstream(std::getenv("LWSTUNE_BUILD_LOG"), std::ios::app) << line + "\n";
}

bool has_source(cl_program program) {
  size_t size = 0;
  return driver->clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, nullptr, &size) == CL_SUCCESS &&
         size > 1;
}

cl_int build(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
             void (*notify)(cl_program, void*), void* data) {
  if (has_source(program)) {
    log(options != nullptr ? options : "");
    usleep(kBuildMicroseconds);
  }
  return driver->clBuildProgram(program, count, devices, options, notify, data);
}

template <class... Arguments>
cl_int launch(Arguments... arguments) {
  if (!busy_since) busy_since = std::chrono::steady_clock::now();
  return driver->clEnqueueNDRangeKernel(arguments...);
}

// The host's clock must agree with the device's.
cl_int finish(cl_command_queue queue) {
  const cl_int code = driver->clFinish(queue);
  if (busy_since && is_slower)
    std::this_thread::sleep_for((std::chrono::steady_clock::now() - *busy_since) * 3 / 10);
  busy_since.reset();
  return code;
}

cl_int event_time(cl_event event, cl_profiling_info name, size_t room, void* value, size_t* size) {
  const cl_int code = driver->clGetEventProfilingInfo(event, name, room, value, size);
  if (name == CL_PROFILING_COMMAND_END) log("timed");
  if (code == CL_SUCCESS && value != nullptr && is_slower)
    *static_cast<cl_ulong*>(value) += *static_cast<cl_ulong*>(value) / 10 * 3;
  return code;
}

}  // namespace

void intercept(cl_icd_dispatch& calls) {
  calls.clBuildProgram = build;
  calls.clEnqueueNDRangeKernel = launch;
  calls.clFinish = finish;
  calls.clGetEventProfilingInfo = event_time;
}

}  // namespace fake
