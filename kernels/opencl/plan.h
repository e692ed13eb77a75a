// A plan is a built-in kernel specialised for one case, with the work that it needs. All such
// kernels are one-dimensional, check their bounds and take any local size.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backends/opencl/program_cache.h"
#include "kernels/core/variant.h"

namespace lwstune::internal {

// GPU memory is written in pieces of this size. A warp that writes part of one loses up to a third
// of its bandwidth.
constexpr int64_t kSectorBytes = 32;
// Local memory serves one word from each bank at a time.
constexpr int64_t kBanks = 32;
constexpr int64_t kBankBytes = 4;
constexpr int64_t kWidestVector = 16;
// Every GPU tried allows groups of this size, and none was faster with larger ones.
constexpr int64_t kUsualGroupSize = 256;

// Build options that define constants.
class Defines {
 public:
  Defines& set(std::string_view name, int64_t value);
  // `text` has no spaces, and may be empty.
  Defines& set_text(std::string_view name, std::string_view text);
  const std::string& options() const { return options_; }

 private:
  std::string options_ = "-cl-std=CL1.2";
};

struct ClPlan {
  std::string kernel;
  ProgramSource program;
  int64_t work_items = 0;  // in all, or in one group where `groups` is set
  int64_t groups = 0;      // for kernels whose groups each share a tile in local memory
};

using ClVariant = Variant<ClPlan>;
using ClSpace = Variants<ClPlan>;

// Joins the shared prelude and `parts`.
std::string program_text(std::initializer_list<std::string_view> parts);

// Whether indices up to `largest` need 64 bits, which GPUs emulate.
bool needs_wide_indices(int64_t largest);

// The local memory that a tile may take, leaving room for other groups.
int64_t tile_budget(const DeviceLimits& limits);

// The preferred local size for groups that share `work_items` items of work in passes.
LocalSize local_size_for(int64_t work_items, const DeviceLimits& limits);

// The default first. Settings that build the same program appear once.
std::vector<LaunchConfig> cl_candidates(const ClSpace& space, const DeviceLimits& limits);

// plan_for(), and a check of the local size.
ClPlan legal_cl_plan(const ClSpace& space, const LaunchConfig& config, const DeviceLimits& limits);

}  // namespace lwstune::internal
