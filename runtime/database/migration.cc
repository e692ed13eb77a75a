#include "runtime/database/migration.h"

#include <span>

#include "base/error.h"
#include "base/text.h"
#include "runtime/database/json_fields.h"
#include "runtime/database/record.h"
#include "runtime/database/search.h"
#include "runtime/database/stored_recipe.h"

namespace lwstune::internal::inline runtime {
namespace {

constexpr size_t kHashDigits = 16;

// Version 1 named a candidate by its label, with the index of each name or float.
std::optional<LaunchConfig> config_labelled(const std::string& label) {
  const std::vector<std::string_view> words = split(label, " ");
  LaunchConfig config{std::string(words.front())};
  const Status status = to_status([&] {
    for (const std::string_view word : std::span(words).subspan(1)) {
      const std::vector<std::string_view> sides = split(word, "=");
      if (sides.size() != 2) reject("no label");
      if (sides[0] == "lws" && word.data() == words.back().data()) {
        std::vector<int64_t> sizes = parse_integers(sides[1]);
        sizes.resize(3, 1);
        std::ranges::copy(sizes, config.lws.emplace().begin());
      } else {
        config.params[std::string(sides[0])] = parse_integer(sides[1]);
      }
    }
  });
  return status.ok() ? std::optional(config) : std::nullopt;
}

// It stored only a fault's wording.
TrialRecord rejection_worded(const std::string& reason) {
  // The longer of two that begin alike comes first.
  for (const auto& [start, fault] : {std::pair("failed to build", Fault::kBuild),
                                     {"hung", Fault::kHang},
                                     {"crashed", Fault::kCrash},
                                     {"exited", Fault::kExit},
                                     {"wrote outside its output", Fault::kOverrun},
                                     {"wrote nothing", Fault::kNoOutput},
                                     {"wrong output that varies", Fault::kUnstable},
                                     {"wrong output", Fault::kWrong},
                                     {"bad timestamps", Fault::kBadClock}}) {
    if (reason.starts_with(start)) return {fault, reason};
  }
  return {Fault::kRefused, reason};
}

// 0.2.0 copied the fields that it did not know to the entry that replaced theirs. So 0.3.0 dated
// them, and one counts only if it has its entry's date.
Json take_dated(Json& entry, const char* key) {
  Json value = member(entry, key);
  if (!value.is_object()) return {};
  entry.erase(key);
  if (member(value, "date") != member(entry, "date")) return {};
  value.erase("date");
  return value;
}

// `params` held indices, and the recipe the values.
void migrate_params(Json& entry) {
  const bool has_indices = !member(entry, "places_for").is_null() &&
                           member(entry, "places_for") == member(entry, "case_hash");
  entry.erase("places_for");
  if (member(entry, "recipe").is_object() && config_from(entry)) {
    Json migrated = entry;
    Json& recipe = migrated["recipe"];
    Json indices = Json::object();
    for (const auto& [name, value] : member(recipe, "values").items()) {
      const Json& index = member(member(entry, "params"), name);
      if (index.is_null() || (value.is_number_integer() && value == index)) continue;
      indices[name] = index;
      migrated["params"][name] = value;
    }
    recipe.erase("values");
    if (!indices.empty()) recipe["indices"] = std::move(indices);
    // One whose checksum fails was edited, or copied from another winner.
    if (has_recipe(migrated)) return void(entry = std::move(migrated));
    if (recipe.contains("checksum")) entry.erase("recipe");
  }
  if (has_indices) entry["by_index"] = true;
}

// Returns the trials that a call from Python had left in it.
Json migrate_entry(Json& entry) {
  if (!entry.is_object()) return {};
  if (const Json version = take_dated(entry, "device_version"); version.contains("text"))
    entry["device_version"] = version["text"];
  if (Json findings = take_dated(entry, "findings"); findings.is_object()) {
    for (const char* key : {"flops", "bytes"}) {
      if (findings.contains(key)) entry[key] = findings[key];
      findings.erase(key);
    }
    if (!findings.empty()) entry["findings"] = std::move(findings);
  }
  Json trials = take_dated(entry, "trials");
  if (trials.contains("files_hash")) entry["files_hash"] = trials["files_hash"];
  migrate_params(entry);
  return trials;
}

// The suite alone can tell what an index stands for. `entry` is null unless it is the search's.
bool may_hold_indices(const Origin& origin, const Json& entry) {
  const Json& recipe = member(entry, "recipe");
  return !origin.case_hash.empty() && (!entry.is_object() || entry.contains("by_index") ||
                                       recipe.contains("indices") || recipe.contains("derived"));
}

Origin origin_of_search(const Json& search) {
  const std::string hashes = text_of(search, "source_hash");
  const size_t split = hashes.size() == 2 * kHashDigits ? kHashDigits : hashes.size();
  return {hashes.substr(0, split), hashes.substr(split), text_of(search, "device_version")};
}

void migrate_search(Json& search, const Json& entry) {
  if (!search.is_object()) return;
  SearchProgress progress = progress_from(search);
  progress.origin = origin_of_search(search);
  progress.by_index = may_hold_indices(progress.origin, entry);
  // The ratios are to the default, if that worked.
  progress.control_ns = amount_of(entry, "default_time_ns");
  progress.candidates = amount_of(entry, "candidates");
  const auto for_each_named = [&](const char* key, const auto& use) {
    for (const auto& [label, value] : member(search, key).items()) {
      const bool is_listed = member(search, key).is_array() && value.is_string();
      if (const auto config =
              config_labelled(is_listed ? value.template get<std::string>() : label))
        use(*config, label, member(search, key));
    }
    search.erase(key);
  };
  using Key = const std::string&;
  for_each_named("ratios", [&](const LaunchConfig& config, Key label, const Json& table) {
    if (const double ratio = amount_of(table, label); ratio > 0)
      progress.trials[config] = {.ratio = ratio, .seconds = progress.seconds};
  });
  for_each_named("rejected", [&](const LaunchConfig& config, Key label, const Json& table) {
    (progress.trials[config] = rejection_worded(text_of(table, label))).seconds = progress.seconds;
  });
  for_each_named("trial_seconds", [&](const LaunchConfig& config, Key label, const Json& table) {
    if (progress.trials.contains(config)) progress.trials[config].seconds = amount_of(table, label);
  });
  for_each_named("checked", [&](const LaunchConfig& config, Key, const Json&) {
    if (progress.trials.contains(config)) progress.trials[config].is_checked = true;
  });
  for_each_named("illegal", [&](const LaunchConfig& config, Key, const Json&) {
    progress.illegal.insert(config);
  });
  for_each_named("build_seconds", [&](const LaunchConfig& config, Key label, const Json& table) {
    progress.build_seconds[config] = amount_of(table, label);
  });
  search.erase("spent");
  search.update(to_json(progress));
}

// They become its search, or else complete the one that is stored.
void add_python_trials(const Json& trials, const Json& entry, Json& search) {
  SearchProgress progress = progress_from(search);
  if (search.is_null()) {
    progress = {.origin = origin_of(entry),
                .mode = mode_named(text_of(entry, "mode")),
                .by_index = may_hold_indices(origin_of(entry), entry),
                .candidates = amount_of(entry, "candidates"),
                .exhausted = true};
  }
  progress.has_variants = member(trials, "has_variants") == true;
  progress.searches_local_size = member(trials, "searches_local_size") == true;
  progress.budget_seconds = amount_of(trials, "budget_seconds");
  const Json& reasons = member(entry, "rejected");
  for (const Json& tried : member(trials, "tried")) {
    const std::string label = text_of(tried, "candidate");
    const std::optional<LaunchConfig> config = config_labelled(label);
    if (!config) continue;
    if (!progress.baseline) progress.baseline = config;
    const double ns = amount_of(tried, "time_ns");
    if (const auto known = progress.trials.find(*config); known != progress.trials.end()) {
      if (ns > 0 && known->second.ok()) progress.control_ns = ns / known->second.ratio;
      continue;
    }
    if (progress.control_ns == 0) progress.control_ns = ns;
    TrialRecord& trial = progress.trials[*config];
    if (ns > 0)
      trial = {.ratio = ns / progress.control_ns, .is_checked = member(tried, "checked") == true};
    // The reasons are by values, so that of a label with indices is not known.
    if (ns == 0) trial = rejection_worded(text_of(reasons, label));
    // Only their order was kept.
    trial.seconds = 1e-4 * static_cast<double>(progress.trials.size());
    if (tried.contains("build_ns"))
      progress.build_seconds.try_emplace(setting_of(*config), 1e-9 * amount_of(tried, "build_ns"));
  }
  // Of the others, 0.3.0 did not say which were checked.
  if (std::optional<LaunchConfig> winner = config_from(entry)) {
    winner->values.clear();
    for (const auto& [name, index] : integers_of(member(entry, "recipe"), "indices"))
      winner->params[name] = index;
    if (progress.trials.contains(*winner)) progress.trials[*winner].is_checked = true;
  }
  search.update(to_json(progress));
}

void for_each_value(Json& record, const char* first, const char* others,
                    const std::function<void(const std::string&, Json&)>& use) {
  if (member(record, first).is_object()) {
    for (const auto& item : record[first].items()) use(item.key(), item.value());
  }
  if (!member(record, others).is_object()) return;
  for (const auto& item : record[others].items()) {
    for (Json& value : item.value()) use(item.key(), value);
  }
}

void migrate_record(Json& record) {
  std::vector<std::tuple<std::string, const Json*, Json>> from_python;
  for_each_value(record, "entries", kOtherEntries, [&](const std::string& id, Json& entry) {
    if (Json trials = migrate_entry(entry); trials.is_object())
      from_python.emplace_back(id, &entry, std::move(trials));
  });
  for_each_value(record, "searches", kOtherSearches, [&](const std::string& id, Json& search) {
    migrate_search(search, find_entry(record, id, origin_of_search(search)));
  });
  // From the end, so that the search of a case's first entry comes first.
  for (auto one = from_python.rbegin(); one != from_python.rend(); ++one) {
    const auto& [id, entry, trials] = *one;
    Json search = find_search(record, id, origin_of(*entry));
    add_python_trials(trials, *entry, search);
    put_search(record, id, origin_of(*entry), search);
  }
}

}  // namespace

void migrate_document(Json& document) {
  for (Json& record : document["devices"]) migrate_record(record);
}

void explain_failures(SearchProgress& search, const Entry& entry) {
  for (auto& [config, trial] : search.trials) {
    const auto reason = entry.rejected.find(to_string(config));
    if (trial.ok() || !trial.reason.empty() || reason == entry.rejected.end()) continue;
    trial.fault = rejection_worded(trial.reason = reason->second).fault;
  }
}

void migrate_update(Json& update) {
  if (!update.is_object()) return;
  if (update.contains("promote")) migrate_entry(update["promote"]);
  if (member(update, "recipe_of").is_object()) {
    Json& entry = update["recipe_of"];
    migrate_entry(entry);
    update["amend"] = {{"winner", entry}, {"fields", {{"recipe", member(entry, "recipe")}}}};
  }
  Json& entry = update["entry"];
  Json& search = update["search"];
  const Json trials = migrate_entry(entry);
  migrate_search(search, entry);
  if (trials.is_object() && (search.is_object() || search.is_null()))
    add_python_trials(trials, entry, search);
  // Without one, an update means the case's first entry.
  if (!update.contains("origin") && (entry.is_object() || search.is_object()))
    put_origin(update["origin"], origin_of(search.is_object() ? search : entry));
}

}  // namespace lwstune::internal::inline runtime
