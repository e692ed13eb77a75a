// What came of building, launching or checking a candidate.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace lwstune::internal::inline backends {

// A candidate's failure is a result, not an error. Add any new one at the end, and give it a code
// in the database's search.cc.
enum class Fault {
  kNone,
  kIllegal,  // known not to fit before any launch
  kBuild,
  kRefused,
  kHang,
  kCrash,
  kExit,
  kOverrun,
  kNoOutput,
  kWrong,
  kBadClock,     // the launch went well, but the device's timestamps make no sense
  kUnstable,     // its output differs between launches that start alike, as after a race
  kOutOfBounds,  // a function touched a guard page
};

inline bool is_bad_output(Fault fault) {
  using enum Fault;
  return fault == kOverrun || fault == kNoOutput || fault == kWrong || fault == kUnstable ||
         fault == kOutOfBounds;
}

enum class Clock { kDevice, kHost };

// A launch of a few microseconds is limited by the host, and compiling can make it twice as slow
// even from another core: a virtual machine does not say which of its cores share one.
inline constexpr double kShortLaunchNs = 30e3;

struct Trial {
  Fault fault = Fault::kNone;
  std::string detail{};
  double ns = 0;             // one launch's share of the whole; from check(), 0 if it is not known
  size_t largest_group = 0;  // from build(): the most work items that the kernel allows in one
  int64_t launches = 0;      // that were timed, if the back end has chosen their number

  bool ok() const { return fault == Fault::kNone; }
  // For example "wrong output: byte 12 differs".
  std::string reason() const;
};

}  // namespace lwstune::internal::inline backends
