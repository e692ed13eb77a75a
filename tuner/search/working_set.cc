#include "tuner/search/working_set.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

namespace lwstune::internal::inline tuner {
namespace {

// Each is scored whenever the model changes, which takes about a microsecond.
constexpr size_t kLargestWholeSpace = 2048;
constexpr ptrdiff_t kKept = 512;
constexpr size_t kFresh = 512;

}  // namespace

uint64_t key_of(std::span<const int64_t> values) {
  return XXH64(values.data(), values.size_bytes(), 0);
}

WorkingSet::WorkingSet(const Space& space, std::mt19937_64& random)
    : space_(space), random_(random) {
  const Space::Size size = space.size();
  is_whole_ = size.is_exact && size.candidates <= kLargestWholeSpace;
  if (!is_whole_) return;
  space.for_each([this](const Point& point) {
    add(point);
    return true;
  });
}

void WorkingSet::close(const Point& point) {
  const uint64_t key = key_of(point);
  if (known_.insert(key).second) return;
  const auto found = std::ranges::find(candidates_, key, &Candidate::key);
  if (found == candidates_.end()) return;
  std::swap(*found, candidates_.back());
  candidates_.pop_back();
}

void WorkingSet::add(const Point& point) {
  const uint64_t key = key_of(point);
  if (known_.insert(key).second)
    candidates_.push_back({point, features_of(point), key, key_of(program_of(point))});
}

void WorkingSet::renew() {
  if (is_whole_) return;
  if (std::ssize(candidates_) > kKept) {
    const auto last_kept = candidates_.begin() + kKept;
    std::ranges::nth_element(candidates_, last_kept, std::greater(),
                             &Candidate::expected_improvement);
    for (auto at = last_kept; at != candidates_.end(); ++at) known_.erase(at->key);
    candidates_.erase(last_kept, candidates_.end());
  }
  for (size_t i = 0; i < kFresh; ++i) {
    if (const std::optional<Point> point = space_.random(random_)) add(*point);
  }
  if (!candidates_.empty()) return;
  // So few are left that draws do not find them.
  space_.for_each([this](const Point& point) {
    add(point);
    return candidates_.size() < kLargestWholeSpace;
  });
  is_whole_ = candidates_.size() < kLargestWholeSpace && space_.size().is_exact;
}

}  // namespace lwstune::internal::inline tuner
