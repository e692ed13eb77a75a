#include "kernels/opencl/plan.h"

#include <algorithm>
#include <set>

#include "base/numbers.h"

namespace lwstune::internal {
namespace {

constexpr std::string_view kPrelude =
#include "kernels/opencl/prelude.cl.inc"
    ;

int64_t largest_group(const DeviceLimits& limits) {
  return std::min<int64_t>(limits.max_group_size, static_cast<int64_t>(limits.max_item_sizes[0]));
}

LocalSize line_of(int64_t size) { return {static_cast<size_t>(size), 1, 1}; }

// A size is left out when a smaller one already covers all of the work.
std::vector<std::optional<LocalSize>> local_sizes(const ClPlan& plan, const DeviceLimits& limits) {
  std::vector<std::optional<LocalSize>> sizes;
  if (plan.groups == 0) sizes.emplace_back();
  for (const int64_t size : {32, 64, 96, 128, 192, 256, 512, 1024}) {
    sizes.emplace_back(line_of(std::min(size, largest_group(limits))));
    if (size >= std::min(plan.work_items, largest_group(limits))) break;
  }
  return sizes;
}

}  // namespace

Defines& Defines::set(std::string_view name, int64_t value) {
  options_ += fmt::format(" -D{}={}", name, value);
  return *this;
}

Defines& Defines::set_text(std::string_view name, std::string_view text) {
  options_ += fmt::format(" -D{}={}", name, text);
  return *this;
}

std::string program_text(std::initializer_list<std::string_view> parts) {
  std::string text(kPrelude);
  for (const std::string_view part : parts) text += part;
  return text;
}

bool needs_wide_indices(int64_t largest) { return largest >= (int64_t{1} << 31); }

int64_t tile_budget(const DeviceLimits& limits) {
  // Drivers keep a little of the advertised local memory for themselves.
  return std::min(limits.local_bytes - kKiB, 32 * kKiB);
}

LocalSize local_size_for(int64_t work_items, const DeviceLimits& limits) {
  int64_t best = kUsualGroupSize;
  for (const int64_t size : {192, 128}) {
    if (round_up(work_items, size) * 10 < round_up(work_items, best) * 9) best = size;
  }
  return line_of(std::min(best, largest_group(limits)));
}

std::vector<LaunchConfig> cl_candidates(const ClSpace& space, const DeviceLimits& limits) {
  std::vector<LaunchConfig> candidates;
  for (const ClVariant& variant : space) {
    candidates.push_back(variant.preferred);
    std::vector<Params> settings = all_settings(variant.knobs);
    settings.insert(settings.begin(), variant.preferred.params);
    std::set<std::string> programs;
    for (const Params& params : settings) {
      const std::optional<ClPlan> plan = variant.plan(params);
      if (!plan || !programs.insert(plan->program.options).second) continue;
      for (const std::optional<LocalSize>& lws : local_sizes(*plan, limits)) {
        LaunchConfig config{variant.preferred.variant, params, lws};
        if (config != variant.preferred) candidates.push_back(std::move(config));
      }
    }
  }
  return candidates;
}

ClPlan legal_cl_plan(const ClSpace& space, const LaunchConfig& config, const DeviceLimits& limits) {
  ClPlan plan = plan_for(space, config);
  if (!config.lws) {
    if (plan.groups == 0) return plan;
    fail(StatusCode::kIllegalLaunch, "variant '{}' needs a local size", config.variant);
  }
  const auto [x, y, z] = *config.lws;
  if (x < 1 || x > static_cast<size_t>(largest_group(limits)) || y != 1 || z != 1) {
    fail(StatusCode::kIllegalLaunch, "the local size must be N,1,1 with N from 1 to {}",
         largest_group(limits));
  }
  return plan;
}

}  // namespace lwstune::internal
