// Runs one case once, on bytes from the host.
#pragma once

#include "kernels/op/op_def.h"
#include "lwstune/lookup.h"
#include "workloads/devices.h"

namespace lwstune::internal::inline workloads {

// What is left out comes from the variant's preferred configuration.
struct ForcedLaunch {
  std::optional<std::string> variant;
  Params params;
  std::optional<std::optional<LocalSize>> lws;

  bool any() const { return variant || !params.empty() || lws; }
};

struct RunResult {
  std::string output;
  LaunchConfig config;
  std::string source;  // "forced", or the kind of answer that the lookup gave
};

// The bytes in and out are dense. A case's views say only how they lie while the kernel runs.
RunResult run_once(const Device& device, Problem problem, std::string input,
                   const Database& database, const ForcedLaunch& forced);

}  // namespace lwstune::internal::inline workloads
