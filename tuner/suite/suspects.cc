#include "tuner/suite/suspects.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal::inline tuner {
namespace {

constexpr int64_t kNoGroup = INT64_MAX;
constexpr int64_t kDriversGroup = kNoGroup - 1;

// A label's setting, and the work items in its group.
std::pair<std::string, int64_t> split_label(const std::string& label) {
  constexpr std::string_view kMark = " lws=";
  const size_t at = label.rfind(kMark);
  if (at == std::string::npos) return {label, kDriversGroup};
  double items = 1;
  // The file may have been edited.
  std::ignore = to_status([&] {
    for (const int64_t size : parse_integers(label.substr(at + kMark.size())))
      items *= static_cast<double>(size);
  });
  return {label.substr(0, at), static_cast<int64_t>(std::clamp(items, 1.0, 1e18))};
}

}  // namespace

void Suspects::note(const std::string& family, const std::string& label, Fault fault) {
  if (!Trial{fault}.gave_bad_output()) return;
  const auto [setting, group] = split_label(label);
  int64_t& least = least_unstable_group_.try_emplace({family, setting}, kNoGroup).first->second;
  if (fault == Fault::kUnstable) least = std::min(least, group);
}

// Larger groups only make a race between groups rarer. Smaller ones may truly be free of it, as
// where a local array is too short for the larger.
Suspicion Suspects::of(const std::string& family, const std::string& label) const {
  const auto [setting, group] = split_label(label);
  const auto found = least_unstable_group_.find({family, setting});
  if (found == least_unstable_group_.end()) return Suspicion::kNone;
  return group >= found->second ? Suspicion::kUnstableElsewhere : Suspicion::kWrongElsewhere;
}

}  // namespace lwstune::internal::inline tuner
