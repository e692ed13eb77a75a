#include "bench/timing/record.h"

#include <algorithm>

#include "base/statistics.h"

namespace lwstune::internal::inline bench {

void BenchRecord::add(const CaseTiming& timing) {
  timings_[timing.config_id].insert_or_assign(timing.repetition, timing);
}

std::vector<const CaseTiming*> BenchRecord::repetitions_of(const std::string& config_id) const {
  std::vector<const CaseTiming*> repetitions;
  if (const auto found = timings_.find(config_id); found != timings_.end()) {
    for (const auto& [number, timing] : found->second) repetitions.push_back(&timing);
  }
  return repetitions;
}

std::set<std::string> BenchRecord::repetition_keys() const {
  std::set<std::string> keys;
  for (const auto& [config_id, repetitions] : timings_) {
    for (const auto& [number, timing] : repetitions) keys.insert(repetition_key(config_id, number));
  }
  return keys;
}

std::string BenchRecord::failure(const std::string& config_id, Role role) const {
  const std::vector<const CaseTiming*> repetitions = repetitions_of(config_id);
  for (const CaseTiming* timing : repetitions) {
    if (!timing->of(role).failure.empty()) return timing->of(role).failure;
  }
  return repetitions.empty() ? "it was not reached" : "";
}

CaseSummary BenchRecord::summary(const std::string& config_id) const {
  CaseSummary summary{config_id};
  const std::vector<const CaseTiming*> repetitions = repetitions_of(config_id);
  summary.lacks_copy = std::ranges::any_of(repetitions, [](const CaseTiming* timing) {
    return timing->of(Role::kCopy).source == kNoRoomForCopy;
  });
  for (const Role role : kRoles) {
    if (role == Role::kCopy && summary.lacks_copy) continue;
    if (const std::string reason = failure(config_id, role); !reason.empty()) {
      if (std::ranges::count(summary.failures, reason) == 0) summary.failures.push_back(reason);
      continue;
    }
    std::vector<double> times;
    times.reserve(repetitions.size());
    for (const CaseTiming* timing : repetitions) times.push_back(timing->of(role).ns);
    summary.ns[static_cast<size_t>(role)] = median(times);
    const RoleTiming& first = repetitions.front()->of(role);
    if (role == Role::kTuned && first.ns > 0)
      summary.tuned_launch = first.launch + ", " + first.source;
  }
  bool other_failure = false;
  for (const CaseTiming* timing : repetitions) {
    summary.bad_output = summary.bad_output || timing->bad_output;
    summary.too_large = summary.too_large || timing->too_large;
    summary.host_clock = summary.host_clock || timing->host_clock;
    summary.throttled += timing->throttled ? 1 : 0;
    for (const RoleTiming& role : timing->roles) {
      other_failure = other_failure || (!timing->too_large && !role.failure.empty());
    }
  }
  summary.too_large = summary.too_large && !other_failure;
  return summary;
}

}  // namespace lwstune::internal::inline bench
