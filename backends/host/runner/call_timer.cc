#include "backends/host/runner/call_timer.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstring>
#include <optional>

#include "backends/host/runner/fenced_memory.h"
#include "base/numbers.h"

namespace lwstune::internal::inline backends {
namespace {

// A call that is this long warms the caches for itself.
constexpr double kLongCallNs = 1e6;
constexpr double kWarmUpShare = 0.2;
constexpr int64_t kMostCalls = 1 << 20;
constexpr int64_t kMostRounds = 4096;
// Together the copies leave half of a small L1 cache to the inputs.
constexpr int64_t kCopiesBytes = 16 * kKiB;
constexpr int kOverheadReadings = 9;
// A function that does nothing is not measurably longer than the loop.
constexpr double kLeastCallNs = 0.1;

double ns_of(const Launch& launch, int64_t calls, std::span<const BufferCopies> copies = {}) {
  const auto start = std::chrono::steady_clock::now();
  launch.repeat(calls, copies);
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

// Of the clock, and of getting into the loop. The mean of the middle readings, since a clock may
// tick in steps of 10 ns or more.
double overhead_ns(const Launch& launch, std::span<const BufferCopies> copies = {}) {
  std::array<double, kOverheadReadings> readings{};
  for (double& ns : readings) ns = ns_of(launch, 0, copies);
  std::ranges::sort(readings);
  double sum = 0;
  for (size_t i = 1; i + 2 < readings.size(); ++i) sum += readings[i];
  return sum / (kOverheadReadings - 3);
}

Trial share_of(double ns, int64_t calls) {
  return {.ns = std::max(kLeastCallNs, ns / static_cast<double>(calls)), .launches = calls};
}

}  // namespace

Trial time_calls(const Launch& launch, double seconds) {
  int64_t calls = 1;
  double ns = ns_of(launch, calls);
  if (ns >= kLongCallNs) return share_of(ns, calls);
  // The first call may have been slow only for being the first.
  if (ns < 1e9 * seconds) ns = ns_of(launch, calls);
  while (ns < 1e9 * kWarmUpShare * seconds && calls < kMostCalls) ns = ns_of(launch, calls *= 2);
  calls = std::min(kMostCalls, static_cast<int64_t>(std::ceil(1e9 * seconds / std::max(1.0, ns) *
                                                              static_cast<double>(calls))));
  const double overhead = overhead_ns(launch);
  return share_of(ns_of(launch, calls) - overhead, calls);
}

Trial time_calls_on_copies(const Launch& launch, std::span<const RestoredBuffer> restored,
                           double seconds) {
  int64_t step = 0;
  for (const RestoredBuffer& one : restored)
    step += round_up(std::ssize(one.contents), kHostAlignment);
  const int64_t calls = std::max<int64_t>(1, kCopiesBytes / step);
  std::optional<FencedMemory> room;
  if (calls > 1) room.emplace(calls * step, Fence::kBefore, "a buffer");
  std::vector<BufferCopies> copies;
  int64_t offset = 0;
  for (const RestoredBuffer& one : restored) {
    copies.push_back(
        {one.memory, room ? address_of(*room) + offset : address_of(*one.memory), step});
    offset += round_up(std::ssize(one.contents), kHostAlignment);
  }
  const auto round_ns = [&] {
    for (size_t i = 0; i < copies.size(); ++i) {
      for (int64_t call = 0; call < calls; ++call)
        std::ranges::copy(restored[i].contents, copies[i].first + call * step);
    }
    // The copying must have ended before the clock starts.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    return ns_of(launch, calls, copies);
  };
  if (const double first = round_ns(); first >= kLongCallNs) return share_of(first, calls);
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(2 * seconds);
  double total = 0;
  int64_t rounds = 0;
  for (; rounds == 0 || (rounds < kMostRounds && std::chrono::steady_clock::now() < end);
       ++rounds) {
    total += round_ns();
    total -= ns_of(launch, 0, copies);
  }
  return share_of(total, rounds * calls);
}

Trial time_one_call(const Launch& launch) {
  const double overhead = overhead_ns(launch);
  return share_of(ns_of(launch, 1) - overhead, 1);
}

}  // namespace lwstune::internal::inline backends
