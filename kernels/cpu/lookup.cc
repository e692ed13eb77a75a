#include "kernels/cpu/lookup.h"

#include <algorithm>
#include <functional>

namespace lwstune::internal {
namespace {

// The fewest loads that hold the vector, and at least one.
void add_loads(LookupTable& table, const Picker& picker, std::span<const int64_t> sources,
               int64_t last_load) {
  const bool has_own_parts = picker.has_own_parts();
  const bool shares_offset = picker.parts == 1 && picker.reach < picker.vector;
  // Where a load would start if the lane's index were 0, and the lane. The next one is last.
  std::vector<std::vector<std::pair<int64_t, int64_t>>> queues(has_own_parts ? picker.parts : 1);
  for (int64_t lane = 0; lane < std::ssize(sources); lane += picker.grain) {
    if (sources[lane] == kNoSource) continue;
    const int64_t block = lane / picker.reach;
    queues[has_own_parts ? block : 0].emplace_back(
        sources[lane] - (shares_offset ? block * picker.reach : 0), lane);
  }
  for (auto& lanes : queues) std::ranges::sort(lanes, std::greater());
  const int64_t part_bytes = std::min(picker.reach, picker.vector / picker.parts);
  int32_t loads = table.first_loads.back();
  do {
    const int64_t place = loads++ * picker.vector;
    table.indices.resize(place / 64 + 1);
    uint8_t* indices = &table.indices.back().bytes[place % 64];
    std::fill_n(indices, picker.vector, 0xff);
    for (int64_t part = 0; part < picker.parts; ++part) {
      auto& lanes = queues[has_own_parts ? part : 0];
      int64_t offset = lanes.empty() ? 0 : lanes.back().first;
      if (!shares_offset) offset = std::min(offset, last_load);
      table.offsets.push_back(offset);
      for (; !lanes.empty() && lanes.back().first < offset + part_bytes; lanes.pop_back()) {
        const auto [source, lane] = lanes.back();
        std::fill_n(indices + lane, picker.grain, 0);
        indices[lane] = static_cast<uint8_t>((part * part_bytes % picker.reach + source - offset) /
                                             picker.grain);
      }
    }
  } while (std::ranges::any_of(queues, [](const auto& lanes) { return !lanes.empty(); }));
  table.first_loads.push_back(loads);
}

}  // namespace

LookupTable make_lookup_table(const Picker& picker, std::span<const int64_t> sources,
                              int64_t last_load) {
  LookupTable table{std::ssize(sources)};
  const int64_t length = std::min(picker.vector, table.bytes);
  for (int64_t at = 0; at < table.bytes; at += length)
    add_loads(table, picker, sources.subspan(std::min(at, table.bytes - length), length),
              last_load);
  return table;
}

StepTable make_step_table(const Picker& picker, std::span<const int64_t> sources, int64_t loads,
                          int64_t last_load) {
  const int64_t part_bytes = picker.vector / picker.parts;
  std::vector<int64_t> sorted(sources.begin(), sources.end());
  std::ranges::sort(sorted);
  std::vector<int64_t> starts;
  for (const int64_t source : sorted) {
    if (source != kNoSource && (starts.empty() || source >= starts.back() + part_bytes))
      starts.push_back(std::min(source, last_load));
  }
  CacheLine nothing{};
  nothing.bytes.fill(0xff);
  const int64_t bytes = std::ssize(sources);
  StepTable table{starts, std::vector(ceil_div(bytes, picker.vector) * loads, nothing)};
  table.offsets.resize(loads * picker.parts);
  for (int64_t at = 0; at < bytes; at += picker.vector) {
    for (int64_t lane = 0; lane < picker.vector; lane += picker.grain) {
      const int64_t source = sources[std::min(at, bytes - picker.vector) + lane];
      if (source == kNoSource) continue;
      const int64_t part = std::ranges::upper_bound(starts, source) - starts.begin() - 1;
      uint8_t* index =
          &table.indices.at(at / picker.vector * loads + part / picker.parts).bytes[lane];
      std::fill_n(index, picker.grain, 0);
      *index = static_cast<uint8_t>((part % picker.parts * part_bytes + source - starts[part]) /
                                    picker.grain);
    }
  }
  return table;
}

}  // namespace lwstune::internal
