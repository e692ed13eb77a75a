// Tables that say, for each vector of output, which few loads hold its bytes, and where. In a cache
// the instructions are the limit, and these leave only loads, shuffles and stores.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/numbers.h"

namespace lwstune::internal {

// A way in which the instruction set picks a vector's bytes from another.
struct Picker {
  int64_t vector = 0;
  int64_t reach = 0;  // an index stays within a block of this size
  int64_t grain = 0;  // the bytes of an index, and of what it picks
  int64_t parts = 1;  // a load is put together from so many, each with its own offset
  double cost = 1;    // of a load and its pick, beside a plain load and one shuffle

  // Whether each block has a part to itself.
  bool has_own_parts() const { return parts > 1 && reach < vector; }
};

struct alignas(64) CacheLine {
  std::array<uint8_t, 64> bytes;
};

// Makes `bytes` of output. Its last vector moves back to end with them.
struct LookupTable {
  int64_t bytes = 0;
  std::vector<int32_t> first_loads{0};  // of each vector, and then the end
  std::vector<int64_t> offsets{};       // of each load's parts
  std::vector<CacheLine> indices{};     // a vector for each load; a negative index picks nothing

  double loads_for_a_vector() const {
    return static_cast<double>(first_loads.back()) / static_cast<double>(first_loads.size() - 1);
  }
};

// The source of a byte that is not picked.
constexpr int64_t kNoSource = INT64_MAX;

// Byte i of the output is at sources[i]. Unless its blocks share an offset, a picker starts no load
// after `last_load`, and none before both that and the sources.
LookupTable make_lookup_table(const Picker& picker, std::span<const int64_t> sources,
                              int64_t last_load);

// A dense tensor of which every step is reordered within itself by the table.
struct PeriodicLookup {
  static constexpr int64_t kLongestStep = 8 * kKiB;
  static constexpr size_t kMostPieces = 6;
  struct Piece {
    CacheLine indices;
    int64_t from;
    int64_t to;
  };

  Picker picker;
  LookupTable table;
  bool has_margins = false;  // a load may lie partly outside its step
  // Another way to make whole periods: each piece is picked from one load, and spills on the next.
  std::vector<Piece> pieces{};
  int64_t bytes_in_pieces = 0;
};

// Lines of output that are made in order, by stretches that each repeat one pick.
struct LineLookup {
  struct Stretch {
    std::array<CacheLine, 2> indices;  // as a table's
    std::array<int64_t, 2> offsets;    // in the image; the same if one load is enough
    int64_t bytes;                     // at most a vector
    int64_t count;
  };

  uint8_t unpicked = 0;
  int64_t line_bytes = 0;
  int64_t image_stride = 0;
  int64_t step = 0;                           // in the input, from one pick to the next
  std::vector<std::vector<Stretch>> lines{};  // of an image
};

// All vectors of a step are picked from the same few loads, which stay in registers. The last
// vector moves back to end with the step.
struct StepTable {
  static constexpr int64_t kMostLoads = 6;

  std::vector<int64_t> offsets;    // of each load's parts
  std::vector<CacheLine> indices;  // for each vector, one for each load
};

// The sources, at least a vector of them, must lie within the parts of `loads` loads. No part
// starts after `last_load`, which must not be negative, since unused parts start at 0.
StepTable make_step_table(const Picker& picker, std::span<const int64_t> sources, int64_t loads,
                          int64_t last_load);

// Lines of output that are made in steps of equal length, by tables that slide along the input.
struct SlidingLookup {
  struct Stretch {
    StepTable table;
    int64_t to;  // in the line
    int64_t steps;
  };
  struct Line {
    size_t kind;
    int64_t shift;  // of its kind's offsets
  };

  uint8_t unpicked = 0;
  int64_t line_bytes = 0;
  int64_t image_stride = 0;
  int64_t in_step = 0;
  int64_t out_step = 0;
  std::vector<std::vector<Stretch>> kinds{};
  std::vector<Line> lines{};  // of an image
};

}  // namespace lwstune::internal
