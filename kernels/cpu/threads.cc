#include "kernels/cpu/threads.h"

#include <pthreadpool.h>

#include <algorithm>
#include <array>
#include <atomic>

namespace lwstune::internal {

// Where the pool cannot be made it is null, and pthreadpool runs tasks on the calling thread.
Threads::Threads(int count) : pool_(pthreadpool_create(count)) {}

Threads::~Threads() { pthreadpool_destroy(pool_); }

void Threads::run(Call call, const void* body, int64_t units, int64_t tile, int64_t threads) const {
  struct alignas(64) Share {
    std::atomic<int64_t> next;
    int64_t end = 0;
  };
  std::array<Share, 16> shares;
  const int64_t count = std::min(threads, std::ssize(shares));
  for (int64_t i = 0; i < count; ++i) {
    shares[i].next.store(units * i / count, std::memory_order_relaxed);
    shares[i].end = units * (i + 1) / count;
  }
  auto take_tiles = [&](int64_t own) {
    for (int64_t i = own; i < own + count; ++i) {
      auto& [next, end] = shares[i % count];
      // A last tile is left to its owner, whose cache may have it.
      const int64_t left_over = i == own ? 0 : tile;
      while (next.load(std::memory_order_relaxed) + left_over < end) {
        const int64_t at = next.fetch_add(tile, std::memory_order_relaxed);
        if (at < end) call(body, at, std::min(end, at + tile));
      }
    }
  };
  run_tasks(
      [](void* task, size_t own) {
        (*static_cast<decltype(take_tiles)*>(task))(static_cast<int64_t>(own));
      },
      &take_tiles, threads);
}

void Threads::run_tasks(void (*task)(void*, size_t), void* job, int64_t count) const {
  pthreadpool_parallelize_1d(pool_, task, job, count, 0);
}

}  // namespace lwstune::internal
