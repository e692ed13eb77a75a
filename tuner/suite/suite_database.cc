#include "tuner/suite/suite_database.h"

#include "backends/device_version.h"
#include "base/files.h"
#include "base/text.h"
#include "runtime/database/cluster.h"
#include "runtime/database/migration.h"
#include "runtime/database/record.h"
#include "runtime/database/store.h"
#include "tuner/case/warm_start.h"
#include "tuner/suite/edits.h"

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
  // The CPU's version is that of the functions' compiler, which the built-in ops do not use.
  const bool has_version = device_.backend != "cpu" || one.is_function;
  return {one.source_hash(device_.backend), one.case_hash,
          has_version ? device_version(device_) : ""};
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

SearchStart SuiteDatabase::start_for(const Case& one) const {
  // Where builds are shared, so is the search.
  const bool is_compiled_in = one.rules() != nullptr && !one.rules()->builds(limits_).key.empty();
  SearchStart start = warm_start_for(document_, device_, {one.config_id, one.name, one.sizes},
                                     origin_of(one), is_compiled_in);
  if (one.rules() == nullptr || current_entry(one).value_or(Entry{.finished = false}).finished)
    return start;
  for (const Json* stored : entries_of(find_record(document_, device_), one.config_id)) {
    const std::optional<Entry> entry = entry_from(*stored);
    if (!entry || entry->by_index || entry->origin.matches(origin_of(one))) continue;
    start.incumbent = one.rules()->as_candidate(entry->config, limits_);
    if (start.incumbent) start.hints.insert(start.hints.begin(), *start.incumbent);
    break;
  }
  return start;
}

SearchProgress SuiteDatabase::inherited_search(const Case& one) const {
  SearchProgress search =
      search_before_edit(find_record(document_, device_), one.config_id, origin_of(one), one.form);
  if (!search.trials.empty()) carry_over(search, one, origin_of(one), limits_);
  return search;
}

std::optional<Entry> SuiteDatabase::adopt_entry(const Case& one) {
  if (one.rules() == nullptr || !stored_entry(one).is_null() || has_search(one))
    return std::nullopt;
  const Json& record = find_record(document_, device_);
  SearchProgress search = search_before_edit(record, one.config_id, origin_of(one), one.form);
  std::optional<Entry> earlier = entry_from(find_entry(record, one.config_id, search.origin));
  if (search.form != one.form || !earlier) return std::nullopt;
  Update update = update_for(one);
  Entry& entry = update.entry.emplace(*earlier);
  entry.origin = origin_of(one);
  entry.date = date_now();
  entry.recipe.reset();
  describe(one, limits_, entry);
  // It says what the family's builds were chosen by.
  if (entry.max_builds > 0) entry.weight = earlier->weight;
  if (!entry.recipe) return std::nullopt;
  carry_over(search, one, entry.origin, limits_);
  update.progress = std::move(search);
  save(one, update);
  return earlier;
}

void SuiteDatabase::adopt_selector(const Case& one, const Entry& earlier) {
  for (const Json* stored : selectors_of(find_record(document_, device_), one.name)) {
    const std::optional<Selector> selector = selector_from(*stored);
    if (selector && selector->family == earlier.family && selector->date >= earlier.date &&
        selector->origin.matches({earlier.origin.source_hash,
                                  one.rules()->selector_hash(selector->family_hash),
                                  origin_of(one).device_version}))
      return save_selector(one, selector);
  }
}

void SuiteDatabase::adopt_unchanged(const std::vector<CasePtr>& cases) {
  // By family. Its selector must not be older than its entries.
  std::map<std::string, std::pair<CasePtr, Entry>> covered;
  for (const CasePtr& one : cases) {
    const std::optional<Entry> earlier = adopt_entry(*one);
    if (earlier && covers_of(*one) != nullptr)
      covered.insert_or_assign(one->family_hash, std::pair(one, *earlier));
  }
  for (const auto& [family, found] : covered) adopt_selector(*found.first, found.second);
}

void describe(const Case& one, Origin origin, Selector& selector) {
  selector.origin = std::move(origin);
  selector.origin.case_hash = one.rules()->selector_hash(one.family_hash);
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
  entry.has_cold_data = one.has_cold_data;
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
  apply(to_json_with_family(update, update.entry ? family_for(one) : Json()));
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
