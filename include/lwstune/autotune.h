// Tuning on first use. The search runs in the calling process and starts no other, so a kernel that
// crashes or hangs takes the application with it. `lwstune tune` has no such risk.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "lwstune/runtime.h"

namespace lwstune {

namespace internal {
inline namespace tuner {
class AutotuneState;
}
}  // namespace internal

// Any thread may use it; searches run one at a time. Copies share what has been learned.
class Autotuner {
 public:
  using Seconds = std::chrono::duration<double>;

  // Works from memory alone until open() is called.
  Autotuner();

  // The file need not exist. Forgets whatever has not been saved.
  Status open(const std::string& path);

  // configure(), with the tuned launch. If there is none for this case, driver and source, it first
  // searches for about `budget`, on buffers and a queue of its own. One build and check of the
  // default are made however small the budget. A search that the budget cut short is continued
  // the first time that the next Autotuner meets the case.
  Status configure(ClOp& target, const ClContext& context, const Op& op, const TensorInfo& input,
                   TensorInfo& output, Seconds budget);
  Status configure(CpuOp& target, const Op& op, const TensorInfo& input, TensorInfo& output,
                   Seconds budget);

  // Adds what has been learned to the file. Other processes may be writing to it too.
  Status save();

 private:
  std::shared_ptr<internal::AutotuneState> state_;
};

struct KernelTuning {
  std::chrono::duration<double> budget{10};
  // The kernel ignores work items past the global size, which may then be padded.
  bool bounds_checked = false;
  // Set this if a __local argument, or anything else, is only large enough for so many work items.
  size_t max_group_size = 0;
  // Above 0, outputs of `dtype` may differ by this share of the element, or of a typical element if
  // that is larger. Else they must be equal.
  double tolerance = 0;
  DataType dtype = DataType::kF32;
  // Set this if tune_kernel() cannot tell from the source that `written` lists all that is written.
  bool lists_all_written = false;
};

// Tunes the local size of a kernel whose arguments are set, and saves it in the database at `path`
// for launch.h to use. If the database has it already, for this source and build options, it does
// nothing. It waits for `queue`, and launches on a profiling queue of its own.
//
// OpenCL cannot read arguments back, so `written` must list every buffer that the kernel writes. It
// refuses a list that is shorter than the source suggests, and launches nothing.
// Each launch starts from their present contents, and they hold those again afterwards. Every local
// size must give the output that the driver's own choice gives.
Status tune_kernel(const std::string& path, cl_command_queue queue, cl_kernel kernel,
                   const std::string& config_id, const std::vector<size_t>& global,
                   const std::vector<cl_mem>& written, const KernelTuning& tuning = {});

}  // namespace lwstune
