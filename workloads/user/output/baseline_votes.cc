#include "workloads/user/output/baseline_votes.h"

#include <algorithm>
#include <cmath>

#include "runtime/database/kernel_identity.h"

namespace lwstune::internal {

BaselineVotes::BaselineVotes(const LaunchConfig& baseline, double tolerance)
    : baseline_(baseline), tolerance_(tolerance), voters_{voter(baseline)}, agreeing_(voters_) {}

LaunchConfig BaselineVotes::voter(LaunchConfig config) {
  const auto is_local_size = [](const auto& param) { return !is_identifier(param.first); };
  if (std::ranges::all_of(config.params, is_local_size)) return config;
  config.lws.reset();
  std::erase_if(config.params, is_local_size);
  return config;
}

void BaselineVotes::count(const LaunchConfig& config, const OutputCheck::Verdict& verdict) {
  voters_.insert(voter(config));
  if (verdict.trial.ok()) agreeing_.insert(voter(config));
  if (verdict.trial.fault != Fault::kWrong || voter(config) == voter(baseline_)) return;
  // Two outputs that first go astray at one place, and in one way, are taken to be the same.
  const Mismatch::Element& first = verdict.mismatch.first;
  auto same = std::ranges::find_if(dissents_, [&](const Dissent& other) {
    return other.buffer == verdict.buffer && other.first.index == first.index &&
           std::abs(other.first.actual - first.actual) <= tolerance_ * std::abs(first.actual);
  });
  if (same == dissents_.end()) same = dissents_.insert(same, {verdict.buffer, first});
  same->voters.insert(voter(config));
}

std::string BaselineVotes::doubt(const Label& label) const {
  if (dissents_.empty()) return "";
  const std::set<LaunchConfig>& most =
      std::ranges::max_element(dissents_, {}, [](const Dissent& one) {
        return one.voters.size();
      })->voters;
  const char* advice = "it may be the wrong one. A 'reference' or 'expected' would settle that";
  if (most.size() > agreeing_.size()) {
    return fmt::format(
        "the baseline ({}) is the odd one out: {} settings, such as {}, agree with each other and "
        "not with it, so {}",
        label(baseline_), most.size(), label(*most.begin()), advice);
  }
  if (is_confirmed()) return "";
  return fmt::format("no other setting that was checked agrees with the baseline ({}), so {}",
                     label(baseline_), advice);
}

}  // namespace lwstune::internal
