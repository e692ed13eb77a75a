#include "kernels/permute/cpu_variants.h"

#include <algorithm>
#include <map>

#include "base/numbers.h"
#include "kernels/permute/blocked_simd.h"
#include "kernels/permute/cached_variants.h"
#include "kernels/permute/simd.h"

namespace lwstune::internal {
namespace {

constexpr int64_t kBlock = 16;
constexpr int64_t kUnitBytes = 64;
// Past this, a table and its four steps no longer stay in the nearest caches.
constexpr int64_t kLongestPeriod = 32 * kKiB;
// Shorter runs share too many of their cache lines with others to be written past the caches.
constexpr int64_t kShortestStreamedRun = 512;

CpuPlan runs_plan(const Permutation& p, bool stream) {
  return {ceil_div(p.bytes, kUnitBytes), kUnitBytes,
          [p, kernel = runs_kernel(p.run, stream)](const uint8_t* in, uint8_t* out, int64_t begin,
                                                   int64_t end) {
            kernel(p, in, out, begin * kUnitBytes, std::min(p.bytes, end * kUnitBytes));
          }};
}

// The fewest periods whose last, overlapping block wastes little.
int64_t table_step(int64_t period) {
  int64_t step = round_up(4 * kBlock, period);
  while (round_up(step, kBlock) * 16 > step * 17) step += period;
  return step;
}

using Loads = std::map<int32_t, std::array<uint8_t, kBlock>>;

// The fewest loads that hold the block at `at`. They stay within the step.
Loads loads_for(const Permutation& p, int64_t at, int64_t step) {
  const int64_t period = p.period();
  std::map<int64_t, size_t> wanted;
  for (size_t lane = 0; lane < kBlock; ++lane) {
    const int64_t byte = at + static_cast<int64_t>(lane);
    wanted[byte / period * period + p.in_offset(byte % period)] = lane;
  }
  Loads loads;
  int64_t offset = -kBlock;
  for (const auto& [source, lane] : wanted) {
    if (source >= offset + kBlock) {
      offset = std::min(source, step - kBlock);
      loads[static_cast<int32_t>(offset)].fill(0x80);
    }
    loads[static_cast<int32_t>(offset)][lane] = static_cast<uint8_t>(source - offset);
  }
  return loads;
}

ShuffleTable make_table(const Permutation& p) {
  ShuffleTable table{.step = table_step(p.period())};
  std::vector<Loads> blocks;
  for (int64_t at = 0; at < table.step; at += kBlock) {
    blocks.push_back(loads_for(p, std::min(at, table.step - kBlock), table.step));
    table.sources = std::max(table.sources, std::ssize(blocks.back()));
  }
  for (const Loads& loads : blocks) {
    for (const auto& [offset, mask] : loads) {
      table.offsets.push_back(offset);
      table.masks.push_back(mask);
    }
    for (int64_t unused = std::ssize(loads); unused < table.sources; ++unused) {
      table.offsets.push_back(0);
      table.masks.emplace_back().fill(0x80);
    }
  }
  return table;
}

CpuPlan table_plan(const Permutation& p) {
  const ShuffleTable table = make_table(p);
  const int64_t unit = 4 * table.step;
  return {ceil_div(p.bytes, unit), unit,
          [p, table, unit, shuffle = table_kernel(table.sources), rest = runs_kernel(p.run, false)](
              const uint8_t* in, uint8_t* out, int64_t begin, int64_t end) {
            const int64_t first = begin * unit;
            const int64_t last = std::min(p.bytes, end * unit);
            const int64_t steps = (last - first) / table.step;
            shuffle(table, in + first, out + first, steps);
            if (const int64_t done = first + steps * table.step; done < last) {
              rest(p, in, out, done, last);
            }
          }};
}

CpuPlan blocked_plan(const Permutation& p, bool stream) {
  Blocking blocking = make_blocking(p, vector_bytes());
  const int64_t panels = blocking.panels;
  const BlockedKernel kernel = blocked_kernel(blocking);
  return {panels, ceil_div(p.bytes, panels),
          [blocking = std::move(blocking), kernel, stream](const uint8_t* in, uint8_t* out,
                                                           int64_t begin, int64_t end) {
            kernel(blocking, stream, in, out, begin, end);
          }};
}

bool has_table(const Permutation& p) {
  const int64_t period = p.period();
  return p.run < kShortestStreamedRun && period > 0 && period <= kLongestPeriod;
}

bool prefers_blocks(const Permutation& p) {
  // A short period leaves no room for blocks.
  if (has_table(p) && p.period() <= 256 && p.run < 8) return false;
  if (p.bytes >= kLeastStreamed) return true;
  // In a cache, the trip through the buffer pays only for short runs, and a table wins if it needs
  // few loads.
  return p.run < 32 && !(has_table(p) && (p.run > 4 || p.axes.back().extent <= 4));
}

}  // namespace

void add_blocked_variants(CpuSpace& space, const Permutation& permutation) {
  if (!can_block(permutation)) return;
  add_with_streaming(space, "blocked", prefers_blocks(permutation), permutation.bytes,
                     [permutation](bool stream) { return blocked_plan(permutation, stream); });
}

CpuSpace permute_cpu_space(const Permutation& permutation) {
  CpuSpace space{plain_variant("runs", [permutation] { return runs_plan(permutation, false); })};
  if (permutation.run >= kShortestStreamedRun) {
    const bool first = permutation.bytes >= kLeastStreamed && permutation.run >= 2 * kKiB;
    add_plain(space, "stream", first, [permutation] { return runs_plan(permutation, true); });
  } else if (has_table(permutation)) {
    add_plain(space, "table", permutation.run < 32,
              [permutation] { return table_plan(permutation); });
  }
  add_blocked_variants(space, permutation);
  add_strips_variant(space, permutation);
  add_cached_variants(space, permutation);
  add_zip_variant(space, permutation);
  return with_scheduling(std::move(space), permutation.bytes);
}

std::string permute_cpu_source() {
  return
#include "kernels/cpu/lookup_simd.cc.inc"
#include "kernels/cpu/moves-inl.h.inc"
#include "kernels/cpu/spilling-inl.h.inc"
#include "kernels/cpu/transfers-inl.h.inc"
#include "kernels/permute/blocked_simd.cc.inc"
#include "kernels/permute/simd.cc.inc"
#include "kernels/permute/strips_simd.cc.inc"
#include "kernels/permute/zip_simd.cc.inc"
      ;
}

}  // namespace lwstune::internal
