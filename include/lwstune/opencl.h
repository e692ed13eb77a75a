// Runs the built-in ops on the application's own OpenCL context, queue and buffers.
#pragma once

#include <memory>
#include <string>

#include "lwstune/context.h"
#include "lwstune/ops.h"

namespace lwstune {

namespace internal {
struct ClOpState;
}  // namespace internal

class ClOp {
 public:
  // Validates, fills in `output` if it is empty, and builds the kernel. Without a `config` it uses
  // the default one; runtime.h takes it from a database. A failure changes nothing.
  Status configure(const ClContext& context, const Op& op, const TensorInfo& input,
                   TensorInfo& output, const LaunchConfig* config = nullptr);

  // Enqueues the kernel and does not wait. It refuses buffers that are too small and views that
  // overlap. The caller releases `event`. Thread-safe.
  Status run(cl_command_queue queue, cl_mem input, cl_mem output, cl_event* event = nullptr) const;

  // Both are empty before configure().
  std::string config_id() const;
  LaunchConfig launch_config() const;

 private:
  std::shared_ptr<internal::ClOpState> state_;
};

}  // namespace lwstune
