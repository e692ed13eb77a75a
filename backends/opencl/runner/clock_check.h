// Checks a device's event times against the host's clock. The host waits for a launch, so the
// device cannot have taken longer. But the host may have waited far longer than the device worked:
// for a compiler, for a core, or for a slow driver. So one time that is too long condemns a clock,
// and times that are too short condemn it only if they stay so while the work grows.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace lwstune::internal::inline backends {

// Launches back to back, by both clocks. A timestamp is 0 where the driver gave none.
struct LaunchTimes {
  int launches = 1;
  double host_ns = 0;  // from before the first was enqueued until the last had ended
  uint64_t start = 0;  // of the first
  uint64_t last_start = 0;
  uint64_t end = 0;
};

class ClockCheck {
 public:
  // Launches a kernel whose time grows with its number of work items.
  using Probe = std::function<LaunchTimes(size_t work_items)>;

  // A simulated device's times need only be in order.
  explicit ClockCheck(bool is_simulated) : is_simulated_(is_simulated) {}

  // Why these times cannot be believed, or an empty string.
  std::string objection(const LaunchTimes& times);

  // Whether the launches so far have failed to show that the clock runs. Most clocks show it at
  // once, and never need the probe.
  bool is_in_doubt() const;
  // Ends the doubt. If the clock fails, objection() says so from then on.
  void settle(const Probe& probe);

 private:
  std::string find_fault(const Probe& probe);
  bool is_proven() const { return has_varied_ && has_matched_host_; }

  bool is_simulated_;
  int samples_ = 0;
  uint64_t first_duration_ = 0;
  bool has_varied_ = false;
  bool has_matched_host_ = false;
  std::optional<std::string> verdict_;  // of the probe; an empty string if it found nothing wrong
};

}  // namespace lwstune::internal::inline backends
