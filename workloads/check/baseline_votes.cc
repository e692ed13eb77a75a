#include "workloads/check/baseline_votes.h"

#include <algorithm>

#include "spec/source/source_text.h"

namespace lwstune::internal::inline workloads {

BaselineVotes::BaselineVotes(const LaunchConfig& baseline)
    : baseline_(baseline), voters_{voter(baseline)}, agreeing_(voters_) {}

LaunchConfig BaselineVotes::voter(LaunchConfig config) {
  const auto is_local_size = [](const auto& param) { return !is_identifier(param.first); };
  if (config.values.empty() && std::ranges::all_of(config.params, is_local_size)) return config;
  config.lws.reset();
  std::erase_if(config.params, is_local_size);
  return config;
}

void BaselineVotes::count(const LaunchConfig& config, const OutputCheck::Verdict& verdict,
                          bool is_credible) {
  voters_.insert(voter(config));
  if (verdict.trial.ok()) agreeing_.insert(voter(config));
  if (!is_credible || voter(config) == voter(baseline_)) return;
  auto same = std::ranges::find_if(
      dissents_, [&](const Dissent& other) { return other.verdict.errs_like(verdict); });
  if (same == dissents_.end()) same = dissents_.insert(same, {verdict});
  same->voters.insert(voter(config));
}

const BaselineVotes::Dissent& BaselineVotes::largest_dissent() const {
  return *std::ranges::max_element(dissents_, {},
                                   [](const Dissent& one) { return one.voters.size(); });
}

int64_t BaselineVotes::lead() const {
  return std::ssize(agreeing_) - (has_dissent() ? std::ssize(largest_dissent().voters) : 0);
}

BaselineReview BaselineVotes::review() const {
  BaselineReview review{.is_judge = true, .rejected_settings = voters_.size() - agreeing_.size()};
  if (!has_dissent()) return review;
  const Dissent& most = largest_dissent();
  review.is_outvoted = lead() < 0;
  if (review.is_outvoted) {
    review.doubt = fmt::format(
        "the baseline ({}) is the odd one out: {} settings, such as {}, agree with each other and "
        "not with it, so it cannot judge them. Give a 'reference' or 'expected'{}",
        to_string(baseline_), most.voters.size(), to_string(*most.voters.begin()),
        is_floating(most.verdict.part->member.type)
            ? ", or a larger 'tolerance' if this is rounding"
            : "");
  } else if (agreeing_.size() == 1) {
    review.doubt = fmt::format(
        "no other setting that was checked agrees with the baseline ({}), so it may be the wrong "
        "one. A 'reference' or 'expected' would settle that",
        to_string(baseline_));
  }
  return review;
}

}  // namespace lwstune::internal::inline workloads
