// The CPU kernels for permutations. Each call picks the code for the best instruction set.
#pragma once

#include <array>

#include "kernels/permute/permutation.h"

namespace lwstune::internal {

// Copies the runs that make up bytes [begin, end) of the output, counted densely.
using RunsKernel = void (*)(const Permutation&, const uint8_t* in, uint8_t* out, int64_t begin,
                            int64_t end);
// With `stream`, long runs are written past the caches.
RunsKernel runs_kernel(int64_t run, bool stream);

// The runs of `step` bytes of a dense output. Each further step reads that much further on.
struct RunList {
  int64_t run = 0;
  int64_t step = 0;
  int64_t in_span = 0;
  std::vector<int64_t> sources{};
};

// Copies the runs [begin, end).
using ListKernel = void (*)(const RunList&, const uint8_t* in, uint8_t* out, int64_t begin,
                            int64_t end);
ListKernel list_kernel(int64_t run);

// A reordering of `step` bytes: each 16 bytes of output are the union of `sources` shuffled loads.
struct ShuffleTable {
  int64_t step = 0;
  int64_t sources = 0;
  std::vector<int32_t> offsets{};
  std::vector<std::array<uint8_t, 16>> masks{};  // 0x80 leaves a byte 0
};

// Applies the table to `steps` steps in a row.
using TableKernel = void (*)(const ShuffleTable&, const uint8_t* in, uint8_t* out, int64_t steps);
TableKernel table_kernel(int64_t sources);

}  // namespace lwstune::internal
