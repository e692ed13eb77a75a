#include "tuner/suite/suite_database.h"

#include "backends/device_version.h"
#include "base/files.h"
#include "base/text.h"
#include "runtime/database/cluster.h"
#include "runtime/database/migration.h"
#include "runtime/database/record.h"
#include "runtime/database/store.h"
#include "tuner/case/warm_start.h"

namespace lwstune::internal::inline tuner {
namespace {

Json family_for(const Case& one) { return one.rules() != nullptr ? one.rules()->family() : Json(); }

// Takes the keys out of `table`, and puts them back with values for their indices.
template <class Table>
void look_up_indices(Table& table, const LaunchRules& rules, const DeviceLimits& limits) {
  std::vector<LaunchConfig> configs;
  std::vector<typename Table::node_type> nodes;
  const auto key_of = [](auto& node) -> LaunchConfig& {
    if constexpr (requires { node.key(); }) {
      return node.key();
    } else {
      return node.value();
    }
  };
  while (!table.empty())
    configs.push_back(key_of(nodes.emplace_back(table.extract(table.begin()))));
  rules.look_up_indices(configs, limits);
  for (size_t i = 0; i < nodes.size(); ++i) {
    key_of(nodes[i]) = std::move(configs[i]);
    table.insert(std::move(nodes[i]));
  }
}

}  // namespace

SuiteDatabase::SuiteDatabase(std::string path, DeviceId device, DeviceLimits limits,
                             std::string cores, TuneObserver& observer)
    : path_(std::move(path)),
      device_(std::move(device)),
      limits_(limits),
      cores_(std::move(cores)),
      observer_(observer),
      document_(open_for_writing(path_)) {}

Origin SuiteDatabase::origin_of(const Case& one) const {
  return {one.source_hash(device_.backend), one.case_hash, device_version(device_)};
}

const Json& SuiteDatabase::stored_entry(const Case& one) const {
  const Origin origin = origin_of(one);
  const Json& entry = find_entry(find_record(document_, device_), one.config_id, origin);
  const std::optional<Cluster> cluster = cluster_of(device_);
  if (!entry.is_null() || !cluster) return entry;
  // 0.2.0 had one record for both clusters.
  const Json& shared = find_entry(find_record(document_, cluster->device), one.config_id, origin);
  const std::string cores = text_of(shared, "cores");
  return cores.empty() || cores == cores_ ? shared : entry;
}

const Json& SuiteDatabase::stored_search(const Case& one) const {
  return find_search(find_record(document_, device_), one.config_id, origin_of(one));
}

std::optional<Entry> SuiteDatabase::first_entry(const Case& one) const {
  return entry_from(member(member(find_record(document_, device_), "entries"), one.config_id));
}

std::optional<Entry> SuiteDatabase::current_entry(const Case& one) const {
  std::optional<Entry> entry = entry_from(stored_entry(one));
  if (entry && one.rules() != nullptr && std::exchange(entry->by_index, false)) {
    std::vector<LaunchConfig> winner{entry->config};
    one.rules()->look_up_indices(winner, limits_);
    entry->config = winner.front();
  }
  return entry;
}

SearchProgress SuiteDatabase::current_search(const Case& one) const {
  SearchProgress search = progress_from(stored_search(one));
  if (one.rules() == nullptr || !std::exchange(search.by_index, false)) return search;
  look_up_indices(search.trials, *one.rules(), limits_);
  look_up_indices(search.illegal, *one.rules(), limits_);
  look_up_indices(search.build_seconds, *one.rules(), limits_);
  if (search.baseline) {
    std::vector<LaunchConfig> baseline{*search.baseline};
    one.rules()->look_up_indices(baseline, limits_);
    search.baseline = baseline.front();
  }
  if (const std::optional<Entry> entry = entry_from(stored_entry(one)))
    explain_failures(search, *entry);
  return search;
}

std::vector<LaunchConfig> SuiteDatabase::hints_for(const Case& one) const {
  // Where builds are shared, so is the search.
  const bool is_compiled_in = one.rules() != nullptr && !one.rules()->builds(limits_).key.empty();
  return warm_start_for(document_, device_, one.config_id, one.name, one.sizes, is_compiled_in);
}

void describe(const Case& one, Origin origin, Selector& selector) {
  selector.origin = std::move(origin);
  selector.origin.case_hash = one.rules()->selector_hash();
  selector.family_hash = one.family_hash;
  selector.family = family_key(one.rules()->family());
  selector.date = date_now();
}

std::optional<Selector> SuiteDatabase::current_selector(const Case& one) const {
  std::optional<Selector> selector = selector_for_source(one);
  const bool holds =
      selector && is_selector_for(one, origin_of(one), selector->origin, selector->family);
  return holds ? selector : std::nullopt;
}

void SuiteDatabase::save_selector(const Case& one, std::optional<Selector> selector) {
  if (selector) describe(one, origin_of(one), *selector);
  apply(selector_update(
      device_, one.rules()->family(),
      selector ? to_json(*selector) : removed_selector(origin_of(one).source_hash)));
}

std::optional<Selector> SuiteDatabase::selector_for_source(const Case& one) const {
  for (const Json* stored : selectors_of(find_record(document_, device_), one.name)) {
    if (text_of(*stored, "source_hash") == origin_of(one).source_hash)
      return selector_from(*stored);
  }
  return std::nullopt;
}

void SuiteDatabase::note_max_builds(const Case& one, int64_t count) {
  std::optional<Entry> entry = current_entry(one);
  if (!entry || (entry->max_builds == count && entry->weight == one.weight)) return;
  entry->max_builds = count;
  entry->weight = one.weight;
  apply(amendment(device_, one.config_id, stored_entry(one), *entry, family_for(one)));
}

void describe(const Case& one, const DeviceLimits& limits, Entry& entry) {
  if (one.rules() == nullptr) return;
  // A winner that was edited by hand may be no candidate.
  std::ignore = to_status([&] {
    if (auto recipe = one.rules()->recipe_of(entry.config, limits))
      entry.recipe = std::move(recipe);
  });
  entry.family = family_key(one.rules()->family());
  entry.sizes = one.sizes;
  entry.weight = one.weight;
  entry.flops = one.work.flops;
  entry.bytes = one.work.bytes;
}

void SuiteDatabase::complete(const Case& one, Entry& entry) const {
  describe(one, limits_, entry);
  entry.cores = cores_;
  entry.files_hash = hash_sample_files(one);
}

Update SuiteDatabase::update_for(const Case& one) const {
  return {.device = device_, .config_id = one.config_id, .origin = origin_of(one)};
}

void SuiteDatabase::save(const Case& one, const Update& update) {
  apply(to_json(update, update.entry ? family_for(one) : Json()));
}

void SuiteDatabase::apply(const Json& update) {
  save_update(path_, update);
  apply_update(document_, update);
  observer_.saved(update);
}

void SuiteDatabase::renew(const Case& one) {
  std::optional<Entry> entry = current_entry(one);
  if (!entry) return;
  const Json stored = stored_entry(one);
  const std::vector<const Json*> all = entries_of(find_record(document_, device_), one.config_id);
  if (all.size() > 1 && stored != *all.front()) apply(promotion(device_, one.config_id, stored));
  if (one.rules() == nullptr) return;
  const double weight = entry->weight;
  describe(one, limits_, *entry);
  // It says what the family's builds were chosen by.
  if (entry->max_builds > 0) entry->weight = weight;
  const Json update = amendment(device_, one.config_id, stored, *entry, family_for(one));
  const bool is_current = std::ranges::all_of(update["amend"]["fields"].items(), [&](auto& field) {
    return member(stored, field.key()) == field.value();
  });
  if (!is_current || family_of(document_, stored) != update["family"]) apply(update);
}

std::string hash_sample_files(const Case& one) {
  if (!one.has_sample_data) return "";
  std::string hashes;
  for (const std::string& file : paths_of(one)) hashes += hash_text(read_file(file, INT64_MAX));
  return hash_text(hashes);
}

}  // namespace lwstune::internal::inline tuner
