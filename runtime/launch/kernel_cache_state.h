// What KernelCache and its C interface share.
#pragma once

#include "lwstune/context.h"
#include "runtime/launch/family_launcher.h"

namespace lwstune::internal::inline runtime {

using SourceView = GivenSources<std::string_view>;

class KernelCacheState {
 public:
  KernelCacheState(Database database, ClContext context)
      : database_(std::move(database)), context_(std::move(context)) {}

  // Takes a kernel for each stage from the chosen build. After a failure there is no stage.
  ChosenLaunch get(std::string_view name, std::span<const lwstune_value> sizes,
                   const SourceView& source, KernelLaunch& launch, cl_kernel* kernels);
  void build_all(std::string_view name, const SourceView& source);

 private:
  FamilyLauncher& launcher_for(std::string_view name, const SourceView& source);

  Database database_;
  ClContext context_;
  std::mutex mutex_;
  // By name. To compare a source takes a fifth of the time that its hash would.
  std::multimap<std::string, std::pair<GivenSources<std::string>, std::unique_ptr<FamilyLauncher>>,
                std::less<>>
      launchers_;
};

void enqueue_stages(const KernelLaunch& launch, const cl_kernel* kernels, cl_command_queue queue,
                    cl_event* event);

}  // namespace lwstune::internal::inline runtime
