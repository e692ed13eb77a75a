#include "workloads/worker/remote_builds.h"

#include <algorithm>

namespace lwstune::internal::inline workloads {
namespace {

// A machine has hung if it takes this long, beyond so many times the longest build.
constexpr double kLeastOverdueSeconds = 3;
constexpr double kOverdueFactor = 4;
// Its driver may have to load first.
constexpr double kFirstOverdueSeconds = 120;

}  // namespace

bool RemoteBuilds::is_building(const ProgramSource& program) const {
  return std::ranges::count(sent_, program, &Sent::value_type::first) > 0;
}

void RemoteBuilds::offer_timing(const ProgramSource& program, TimingRequest request) {
  if (is_possible()) timings_.insert_or_assign(program, std::move(request));
}

void RemoteBuilds::dispatch() {
  for (auto at = queue_.begin(); at != queue_.end() && sent_.size() < compilers_;) {
    const auto timing = timings_.find(*at);
    if (std::ranges::count(taken_back_, *at) > 0 ||
        !others_->submit(*at, timing != timings_.end() ? timing->second : TimingRequest{})) {
      ++at;
      continue;
    }
    sent_.emplace_back(std::move(*at), Stopwatch());
    at = queue_.erase(at);
  }
}

std::vector<OtherCompilers::Answer> RemoteBuilds::collect() {
  std::vector<OtherCompilers::Answer> ended;
  if (!is_possible()) return ended;
  for (OtherCompilers::Answer& answer : others_->answers()) {
    const auto build = std::ranges::find(sent_, answer.program, &Sent::value_type::first);
    if (build == sent_.end()) continue;
    // Without a log, a failure may be that machine's own.
    if (answer.binary.empty() && answer.log.empty()) {
      take_back(build);
      continue;
    }
    longest_seconds_ = std::max(longest_seconds_, build->second.seconds());
    sent_.erase(build);
    ended.push_back(std::move(answer));
  }
  recount();
  return ended;
}

void RemoteBuilds::take_back_overdue(const std::function<bool()>& can_build_here) {
  const double allowed = longest_seconds_ > 0
                             ? kLeastOverdueSeconds + kOverdueFactor * longest_seconds_
                             : kFirstOverdueSeconds;
  while (!sent_.empty() &&
         (compilers_ == 0 || (can_build_here() && sent_.front().second.seconds() > allowed)))
    take_back(sent_.begin());
}

void RemoteBuilds::note_finished(const ProgramSource& program, double seconds) {
  longest_seconds_ = std::max(longest_seconds_, seconds);
  std::erase(taken_back_, program);
  timings_.erase(program);
}

void RemoteBuilds::take_back(Sent::iterator build) {
  queue_.push_front(taken_back_.emplace_back(std::move(build->first)));
  sent_.erase(build);
}

}  // namespace lwstune::internal::inline workloads
