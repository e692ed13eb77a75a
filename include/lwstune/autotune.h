// Tuning on first use. The search runs in the calling process and starts no other, so a kernel that
// crashes or hangs takes the application with it. `lwstune tune` has no such risk.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "lwstune/runtime.h"

namespace lwstune {

namespace internal {
class AutotuneState;
}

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

}  // namespace lwstune
