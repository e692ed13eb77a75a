#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

struct pthreadpool;

namespace lwstune::internal {

class Threads {
 public:
  // The count includes the calling thread.
  explicit Threads(int count);
  ~Threads();
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;

  // Calls body(begin, end) for tiles that cover [0, units), on at most `threads` threads, each
  // taking the next tile when it is free. Allocates nothing.
  template <class Body>
  void for_each_tile(int64_t units, int64_t tile, int64_t threads, const Body& body) const {
    if (threads <= 1 || units <= tile) return body(0, units);
    std::atomic<int64_t> next = 0;
    auto take_tiles = [&] {
      for (int64_t at = next.fetch_add(tile); at < units; at = next.fetch_add(tile)) {
        body(at, std::min(units, at + tile));
      }
    };
    run([](void* task, size_t /*index*/) { (*static_cast<decltype(take_tiles)*>(task))(); },
        &take_tiles, threads);
  }

 private:
  void run(void (*task)(void*, size_t), void* context, size_t times) const;

  pthreadpool* pool_;
};

}  // namespace lwstune::internal
