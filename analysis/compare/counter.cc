#include "analysis/compare/counter.h"

#include <re2/re2.h>

#include <set>

#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal::inline analysis {

Better infer_better(const Results& base, const Results& fresh) {
  static const RE2 kRate(
      R"((per.?s|/s)(ec|econd)?([^a-z]|$)|(flo|[kmgt]b|[kmgt]ib|f|q|[gt]o|io)ps([^a-z]|$)|)"
      R"(throughput|bandwidth|speed.?up|(^|[^a-z])(bw|[kmgt]i?b_?s)([^a-z]|$))");
  // Fewer of these a second may be better, or only slower.
  static const RE2 kMishap("miss|fault|error|fail|drop|stall|alloc|retr|wait");
  // The last word says what is counted: memory_saved and instructions_per_cycle are no costs.
  static const RE2 kCost(
      R"((^|[^a-z])(time|latency|cycles|instructions|allocs|allocations|misses|faults|errors|rss|)"
      R"(memory|launches|bytes_used|[num]s)(_per_(iter|iteration|item|byte|op|call))?$)");
  const std::string name = lowercase(fresh.counter);
  const bool is_rate =
      RE2::PartialMatch(name, kRate) || base.counter_is_rate || fresh.counter_is_rate;
  if (is_rate && !RE2::PartialMatch(name, kMishap)) return Better::kHigher;
  if (name.empty() || (!is_rate && RE2::PartialMatch(name, kCost))) return Better::kLower;
  reject("--counter: nothing says whether more '{}' is better; give --better higher or lower",
         fresh.counter);
}

void require_counter(const Results& base, const Results& fresh) {
  std::set<std::string> names(base.counters.begin(), base.counters.end());
  names.insert(fresh.counters.begin(), fresh.counters.end());
  if (fresh.counter.empty() || names.contains(fresh.counter)) return;
  reject("--counter: no benchmark has '{}'; they have {}", fresh.counter,
         names.empty() ? "none" : join(std::vector(names.begin(), names.end()), ", "));
}

}  // namespace lwstune::internal::inline analysis
