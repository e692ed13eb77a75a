// Which local size an application's kernel is launched with. An entry counts only for the code and
// the parameters that it was tuned with. Without one, its family's rules decide.
#pragma once

#include "lwstune/launch.h"
#include "runtime/database/loaded_kernel.h"
#include "runtime/launch/built_kernel.h"

namespace lwstune::internal::inline runtime {

struct LaunchPlan {
  Answer answer;  // a miss if no entry fits
  std::optional<LocalSize> tuned{};
  // For a miss, or where the tuned size is not legal.
  Status fallback_status{};
  std::optional<LocalSize> fallback{};
  bool source_changed = false;
};

LaunchPlan plan_launch(const Database& database, const ClDevice& device, const BuiltKernel& kernel,
                       const KernelLimits& limits, std::string_view config_id,
                       const std::vector<size_t>& global, const LaunchOptions& options);

// Fails if the kernel was built from other code, or with other `options`, than were tuned.
void require_built_as_tuned(const BuiltKernel& kernel, const LoadedKernel& tuned,
                            const std::string& options);

}  // namespace lwstune::internal::inline runtime
