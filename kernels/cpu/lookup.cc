#include "kernels/cpu/lookup.h"

#include <algorithm>

namespace lwstune::internal {
namespace {

// The fewest loads that hold the vector, and at least one.
void add_loads(LookupTable& table, const Picker& picker, std::span<const int64_t> sources,
               int64_t last_load) {
  // Where a load would start if the lane's index were 0, and the lane.
  std::vector<std::pair<int64_t, int64_t>> lanes;
  for (int64_t lane = 0; lane < std::ssize(sources); lane += picker.grain) {
    if (sources[lane] != kNoSource)
      lanes.emplace_back(sources[lane] - lane / picker.reach * picker.reach, lane);
  }
  std::ranges::sort(lanes);
  const int64_t part_bytes = picker.reach / picker.parts;
  int32_t loads = table.first_loads.back();
  auto lane = lanes.begin();
  do {
    const int64_t place = loads++ * picker.vector;
    table.indices.resize(place / 64 + 1);
    uint8_t* indices = &table.indices.back().bytes[place % 64];
    std::fill_n(indices, picker.vector, 0xff);
    for (int64_t part = 0; part < picker.parts; ++part) {
      int64_t offset = lane == lanes.end() ? 0 : lane->first;
      if (picker.reach == picker.vector) offset = std::min(offset, last_load);
      table.offsets.push_back(offset);
      for (; lane != lanes.end() && lane->first < offset + part_bytes; ++lane) {
        std::fill_n(indices + lane->second, picker.grain, 0);
        indices[lane->second] =
            static_cast<uint8_t>((part * part_bytes + lane->first - offset) / picker.grain);
      }
    }
  } while (lane != lanes.end());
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

}  // namespace lwstune::internal
