#include "capture/analysis/races.h"

namespace lwstune::internal::inline capture {

RaceRisk race_risk_of(const MemoryUse& use, const LaunchShape& shape,
                      const std::vector<uint64_t>& memory_of) {
  unsigned axes = 0;
  for (unsigned axis = 0; axis < shape.axes; ++axis)
    axes |= shape.global[axis] > 1 ? 1U << axis : 0;
  if (axes == 0) return {};
  const auto memory = [&](const MemoryAccess& access) {
    return access.arg < memory_of.size() ? memory_of[access.arg] : access.arg;
  };
  std::map<uint64_t, std::set<uint64_t>> stored_forms;
  for (const MemoryAccess& access : use.accesses) {
    if (access.is_store) stored_forms[memory(access)].insert(access.address.form);
  }

  RaceRisk risk;
  for (const MemoryAccess& access : use.accesses) {
    if (!stored_forms.contains(memory(access))) continue;
    const std::set<uint64_t>& forms = stored_forms[memory(access)];
    const std::string& name = use.arg_names[access.arg];
    const Sources& address = access.address.sources;
    if (!access.is_store) {
      if (forms.contains(access.address.form)) continue;
      return {"it may load from " + name + " what another work item stores"};
    }
    // With one place for each work item, it does not matter which of them store.
    const bool has_several_places = forms.size() > 1 || address.varies;
    if (address.is_loaded || (has_several_places && access.condition.is_loaded))
      return {"where it stores to " + name + " depends on data"};
    if (!access.address.ids.tell_apart(axes))
      return {"several work items may store to one place in " + name};
    risk.address_args.insert(address.scalars.begin(), address.scalars.end());
    if (has_several_places)
      risk.address_args.insert(access.condition.scalars.begin(), access.condition.scalars.end());
  }
  return risk;
}

}  // namespace lwstune::internal::inline capture
