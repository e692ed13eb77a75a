#pragma once

#include <cstddef>
#include <functional>

#include "base/numbers.h"
#include "kernels/core/variant.h"

namespace lwstune::internal {

// A CPU kernel specialised for one case. Its work is a row of units that can run in any order.
struct CpuPlan {
  int64_t units = 0;
  int64_t unit_bytes = 0;  // of output
  // The pointers are to the views' starts.
  std::function<void(const uint8_t* in, uint8_t* out, int64_t begin, int64_t end)> run;
  int64_t copied_bytes = 0;  // if all of the work is one memcpy, which is then called without `run`
};

// For a kernel that takes all that it needs from `tables`.
template <class Tables, class Kernel>
CpuPlan plan_of_tables(int64_t units, int64_t unit_bytes, Tables tables, Kernel kernel) {
  return {
      units, unit_bytes,
      [tables = std::move(tables), kernel](const uint8_t* in, uint8_t* out, int64_t begin,
                                           int64_t end) { kernel(tables, in, out, begin, end); }};
}

using CpuVariant = Variant<CpuPlan>;
using CpuSpace = Variants<CpuPlan>;

// From this output on, the kernels that are made for memory are the default.
constexpr int64_t kBeyondCaches = 12 * kMiB;
// A smaller output may still be in a cache when its consumer reads it, so it is not streamed.
constexpr int64_t kLeastStreamed = 16 * kMiB;
// Within this, prefetching only costs time, and a store may lie across two lines.
constexpr int64_t kNearestCache = 48 * kKiB;

// A variant whose only knobs are those of with_scheduling().
CpuVariant plain_variant(const std::string& name, std::function<CpuPlan()> plan);

// Adds it as the default if it is `preferred`.
void add_plain(CpuSpace& space, const std::string& name, bool preferred,
               std::function<CpuPlan()> plan);

// Adds the variants NAME and NAME_stream, which writes past the caches. If they are `preferred`,
// the one that suits the output's size becomes the default.
void add_with_streaming(CpuSpace& space, const std::string& name, bool preferred, int64_t out_bytes,
                        const std::function<CpuPlan(bool stream)>& plan);

// The cores that this process may run on.
int available_cores();

// The thread counts worth trying: the powers of two, and all cores.
std::vector<int64_t> thread_counts();

// Gives every variant the knobs `threads` and `tile_kib`, the output that a thread takes at a time.
CpuSpace with_scheduling(CpuSpace space, int64_t out_bytes);

// The default first. Tiles that make no difference are left out.
std::vector<LaunchConfig> cpu_candidates(const CpuSpace& space, int64_t out_bytes);

}  // namespace lwstune::internal
