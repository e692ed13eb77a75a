// What lwstune's library adds to a launch. Run it under `lwstune profile` or `apply`, as
// bench/scripts/interception.py does.
//
// Batches of launches through the loader take turns with batches that go straight to the driver's
// table of functions, which no layer sees. So both meet the same noise, in one process.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/statistics.h"
#include "base/stopwatch.h"

namespace lwstune::internal::inline bench {
namespace {

constexpr const char* kSource = R"(
kernel void turn(global const uint* in, global uint* out, int turns, int a, int b, int c, int d, int e) {
  uint value = in[get_global_id(0)];
  for (int i = 0; i < turns; ++i) value = value * value + a + b + c + d + e;
  out[get_global_id(0)] = value;
})";
constexpr size_t kItems = 256;
constexpr cl_uint kArguments = 8;
constexpr int kLaunchesInBatch = 100;
constexpr int kRounds = 101;
constexpr double kLongLaunchSeconds = 100e-6;

void check(cl_int code) {
  if (code != CL_SUCCESS) fail(StatusCode::kDeviceError, "an OpenCL call failed with {}", code);
}

template <class Function, class... Args>
auto create(Function function, Args... args) {
  cl_int code = CL_SUCCESS;
  auto* handle = function(args..., &code);
  check(code);
  return handle;
}

enum class Style { kEnqueueOnly, kQueued, kWaitForEach };

struct Path {
  cl_icd_dispatch cl;
  cl_command_queue queue;
  cl_kernel kernel;
  std::array<cl_mem, 2> buffers;

  double seconds_a_launch(int turns, Style style) const {
    const Stopwatch watch;
    for (int launch = 0; launch < kLaunchesInBatch; ++launch) {
      for (cl_uint i = 0; i < kArguments; ++i) {
        check(i < buffers.size() ? cl.clSetKernelArg(kernel, i, sizeof(void*), &buffers[i])
                                 : cl.clSetKernelArg(kernel, i, sizeof turns, &turns));
      }
      check(cl.clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &kItems, nullptr, 0, nullptr,
                                      nullptr));
      if (style == Style::kWaitForEach) check(cl.clFinish(queue));
    }
    const double enqueued = watch.seconds();
    check(cl.clFinish(queue));
    return (style == Style::kEnqueueOnly ? enqueued : watch.seconds()) / kLaunchesInBatch;
  }
};

void compare(const char* name, const Path& direct, const Path& through, int turns, Style style) {
  std::vector<double> times;
  std::vector<double> added;
  for (int round = 0; round < kRounds; ++round) {
    std::array<double, 2> seconds{};
    for (const int side : {round % 2, 1 - round % 2})
      seconds[side] = (side == 0 ? direct : through).seconds_a_launch(turns, style);
    times.push_back(seconds[0]);
    added.push_back(seconds[1] - seconds[0]);
  }
  const Estimate more = trimmed_mean(added);
  fmt::print("{}: {:.2f} us a launch, {:+.3f} us (standard error {:.3f}), {:+.2f}%\n", name,
             1e6 * median(times), 1e6 * more.value, 1e6 * more.error,
             100 * more.value / median(times));
}

void run(std::string_view mode) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  check(clGetPlatformIDs(1, &platform, nullptr));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
  cl_context context = create(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  const char* source = kSource;
  cl_program program = create(clCreateProgramWithSource, context, 1, &source, nullptr);
  check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  std::array<cl_uint, kItems> data{5, 6, 7};
  std::array<cl_mem, 3> buffers{};
  for (cl_mem& buffer : buffers)
    buffer = create(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, sizeof data, data.data());

  const cl_icd_dispatch& driver = **reinterpret_cast<const cl_icd_dispatch* const*>(platform);
  Path direct{{},
              create(driver.clCreateCommandQueue, context, device, 0),
              create(driver.clCreateKernel, program, "turn"),
              {buffers[0], buffers[1]}};
  direct.cl.clSetKernelArg = driver.clSetKernelArg;
  direct.cl.clEnqueueNDRangeKernel = driver.clEnqueueNDRangeKernel;
  direct.cl.clFinish = driver.clFinish;
  Path through{{},
               create(clCreateCommandQueue, context, device, 0),
               create(clCreateKernel, program, "turn"),
               {buffers[0], buffers[2]}};
  through.cl.clSetKernelArg = clSetKernelArg;
  through.cl.clEnqueueNDRangeKernel = clEnqueueNDRangeKernel;
  through.cl.clFinish = clFinish;

  direct.seconds_a_launch(1, Style::kQueued);
  if (mode == "short") return compare("enqueue", direct, through, 1, Style::kEnqueueOnly);
  double turns = 100;
  for (int step = 0; step < 10; ++step)
    turns *= kLongLaunchSeconds / direct.seconds_a_launch(static_cast<int>(turns), Style::kQueued);
  compare("queued", direct, through, static_cast<int>(turns), Style::kQueued);
  compare("waiting for each", direct, through, static_cast<int>(turns), Style::kWaitForEach);
}

}  // namespace
}  // namespace lwstune::internal::inline bench

int main(int argc, char** argv) {
  const lwstune::Status status = lwstune::internal::to_status([&] {
    const std::string_view mode = argc == 2 ? argv[1] : "";
    if (mode != "short" && mode != "long")
      lwstune::internal::reject("usage: launch_benchmark short|long");
    lwstune::internal::run(mode);
  });
  if (!status.ok()) fmt::print(stderr, "{}\n", status.message());
  return status.ok() ? 0 : 1;
}
