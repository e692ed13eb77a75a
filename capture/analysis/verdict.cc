#include "capture/analysis/verdict.h"

#include "base/error.h"
#include "capture/analysis/races.h"
#include "capture/analysis/rounding.h"
#include "spec/source/group_use.h"

namespace lwstune::internal::inline capture {

KernelVerdict verdict_on(const ProgramText& program, const Site& site, const SiteFacts& facts) {
  KernelVerdict verdict;
  const auto keep = [&](const std::string& reason) {
    if (verdict.reason.empty()) verdict.reason = reason;
  };
  const Status read = to_status([&] { verdict.readings = live_code_of(program, facts.compiler); });
  if (!read.ok()) return {read.message()};

  std::set<size_t> loaded_args;
  bool is_followed = true;
  for (const LiveCode& code : verdict.readings) {
    const Status followed = to_status([&] {
      const Outline outline = outline_of(code);
      const std::vector<ReachedCode> reached = code_reached_from(outline, site.kernel);
      const GroupUse groups = group_use_of(reached);
      keep(groups.reason);
      verdict.depends_on_order = verdict.depends_on_order || groups.depends_on_order;
      keep(loose_rounding_in(option_words(program, facts.compiler), code, reached));

      const MemoryUse memory = memory_use_of(code, outline, site.kernel);
      for (const MemoryAccess& access : memory.accesses) {
        if (!access.is_store) loaded_args.insert(access.arg);
      }
      const RaceRisk risk = race_risk_of(memory, site.shape, facts.memory_of);
      keep(risk.reason);
      for (const size_t arg : risk.address_args) {
        if (arg >= kMostAddressArgs) return keep("it has too many arguments");
        verdict.address_args |= uint64_t{1} << arg;
      }
    });
    if (!followed.ok()) keep("its code could not be followed: " + followed.message());
    is_followed = is_followed && followed.ok();
  }
  if (is_followed) verdict.loaded_args = loaded_args;
  return verdict;
}

}  // namespace lwstune::internal::inline capture
