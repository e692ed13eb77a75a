#include "kernels/cpu/plan.h"

#include <sched.h>

#include <algorithm>

#include "base/numbers.h"

namespace lwstune::internal {

CpuVariant plain_variant(const std::string& name, std::function<CpuPlan()> plan) {
  CpuVariant variant;
  variant.preferred.variant = name;
  variant.plan = [plan = std::move(plan)](const Params& /*params*/) { return plan(); };
  return variant;
}

void add_plain(CpuSpace& space, const std::string& name, bool preferred,
               std::function<CpuPlan()> plan) {
  space.insert(preferred ? space.begin() : space.end(), plain_variant(name, std::move(plan)));
}

void add_with_streaming(CpuSpace& space, const std::string& name, bool preferred, int64_t out_bytes,
                        const std::function<CpuPlan(bool stream)>& plan) {
  CpuSpace both{plain_variant(name, [plan] { return plan(false); }),
                plain_variant(name + "_stream", [plan] { return plan(true); })};
  if (out_bytes >= kLeastStreamed) std::swap(both[0], both[1]);
  space.insert(preferred ? space.begin() : space.end(), both.begin(), both.end());
}

int available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

std::vector<int64_t> thread_counts() {
  std::vector<int64_t> counts;
  const int cores = available_cores();
  for (int64_t count = 1; count < cores; count *= 2) counts.push_back(count);
  counts.push_back(cores);
  return counts;
}

CpuSpace with_scheduling(CpuSpace space, int64_t out_bytes) {
  const std::vector<int64_t> tiles{16, 64, 256, 1024};
  const std::vector<int64_t> counts = thread_counts();
  // A pool waits for all of its threads, however few have work. On a Xeon that takes as long as
  // copying 100 KiB with 4 cores, and 250 with 16.
  const int64_t worth_threads = (128 + 16 * counts.back()) * kKiB;
  const int64_t threads = out_bytes < worth_threads ? 1 : counts.back();
  // Handing out tiles would cost a short share more than it could save.
  constexpr int64_t kLongestWholeShare = 256;
  const int64_t share = out_bytes / kKiB / threads;
  const int64_t even_tile = threads > 1 && share < kLongestWholeShare
                                ? kLongestWholeShare
                                : std::max(tiles.front(), share / 8);
  for (CpuVariant& variant : space) {
    variant.knobs.push_back({"threads", counts});
    variant.knobs.push_back({"tile_kib", tiles});
    variant.preferred.params["threads"] = threads;
    variant.preferred.params["tile_kib"] = between(tiles, 1, even_tile).back();
  }
  return space;
}

std::vector<LaunchConfig> cpu_candidates(const CpuSpace& space, int64_t out_bytes) {
  std::vector<LaunchConfig> candidates;
  for (const CpuVariant& variant : space) {
    candidates.push_back(variant.preferred);
    for (const Params& params : all_settings(variant.knobs)) {
      const int64_t threads = params.at("threads");
      const int64_t tile = params.at("tile_kib");
      // One thread takes all of the work at once, so its tile makes no difference.
      // Nor does one beyond the first that holds a thread's whole share.
      const bool useful = threads == 1 ? tile == variant.preferred.params.at("tile_kib")
                                       : out_bytes / threads > tile * kKiB / 4;
      if (useful && params != variant.preferred.params) {
        candidates.push_back({variant.preferred.variant, params});
      }
    }
  }
  return candidates;
}

}  // namespace lwstune::internal
