// The data on which candidates are checked.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "kernels/op/op_def.h"
#include "tuner/workload/workload.h"

namespace lwstune::internal {

// Poisoned bytes on each side of an output.
constexpr int64_t kGuardBytes = 4096;

// Page-aligned, and returned to the system when destroyed.
class HostBuffer {
 public:
  // Huge pages fill faster, but would flatter a kernel that is timed on them.
  enum class Pages { kOrdinary, kHuge };

  explicit HostBuffer(int64_t bytes, Pages pages = Pages::kHuge);
  ~HostBuffer();
  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;

  std::byte* data() const { return bytes_.data(); }
  std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

// Fails with kOutOfMemory unless the host has that much free.
void require_host_memory(int64_t bytes);

// Moving this much from one place to another leaves nothing else in the host's caches.
int64_t host_cache_bytes();

// A built-in case, laid out for tuning. No byte of a right output equals the poison, so a byte that
// is not written, or is written where it should not be, always shows.
struct OpLayout {
  explicit OpLayout(Problem original);

  void fill_input(std::span<std::byte> input) const;
  void fill_expected(const std::byte* input, std::span<std::byte> expected) const;

  Problem problem;  // the starts keep their alignment, and the output's lies past a guard
  std::byte poison;
  int64_t copy_bytes;
  int64_t checked_bytes;  // the output with its guards
  int64_t in_bytes;       // these two leave room for the copy as well
  int64_t out_bytes;
};

// Compares an output with what is expected, a piece at a time.
class Comparison {
 public:
  Comparison(std::span<const std::byte> expected, std::byte poison)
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

}  // namespace lwstune::internal
