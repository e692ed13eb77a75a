#include "formats/c_header/shipped_family.h"

#include <nlohmann/json.hpp>

#include <set>

#include "base/text.h"
#include "runtime/database/document.h"
#include "runtime/database/similarity.h"
#include "runtime/database/stored_selector.h"
#include "spec/kernel/family.h"

namespace lwstune::internal::inline formats {
namespace {

std::map<std::string, DeviceId> newest_devices(const Json& document) {
  std::map<std::string, std::pair<std::string, DeviceId>> newest;
  for (const Json& record : document["devices"]) {
    const DeviceId device = device_from(record).value_or(DeviceId{});
    for (const Json& entry : record["entries"]) {
      auto& held = newest[device.name];
      held = std::max(held, {text_of(entry, "date"), device});
    }
  }
  std::map<std::string, DeviceId> devices;
  for (const auto& [name, held] : newest) devices[name] = held.second;
  return devices;
}

ShippedFamily& family_for(const Json& described, std::map<std::string, ShippedFamily>& families) {
  std::vector<std::string> sizes;
  for (const Json& size : member(described, "sizes")) sizes.push_back(size.is_string() ? size : "");
  const std::string name = text_of(described, "name");
  const bool is_function =
      std::ranges::any_of(member(described, "variants"),
                          [](const Json& variant) { return variant.contains("function"); });
  ShippedFamily& family =
      families.try_emplace(name, ShippedFamily{sizes, is_function}).first->second;
  if (family.is_function != is_function)
    reject("it has a kernel and a function that are both named {}; give one a 'name'", name);
  if (family.sizes != sizes) {
    reject("it has {} with the sizes {}, and also with {}; one function cannot take both", name,
           join(family.sizes, ", "), join(sizes, ", "));
  }
  return family;
}

}  // namespace

std::map<std::string, ShippedFamily> shipped_families(const Json& document,
                                                      const Database& database, const Warn& warn) {
  std::map<std::string, ShippedFamily> families;
  std::set<std::string> left_out;
  const std::map<std::string, DeviceId> devices = newest_devices(document);
  for (const Json& record : document["devices"]) {
    const DeviceId recorded = device_from(record).value_or(DeviceId{});
    const auto device = devices.find(recorded.name);
    if (device == devices.end() || !same_hardware(recorded, device->second)) continue;
    for (const auto& item : record["entries"].items()) {
      // It is a built-in op's.
      if (!item.value().contains("case_hash") && !item.value().contains("family")) continue;
      const AnswerDetails found = LookupAccess::best_for(database, device->second, item.key(), "");
      const std::optional<Params> sizes =
          found.family != nullptr && found.recipe != nullptr && !found.selected
              ? sizes_in_id(*found.family, item.key())
              : std::nullopt;
      if (!sizes) {
        left_out.insert(item.key());
        continue;
      }
      SizeValues values;
      for (const auto& [name, size] : *sizes) values.push_back(size);
      ShippedFamily::OnDevice& own = family_for(*found.family, families).devices[recorded.name];
      own.tuned[values] = {*found.answer.config, found.recipe, *sizes, found.family};
      own.compute_units = recorded.compute_units;
      own.version = origin_of(item.value()).device_version;
      if (const auto processor = processor_in_version(own.version))
        own.processor = {processor->architecture, own.processor.features | processor->features};
      const StoredSelector* selector =
          LookupAccess::selector_for(database, device->second, item.key(), "");
      own.selector = selector != nullptr ? &selector->loaded() : nullptr;
      own.choices.clear();
      for (size_t i = 0; selector != nullptr && i < own.selector->formulas().size(); ++i) {
        const LaunchFormula& formula = own.selector->formulas()[i];
        own.choices.push_back(
            {formula.choice(), &formula.outline(), own.selector->example(), &selector->family()});
      }
    }
  }
  if (!left_out.empty()) {
    warn(fmt::format("left out {}, such as {}, for lack of a recipe or a family; `tune` adds those",
                     counted(left_out.size(), "entry", "entries"), *left_out.begin()));
  }
  return families;
}

}  // namespace lwstune::internal::inline formats
