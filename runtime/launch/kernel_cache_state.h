// What KernelCache and its C interface share.
#pragma once

#include "lwstune/kernel_cache.h"
#include "runtime/launch/family_launcher.h"

namespace lwstune::internal::inline runtime {

class KernelCacheState {
 public:
  KernelCacheState(Database database, ClContext context)
      : database_(std::move(database)), context_(std::move(context)) {}

  // Takes a kernel for each stage from the chosen build. After a failure there is no stage.
  ChosenLaunch get(std::string_view name, std::span<const lwstune_value> sizes,
                   const Source& source, KernelLaunch& launch, cl_kernel* kernels);
  void build_all(std::string_view name, const Source& source);

 private:
  FamilyLauncher& launcher_for(std::string_view name, const Source& source);

  Database database_;
  ClContext context_;
  // By a hash of the name and the source.
  Memo<std::pair<uint64_t, uint64_t>, std::unique_ptr<FamilyLauncher>> launchers_;
};

void enqueue_stages(const KernelLaunch& launch, const cl_kernel* kernels, cl_command_queue queue,
                    cl_event* event);

}  // namespace lwstune::internal::inline runtime
