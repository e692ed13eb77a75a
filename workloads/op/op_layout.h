// The data on which a built-in op's candidates are checked.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "backends/host/host_memory.h"
#include "kernels/op/op_def.h"
#include "workloads/workload.h"

namespace lwstune::internal::inline workloads {

// A built-in case, laid out for tuning. No byte of a right output equals the poison, so a byte that
// is not written, or is written where it should not be, always shows. So does one that is read from
// around the input, which is random too.
struct OpLayout {
  // `require_room` fails unless a layout's buffers fit. The copy is left out if only it does not.
  OpLayout(Problem original, const std::function<void(const OpLayout&)>& require_room);

  void fill_input(std::span<std::byte> input) const;
  void fill_expected(const std::byte* input, std::span<std::byte> expected) const;

  Problem problem;  // the starts keep their alignment, and lie past a guard
  std::byte poison;
  int64_t copy_bytes;     // 0 if there is no copy
  int64_t checked_bytes;  // the output with its guards
  int64_t in_bytes;       // these two leave room for the copy as well
  int64_t out_bytes;
};

// Compares an output with what is expected, a piece at a time.
class ByteComparison {
 public:
  ByteComparison(std::span<const std::byte> expected, std::byte poison)
      : expected_(expected), poison_(poison) {}

  void add(std::span<const std::byte> piece);
  Trial verdict(double ns = 0) const;

 private:
  std::span<const std::byte> expected_;
  std::byte poison_;
  int64_t offset_ = 0;
  int64_t first_wrong_ = -1;
  int64_t first_stray_ = -1;
  bool wrote_ = false;
};

// Until one fails: once, and then for `seconds`.
Trial repeat_check(const std::function<Trial()>& check, double seconds);

}  // namespace lwstune::internal::inline workloads
