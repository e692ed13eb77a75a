#pragma once

#include <chrono>
#include <limits>
#include <utility>

namespace lwstune::internal::inline base {

// While one exists, its thread's stopwatches and deadlines move only when it is advanced.
class SimulatedClock {
 public:
  SimulatedClock() : outer_(std::exchange(current, this)) {}
  ~SimulatedClock() { current = outer_; }
  SimulatedClock(const SimulatedClock&) = delete;
  SimulatedClock& operator=(const SimulatedClock&) = delete;

  double seconds() const { return seconds_; }
  void advance(double seconds) { seconds_ += seconds; }

 private:
  friend class Stopwatch;
  static inline thread_local const SimulatedClock* current = nullptr;

  const SimulatedClock* outer_;
  double seconds_ = 0;
};

class Stopwatch {
 public:
  double seconds() const { return now() - start_; }

 private:
  static double now() {
    if (SimulatedClock::current != nullptr) return SimulatedClock::current->seconds();
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
  }

  double start_ = now();
};

// A time allowance that starts when it is made. The default one never ends.
class Deadline {
 public:
  Deadline() = default;
  explicit Deadline(double seconds) : seconds_(seconds) {}

  double left() const { return seconds_ - watch_.seconds(); }
  bool passed() const { return left() <= 0; }

 private:
  Stopwatch watch_;
  double seconds_ = std::numeric_limits<double>::infinity();
};

}  // namespace lwstune::internal::inline base
