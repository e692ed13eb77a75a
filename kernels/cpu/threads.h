#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/numbers.h"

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
    if (threads <= 1 || units <= 1) return body(0, units);
    if (ceil_div(units, threads) <= tile) return for_each_share(units, threads, body);
    run([](const void* called, int64_t begin,
           int64_t end) { (*static_cast<const Body*>(called))(begin, end); },
        &body, units, tile, threads);
  }

 private:
  // A line of the cache takes about 100 ns to reach another core, so all is sent in one.
  template <class Body>
  void for_each_share(int64_t units, int64_t threads, const Body& body) const {
    struct alignas(64) Job {
      Body body;
      int64_t units;
      int64_t shares;
    } job{body, units, std::min(units, threads)};
    run_tasks(
        [](void* sent, size_t own) {
          const auto& [work, all, shares] = *static_cast<const Job*>(sent);
          const auto share = static_cast<int64_t>(own);
          work(all * share / shares, all * (share + 1) / shares);
        },
        &job, job.shares);
  }

  using Call = void (*)(const void* body, int64_t begin, int64_t end);
  void run(Call call, const void* body, int64_t units, int64_t tile, int64_t threads) const;
  void run_tasks(void (*task)(void* job, size_t index), void* job, int64_t count) const;

  pthreadpool* pool_;
};

}  // namespace lwstune::internal
