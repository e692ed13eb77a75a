#include "runtime/database/stored_selector.h"

#include <nlohmann/json.hpp>

#include <charconv>
#include <cstring>

#include "backends/device_version.h"
#include "base/error.h"
#include "runtime/database/document.h"
#include "runtime/database/record.h"

namespace lwstune::internal::inline runtime {
namespace {

// The first entry of a case whose entry of this family has been put behind it, or null.
const Json* successor_of(const Json& record, const std::string& family) {
  for (const auto& others : member(record, kOtherEntries).items()) {
    const Json& first = member(record["entries"], others.key());
    const auto is_of_family = [&](const Json& entry) { return member(entry, "family") == family; };
    if (!is_of_family(first) && std::ranges::any_of(others.value(), is_of_family)) return &first;
  }
  return nullptr;
}

}  // namespace

StoredSelector::StoredSelector(const Selector& selector, const Json& family,
                               bool is_of_other_source)
    : name_(text_of(family, "name")),
      family_(family),
      origin_(selector.origin),
      version_hash_(hash_device_version(origin_.device_version)),
      is_of_other_source_(is_of_other_source),
      selector_(selector, family) {
  for (const LaunchFormula& formula : selector_.formulas()) {
    LaunchConfig config = formula.choice();
    const Recipe& outline = formula.outline();
    config.lws = formula.fixed_local_size();
    add_what_follows(config, outline);
    const bool is_whole = formula.has_fixed_local_size() &&
                          (formula.has_fixed_options() || !outline.needs_options(config));
    choices_.push_back(
        std::make_unique<LoadedChoice>(formula, config, is_whole, &family, origin_.source_hash));
  }
}

bool StoredSelector::read_sizes(std::string_view config_id, Sizes& sizes) const {
  const auto take = [&](std::string_view text) {
    const bool is_next = config_id.starts_with(text);
    if (is_next) config_id.remove_prefix(text.size());
    return is_next;
  };
  if (!take(name_)) return false;
  int64_t* size = sizes.data();
  for (const Covers::Axis& axis : selector_.covers().axes()) {
    if (!take("_") || !take(axis.name) || !take("=")) return false;
    const auto [end, error] =
        std::from_chars(config_id.data(), config_id.data() + config_id.size(), *size++);
    if (error != std::errc()) return false;
    config_id.remove_prefix(end - config_id.data());
  }
  return config_id.empty();
}

bool StoredSelector::read_sizes(const UntunedSizes& asked, Sizes& sizes) const {
  const std::vector<Covers::Axis>& axes = selector_.covers().axes();
  if (asked.sizes.size() != axes.size() || asked.name != name_) return false;
  for (size_t i = 0; i < axes.size(); ++i) {
    const char* name = axes[i].name.c_str();
    const auto size = std::ranges::find_if(asked.sizes, [&](const lwstune_value& one) {
      return *one.name == *name &&
             (name[1] == '\0' ? one.name[1] == '\0' : std::strcmp(one.name, name) == 0);
    });
    if (size == asked.sizes.end()) return false;
    sizes[i] = size->value;
  }
  return !may_be_tuned_[filter_place(sizes)];
}

size_t StoredSelector::filter_place(const Sizes& sizes) const {
  uint64_t hash = 0;
  for (size_t i = 0; i < selector_.covers().axes().size(); ++i)
    hash = (hash ^ static_cast<uint64_t>(sizes[i])) * 0x9e3779b97f4a7c15;
  return hash >> (64 - kFilterBits);
}

void StoredSelector::note_tuned(std::string_view config_id) {
  if (Sizes sizes; read_sizes(config_id, sizes)) may_be_tuned_[filter_place(sizes)] = true;
}

const StoredSelector::LoadedChoice* StoredSelector::choose(const Sizes& sizes,
                                                           KernelLaunch& launch) const {
  const std::optional<size_t> place = selector_.choose(sizes, launch);
  if (!place) return nullptr;
  choices_[*place]->kernel.describe_build(launch);
  return choices_[*place].get();
}

std::vector<std::unique_ptr<StoredSelector>> load_selectors(const Json& record,
                                                            const Json& families) {
  std::vector<std::unique_ptr<StoredSelector>> loaded;
  for (const auto& item : member(record, kSelectors).items()) {
    for (const Json* stored : selectors_of(record, item.key())) {
      const std::optional<Selector> selector = selector_from(*stored);
      if (!selector) continue;
      const Json& family = member(families, selector->family);
      const Json* successor = successor_of(record, selector->family);
      // Its family has been edited since, in the suite or in this file.
      if (family_key(family) != selector->family ||
          (successor != nullptr &&
           text_of(*successor, "source_hash") == selector->origin.source_hash))
        continue;
      std::ignore = to_status([&] {
        loaded.push_back(std::make_unique<StoredSelector>(*selector, family, successor != nullptr));
      });
    }
  }
  return loaded;
}

}  // namespace lwstune::internal::inline runtime
