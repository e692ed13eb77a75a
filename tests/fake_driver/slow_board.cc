// A layer for OPENCL_LAYERS that makes a driver a board's. A build from source takes longer, and
// adds its options to the file LWSTUNE_BUILD_LOG, as a reading of a launch's time adds "timed".
// With LWSTUNE_SLOWER, launches read 30% longer than without.
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <string>

#include "tests/fake_driver/layer.h"

namespace fake {
namespace {

constexpr unsigned kBuildMicroseconds = 300000;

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

cl_int event_time(cl_event event, cl_profiling_info name, size_t room, void* value, size_t* size) {
  const cl_int code = driver->clGetEventProfilingInfo(event, name, room, value, size);
  if (name == CL_PROFILING_COMMAND_END) log("timed");
  // The others read shorter, since a launch that outlasts the host's wait is taken for a bad clock.
  if (code == CL_SUCCESS && value != nullptr && std::getenv("LWSTUNE_SLOWER") == nullptr)
    *static_cast<cl_ulong*>(value) = *static_cast<cl_ulong*>(value) / 13 * 10;
  return code;
}

}  // namespace

void intercept(cl_icd_dispatch& calls) {
  calls.clBuildProgram = build;
  calls.clGetEventProfilingInfo = event_time;
}

}  // namespace fake
