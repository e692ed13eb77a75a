// The entries of a database that came from captured suites, by the launch that each is for.
#pragma once

#include "base/json.h"
#include "capture/observer.h"

namespace lwstune::internal::inline capture {

class TunedSizes {
 public:
  explicit TunedSizes(const Json& database);

  bool has_captured_cases() const { return !entries_.empty(); }
  // Those that may be used, for the library.
  std::vector<TunedSize> usable() const;

  // What became of a site's launches, such as "hit: 64x4" or "miss: not in the database".
  std::string outcome(const SeenSite& seen) const;

 private:
  // The later, the nearer to a hit.
  enum class Fit { kOtherDevice, kOtherDriver, kEdited, kKeepsItsSize, kExact };
  struct Stored {
    DeviceNames device;
    Fit best_fit;  // on its own device and driver
    uint32_t values;
    Extent local{};
  };
  static Fit fit_of(const Stored& stored, const DeviceNames& device);

  std::multimap<uint64_t, Stored> entries_;  // by LaunchShape::key()
};

}  // namespace lwstune::internal::inline capture
