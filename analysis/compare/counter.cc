#include "analysis/compare/counter.h"

#include <re2/re2.h>

#include <set>

#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal::inline analysis {

std::optional<Better> infer_better(const Results& base, const Results& fresh) {
  static const RE2 kRate(
      R"((per.?s|/s)(ec|econd)?([^a-z]|$)|(flo|[kmgt]b|[kmgt]ib|f|q|[gt]o|io)ps([^a-z]|$)|)"
      R"(throughput|bandwidth|speed.?up|(^|[^a-z])(bw|[kmgt]i?b_?s)([^a-z]|$))");
  static const RE2 kCost(
      R"(time|latency|cycles|instructions|alloc|miss|fault|error|peak|rss|memory|_[num]s$)");
  // A realtime_factor is better higher, and a miss_ratio lower.
  static const RE2 kQuotient("factor|ratio$|score|efficiency");
  const std::string name = lowercase(fresh.counter);
  if (name.empty()) return Better::kLower;
  if (RE2::PartialMatch(name, kRate) || base.counter_is_rate || fresh.counter_is_rate)
    return Better::kHigher;
  if (RE2::PartialMatch(name, kCost) && !RE2::PartialMatch(name, kQuotient)) return Better::kLower;
  return std::nullopt;
}

void require_counter(const Results& base, const Results& fresh) {
  std::set<std::string> names(base.counters.begin(), base.counters.end());
  names.insert(fresh.counters.begin(), fresh.counters.end());
  if (fresh.counter.empty() || names.contains(fresh.counter)) return;
  reject("--counter: no benchmark has '{}'; they have {}", fresh.counter,
         names.empty() ? "none" : join(std::vector(names.begin(), names.end()), ", "));
}

}  // namespace lwstune::internal::inline analysis
