#include "capture/library/tuned_launch.h"

#include <algorithm>

#include "capture/library/kernels.h"
#include "capture/library/questions.h"

namespace lwstune::internal::inline capture {
namespace {

// Some drivers take an illegal size without a word, so it is checked here as well.
bool is_legal(const Enqueue& launch, const Extent& local) {
  if (launch.local != nullptr &&
      std::equal(launch.local, launch.local + launch.axes, local.begin()))
    return true;
  uint64_t items = 1;
  for (cl_uint i = 0; i < launch.axes; ++i) {
    if (local[i] == 0 || launch.global[i] % local[i] != 0) return false;
    items *= local[i];
  }
  auto* const device =
      ask<cl_device_id>(driver().clGetCommandQueueInfo, launch.queue, CL_QUEUE_DEVICE);
  return items <= ask<size_t>(driver().clGetKernelWorkGroupInfo, launch.kernel, device,
                              CL_KERNEL_WORK_GROUP_SIZE);
}

// Null where the launch keeps its own.
const TunedSize* size_for(const Enqueue& launch, const KnownSite& site) {
  send_facts(launch, site);
  if (!wait_for_yes(site.tally->is_size_free)) return nullptr;
  uint32_t values = 0;
  if (const uint64_t mask = site.tally->address_args; mask != 0) {
    const auto lock = lock_tables();
    const Kernel* kernel = table<Kernels>().find(launch.kernel);
    if (kernel == nullptr) return nullptr;
    values = digest_of_values(kernel->args, mask);
  }
  const auto found = std::ranges::find(site.tuned, values, &TunedSize::values);
  return found == site.tuned.end() ? nullptr : &*found;
}

}  // namespace

// A size that was refused once is not tried again.
cl_int send_tuned(const Enqueue& launch, const KnownSite& site) {
  const TunedSize* size = nullptr;
  if (!site.tuned.empty()) guarded([&] { size = size_for(launch, site); });
  if (size == nullptr) return launch.send();
  Tally& tally = *site.tally;
  const bool has_hit = tally.hit_values.exchange(size->values) == size->values && tally.hits > 0;
  const std::array<size_t, 3> local{size->local[0], size->local[1], size->local[2]};
  Enqueue tuned = launch;
  tuned.local = local[0] == 0 ? nullptr : local.data();
  if (tally.refusals == 0 && (has_hit || tuned.local == nullptr || is_legal(launch, size->local)) &&
      tuned.send() == CL_SUCCESS) {
    ++tally.hits;
    return CL_SUCCESS;
  }
  const cl_int code = launch.send();
  if (code == CL_SUCCESS) ++tally.refusals;
  return code;
}

}  // namespace lwstune::internal::inline capture
