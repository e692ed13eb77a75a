#pragma once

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

  // Calls body(begin, end) for tiles that cover [0, units), on at most `threads` threads. Each
  // begins with a share of its own, which it may have in its cache from the last call, and then
  // helps with the others. Allocates nothing.
  template <class Body>
  void for_each_tile(int64_t units, int64_t tile, int64_t threads, const Body& body) const {
    if (threads <= 1 || units <= tile) return body(0, units);
    run([](const void* called, int64_t begin,
           int64_t end) { (*static_cast<const Body*>(called))(begin, end); },
        &body, units, tile, threads);
  }

 private:
  using Call = void (*)(const void* body, int64_t begin, int64_t end);
  void run(Call call, const void* body, int64_t units, int64_t tile, int64_t threads) const;

  pthreadpool* pool_;
};

}  // namespace lwstune::internal
