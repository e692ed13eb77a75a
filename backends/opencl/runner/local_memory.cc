#include <algorithm>

#include "backends/opencl/runner/cl_runner.h"
#include "base/numbers.h"

namespace lwstune::internal::inline backends {
namespace {

constexpr std::string_view kLocalMemorySource =
#include "backends/opencl/runner/local_memory.cl.inc"
    ;
// Each compute unit must get some, and a GPU's as many as it holds at once.
constexpr int64_t kGroupsPerUnit = 32;
// Drivers align each local array, and keep some bytes for themselves.
constexpr int64_t kMarginBytes = 2 * kKiB;
// NVIDIA's driver reports a few bytes for a kernel that has none.
constexpr int64_t kLeastLocalBytes = 4;
// PoCL 6 leaves the arrays that a kernel declares out of its report. Few GPUs would allow more.
constexpr int64_t kUnreportedBytes = 64 * kKiB;

}  // namespace

Launch ClRunner::after_dirtying_local_memory(Launch launch, std::byte pattern) {
  if (launch.local_bytes > 0 && launch.local_bytes < kLeastLocalBytes) return launch;
  const bool reports_arrays =
      local_bytes_of(own_kernel(kLocalMemorySource, "declares_an_array"), device()) > 0;
  const int64_t used = launch.local_bytes + (reports_arrays ? 0 : kUnreportedBytes);
  if (used == 0) return launch;
  const DeviceLimits& limits = device().limits;
  cl_kernel kernel = own_kernel(kLocalMemorySource, "leave_in_local_memory");
  const int64_t bytes = std::min(used + kMarginBytes, limits.local_bytes - kMarginBytes / 8);
  const size_t group = small_group(kernel);
  const NdRange range{.global = {group * kGroupsPerUnit * limits.compute_units, 1, 1},
                      .local = LocalSize{group, 1, 1}};
  const Launch::Command dirty = command([=, queue = queue()](cl_event* event) {
    check_cl(cl().SetKernelArg(kernel, 0, bytes, nullptr), "clSetKernelArg");
    set_argument(kernel, 1, static_cast<cl_uint>(bytes / 4));
    set_argument(kernel, 2, static_cast<cl_uint>(pattern) * 0x01010101U);
    enqueue(queue, kernel, range, event);
  });
  std::vector<Launch::Command> commands;
  for (Launch::Command& one : launch.commands) {
    commands.emplace_back(dirty);
    commands.push_back(std::move(one));
  }
  launch.commands = std::move(commands);
  return launch;
}

}  // namespace lwstune::internal::inline backends
