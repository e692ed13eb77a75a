#include "boards/helper_timer.h"

#include <algorithm>
#include <cmath>

namespace lwstune::internal::inline boards {

// 0 if it fails.
double HelperTimer::least_ns(const LaunchConfig& config) {
  double least = INFINITY;
  for (int i = 0; i < kLaunchesElsewhere; ++i) {
    const Trial trial = worker_.time(config, 1, Clock::kDevice);
    if (!trial.ok()) return 0;
    least = std::min(least, trial.ns);
  }
  return least;
}

double HelperTimer::ratio_of(const TimingRequest& request, const std::string& binary) {
  const auto one = std::ranges::find(cases_, request.config_id, &Case::config_id);
  if (one == cases_.end()) return 0;
  double ns = 0;
  const Status status = to_status([&] {
    const bool is_new = open_ != request.config_id;
    if (is_new) worker_.open(*one);
    open_ = request.config_id;
    if (is_new || control_ != request.control || ++since_control_ >= kCandidatesForAControl) {
      control_ = request.control;
      since_control_ = 0;
      control_ns_ = least_ns(control_);
    }
    if (control_ns_ == 0) return;
    if (const auto program = worker_.unbuilt_program(request.candidate))
      worker_.adopt(*program, binary);
    ns = least_ns(request.candidate);
    worker_.release(request.candidate);
  });
  if (!status.ok()) open_.clear();
  return status.ok() && ns > 0 ? ns / control_ns_ : 0;
}

}  // namespace lwstune::internal::inline boards
