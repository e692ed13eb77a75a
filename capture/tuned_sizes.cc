#include "capture/tuned_sizes.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "capture/case_name.h"
#include "runtime/database/record.h"

namespace lwstune::internal::inline capture {

TunedSizes::TunedSizes(const Json& database) {
  for (const Json& record : member(database, "devices")) {
    const std::optional<DeviceId> id = device_from(record);
    if (!id || id->backend != "opencl") continue;
    for (const auto& item : member(record, "entries").items()) {
      const std::optional<CaseName> name = case_name_in(item.key());
      if (!name) continue;
      for (const Json* entry : entries_of(record, item.key())) {
        const std::optional<LaunchConfig> config = config_from(*entry);
        if (!config) continue;
        const Origin origin = origin_of(*entry);
        const bool is_as_captured =
            config->params.empty() &&
            name->seal == seal_of(name->key, origin.source_hash, origin.case_hash);
        Stored stored{{id->name, id->vendor, id->driver, origin.device_version,
                       static_cast<uint64_t>(id->compute_units)},
                      is_as_captured ? Fit::kExact : Fit::kEdited,
                      name->values};
        if (name->seal.empty()) stored.best_fit = Fit::kKeepsItsSize;
        if (config->lws) std::ranges::copy(*config->lws, stored.local.begin());
        entries_.emplace(name->key, std::move(stored));
      }
    }
  }
}

std::vector<TunedSize> TunedSizes::usable() const {
  std::map<std::pair<uint64_t, uint32_t>, Extent> by_site;
  for (const auto& [key, stored] : entries_) {
    if (stored.best_fit == Fit::kExact)
      by_site.emplace(std::pair{site_key(key, digest(stored.device)), stored.values}, stored.local);
  }
  std::vector<TunedSize> sizes;
  sizes.reserve(by_site.size());
  for (const auto& [site, local] : by_site) sizes.push_back({site.first, site.second, local});
  return sizes;
}

TunedSizes::Fit TunedSizes::fit_of(const Stored& stored, const DeviceNames& device) {
  const auto hardware = [](const DeviceNames& of) {
    return std::tie(of.name, of.vendor, of.compute_units);
  };
  if (hardware(stored.device) != hardware(device)) return Fit::kOtherDevice;
  return stored.device == device ? stored.best_fit : Fit::kOtherDriver;
}

std::string TunedSizes::outcome(const SeenSite& seen) const {
  const Site& site = seen.site;
  if (site.has_source == 0) return "miss: its source is not known";
  const auto [first, last] = entries_.equal_range(site.shape.key());
  if (first == last) return "miss: this source and shape are not in the database";
  const auto rank = [&](const auto& entry) {
    return std::pair{fit_of(entry.second, site.device), entry.second.values == seen.hit_values};
  };
  const Stored& best = std::ranges::max_element(first, last, {}, rank)->second;
  const std::string size = extent_text(best.local, site.shape.axes);
  switch (fit_of(best, site.device)) {
    case Fit::kOtherDevice:
      return "miss: tuned for another device";
    case Fit::kOtherDriver:
      return "miss: tuned for another driver";
    case Fit::kEdited:
      return "miss: its case was edited after the capture";
    case Fit::kKeepsItsSize:
      return "miss: it must keep its local size";
    case Fit::kExact:
      break;
  }
  if (seen.refusals > 0) return "miss: " + size + " was refused";
  if (seen.hits > 0) return "hit: " + size;
  if (!seen.reason_to_keep.empty())
    return "miss: it must keep its local size, since " + seen.reason_to_keep;
  return "miss: not tuned for these values of the scalars that decide where it stores";
}

}  // namespace lwstune::internal::inline capture
