#include "analysis/report/rejections.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "workloads/redaction.h"

namespace lwstune::internal::inline analysis {
namespace {

constexpr size_t kMostKinds = 12;
constexpr size_t kMostMessages = 4;
constexpr size_t kMostExamples = 3;

using RejectionGroup = std::vector<const Rejection*>;

std::string kind_of_reason(std::string_view reason) {
  const std::string_view kind = trimmed(take_until(reason, ':'));
  return kind.empty() ? "failed" : std::string(kind);
}

// Files of 0.3.0 and of other tuners hold logs and values.
std::string message_in(std::string_view reason) {
  take_until(reason, ':');
  return redacted(reason);
}

std::string wording_of_reason(std::string_view reason) {
  std::string wording;
  const std::string message = message_in(reason);
  for (const std::string_view word : split(message, " ")) {
    if (word.find_first_of("0123456789/") == std::string_view::npos) wording += word;
  }
  return wording;
}

// The largest first.
std::vector<RejectionGroup> group_by(const RejectionGroup& all,
                                     std::string (*key_of)(std::string_view reason)) {
  std::map<std::string, RejectionGroup> by_key;
  for (const Rejection* one : all) by_key[key_of(one->reason)].push_back(one);
  std::vector<RejectionGroup> groups;
  groups.reserve(by_key.size());
  for (auto& [key, group] : by_key) groups.push_back(std::move(group));
  std::ranges::stable_sort(groups, std::greater(), &RejectionGroup::size);
  return groups;
}

std::vector<std::string_view> shared_values(const RejectionGroup& group,
                                            const std::string& winner) {
  if (group.size() < 2) return {};
  std::vector<std::string_view> shared = split(group.front()->candidate, " ");
  const auto keep = [&](const std::string& candidate, bool if_it_has) {
    const std::vector<std::string_view> words = split(candidate, " ");
    std::erase_if(shared, [&](std::string_view word) {
      return (std::ranges::count(words, word) > 0) != if_it_has;
    });
  };
  keep(winner, false);
  for (const Rejection* one : group) keep(one->candidate, true);
  return shared;
}

Json message_json(const RejectionGroup& group) {
  Json examples = Json::array();
  for (size_t i = 0; i < std::min(group.size(), kMostExamples); ++i)
    examples.push_back(group[i]->candidate);
  return {{"text", message_in(group.front()->reason)},
          {"count", group.size()},
          {"examples", std::move(examples)}};
}

}  // namespace

Json group_rejections(const std::vector<Rejection>& rejections, const std::string& winner) {
  RejectionGroup all;
  all.reserve(rejections.size());
  for (const Rejection& one : rejections) all.push_back(&one);
  Json kinds = Json::array();
  for (const RejectionGroup& kind : group_by(all, kind_of_reason)) {
    if (kinds.size() == kMostKinds) break;
    Json messages = Json::array();
    for (const RejectionGroup& group : group_by(kind, wording_of_reason)) {
      if (messages.size() < kMostMessages) messages.push_back(message_json(group));
    }
    kinds.push_back({{"reason", kind_of_reason(kind.front()->reason)},
                     {"count", kind.size()},
                     {"shared", shared_values(kind, winner)},
                     {"messages", std::move(messages)}});
  }
  return kinds;
}

}  // namespace lwstune::internal::inline analysis
