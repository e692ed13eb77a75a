#pragma once

#include <chrono>
#include <limits>

namespace lwstune::internal {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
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

}  // namespace lwstune::internal
