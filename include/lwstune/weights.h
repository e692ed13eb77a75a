// Weight transforms that run once, however many layers share the weights.
#pragma once

#include <cstdint>
#include <memory>

#include "lwstune/opencl.h"
#include "lwstune/ops.h"

namespace lwstune {

namespace internal {
struct SharedTransform;
struct TransformTable;
}  // namespace internal

// A share in one transform's output, which is freed when the last share is released or destroyed.
class ManagedWeights {
 public:
  // The first call on any share allocates the output, runs the transform and waits for it. Later
  // calls only return the buffer, which stays owned by the shares. Thread-safe.
  Status run(cl_command_queue queue, cl_mem& output) const;
  Status run(const void*& output) const;

  TensorInfo output_info() const;
  void release() { transform_.reset(); }

 private:
  friend class WeightsManager;
  std::shared_ptr<internal::SharedTransform> transform_;
};

class WeightsManager {
 public:
  WeightsManager();

  // `op` is convert_fc_weights or flip_weights. Calls with equal weights, uid and parameters share
  // one transform; pass a new `uid` when the weights' contents change.
  Status acquire(const ClContext& context, const Op& op, cl_mem weights, const TensorInfo& info,
                 uint64_t uid, ManagedWeights& share, const LaunchConfig* config = nullptr);
  // The same on the CPU. `weights` must stay valid until the first run.
  Status acquire(const Op& op, const void* weights, const TensorInfo& info, uint64_t uid,
                 ManagedWeights& share, const LaunchConfig* config = nullptr);

  // The size of the outputs that exist now.
  int64_t allocated_bytes() const;

 private:
  std::shared_ptr<internal::TransformTable> table_;
};

}  // namespace lwstune
