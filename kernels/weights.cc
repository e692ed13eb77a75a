#include "lwstune/weights.h"

#include <atomic>
#include <mutex>

#include "base/error.h"
#include "kernels/problem.h"
#include "lwstune/cpu.h"

namespace lwstune {
namespace internal {

struct SharedTransform {
  TensorInfo info;
  std::mutex first_run;
  std::atomic<bool> done = false;

  ClOp cl_op;
  Owned<cl_mem> cl_weights;  // retained, so that its handle cannot come to name other weights
  Owned<cl_mem> cl_output;

  CpuOp cpu_op;
  const void* cpu_weights = nullptr;
  std::vector<std::byte> cpu_output;
};

struct TransformTable {
  // The weights, the uid, the config_id, the view's start and its quantisation.
  using Key = std::tuple<const void*, uint64_t, std::string, int64_t, float, int32_t, int32_t>;

  // `configure` is called only for a transform that does not exist yet.
  template <class Configure>
  std::shared_ptr<SharedTransform> share(const Op& op, const void* weights, const TensorInfo& info,
                                         uint64_t uid, Configure configure) {
    const Problem problem = make_problem(op, info, {});
    if (!problem.def->summary().transforms_weights) reject("{} is not a weight transform", op.name);
    if (weights == nullptr) reject("the weights are null");
    const auto [scale, zero_point, fraction_bits] = info.quantization;
    const std::lock_guard lock(mutex);
    std::erase_if(transforms, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<SharedTransform>& slot =
        transforms[{weights, uid, problem.config_id, info.start, scale, zero_point, fraction_bits}];
    std::shared_ptr<SharedTransform> transform = slot.lock();
    if (!transform) {
      transform = std::make_shared<SharedTransform>();
      configure(*transform);
      slot = transform;
    }
    return transform;
  }

  std::mutex mutex;
  std::map<Key, std::weak_ptr<SharedTransform>> transforms;
};

}  // namespace internal

using namespace internal;  // NOLINT(google-build-using-namespace)

Status ManagedWeights::run(cl_command_queue queue, cl_mem& output) const {
  return to_status([&] {
    if (!transform_ || !transform_->cl_weights) reject("this is not a share of OpenCL weights");
    SharedTransform& shared = *transform_;
    const std::lock_guard lock(shared.first_run);
    if (!shared.done) {
      Owned<cl_mem> result =
          create_buffer(buffer_info<cl_context>(shared.cl_weights.get(), CL_MEM_CONTEXT),
                        shared.info.buffer_bytes());
      require(shared.cl_op.run(queue, shared.cl_weights.get(), result.get()));
      // Another share may use the output on another queue.
      check_cl(cl().Finish(queue), "clFinish");
      shared.cl_output = std::move(result);
      shared.done = true;
    }
    output = shared.cl_output.get();
  });
}

Status ManagedWeights::run(const void*& output) const {
  return to_status([&] {
    if (!transform_ || transform_->cl_weights) reject("this is not a share of CPU weights");
    SharedTransform& shared = *transform_;
    const std::lock_guard lock(shared.first_run);
    if (!shared.done) {
      shared.cpu_output.resize(shared.info.buffer_bytes());
      require(
          shared.cpu_op.run(shared.cpu_weights, shared.cpu_output.data(), shared.cpu_op.window()));
      shared.done = true;
    }
    output = shared.cpu_output.data();
  });
}

TensorInfo ManagedWeights::output_info() const {
  return transform_ ? transform_->info : TensorInfo{};
}

WeightsManager::WeightsManager() : table_(std::make_shared<TransformTable>()) {}

Status WeightsManager::acquire(const ClContext& context, const Op& op, cl_mem weights,
                               const TensorInfo& info, uint64_t uid, ManagedWeights& share,
                               const LaunchConfig* config) {
  return to_status([&] {
    share.transform_ = table_->share(op, weights, info, uid, [&](SharedTransform& fresh) {
      require(fresh.cl_op.configure(context, op, info, fresh.info, config));
      check_cl(cl().RetainMemObject(weights), "clRetainMemObject");
      fresh.cl_weights.reset(weights);
    });
  });
}

Status WeightsManager::acquire(const Op& op, const void* weights, const TensorInfo& info,
                               uint64_t uid, ManagedWeights& share, const LaunchConfig* config) {
  return to_status([&] {
    share.transform_ = table_->share(op, weights, info, uid, [&](SharedTransform& fresh) {
      require(fresh.cpu_op.configure(op, info, fresh.info, config));
      fresh.cpu_weights = weights;
    });
  });
}

int64_t WeightsManager::allocated_bytes() const {
  const std::lock_guard lock(table_->mutex);
  int64_t bytes = 0;
  for (const auto& [key, slot] : table_->transforms) {
    const std::shared_ptr<SharedTransform> transform = slot.lock();
    if (transform && transform->done) bytes += transform->info.buffer_bytes();
  }
  return bytes;
}

}  // namespace lwstune
