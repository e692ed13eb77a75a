#include "lwstune/lookup.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "runtime/database/lookup_access.h"
#include "runtime/database/lookup_tables.h"
#include "runtime/database/store.h"
#include "spec/kernel/family.h"

namespace lwstune {
namespace internal::inline runtime {

namespace {

// Each one that is turned down may cost a build.
constexpr size_t kMostBorrowed = 16;
// About two extents that have doubled, and a third that has lost its alignment.
constexpr double kDistant = 5;

struct RankedAnswer {
  Answer answer;
  std::string_view date{};
  double distance = 0;
  bool near_default = false;
  std::pair<bool, size_t> table_rank{};

  bool operator<(const RankedAnswer& other) const {
    return std::tie(distance, answer.source_changed, answer.driver_changed, table_rank, other.date,
                    answer.config_id) < std::tie(other.distance, other.answer.source_changed,
                                                 other.answer.driver_changed, other.table_rank,
                                                 date, other.answer.config_id);
  }
};

RankedAnswer ranked_answer(const DeviceTable& table, const Winners::value_type& entry,
                           const DeviceId& device, std::string_view hash) {
  const bool driver_changed = table.driver_changed(device, entry.second.version_hash);
  const bool source_changed = !hash.empty() && hash != entry.second.source_hash;
  return {{driver_changed || source_changed ? Match::kStale : Match::kExact, &entry.second.config,
           entry.first, driver_changed, source_changed, !hash.empty()},
          entry.second.date,
          0,
          entry.second.near_default,
          table.rank()};
}

AnswerDetails details_of_winner(const Winner& winner, const Answer& answer) {
  return {answer, winner.source_hash, winner.kernel ? &winner.kernel->recipe : nullptr,
          winner.family};
}

struct OwnAnswer {
  Answer answer{};
  const Winner* winner = nullptr;
};

OwnAnswer best_own_answer(const LookupTables& tables, const DeviceId& device,
                          std::string_view config_id, std::string_view hash) {
  RankedAnswer best;
  const Winner* winner = nullptr;
  for (const DeviceTable& table : tables.of(device)) {
    const auto* entry = table.find(device, config_id, hash);
    if (entry == nullptr) continue;
    if (!table.driver_changed(device, entry->second.version_hash) &&
        (hash.empty() || hash == entry->second.source_hash)) {
      return {{Match::kExact, &entry->second.config, entry->first, false, false, !hash.empty()},
              &entry->second};
    }
    const RankedAnswer ranked = ranked_answer(table, *entry, device, hash);
    if (winner != nullptr && !(ranked < best)) continue;
    best = ranked;
    winner = &entry->second;
  }
  return {best.answer, winner};
}

struct SelectedAnswer {
  Answer answer{};
  const StoredSelector* selector = nullptr;  // also where it does not cover these sizes
  const StoredSelector::LoadedChoice* choice = nullptr;
};

// Whether this driver's own has been found wrong, or outdated.
bool is_removed(const LookupTables& tables, const DeviceId& device,
                const StoredSelector& selector) {
  return std::ranges::any_of(tables.of(device), [&](const DeviceTable& table) {
    return table.device == device && table.removed_selectors.contains(selector.name());
  });
}

// This driver's selector comes before any other's. `asked` is what read_sizes() takes.
template <class Asked>
SelectedAnswer selected_answer(const LookupTables& tables, const DeviceId& device,
                               const Asked& asked, std::string_view hash, KernelLaunch& launch) {
  SelectedAnswer found;
  StoredSelector::Sizes sizes;
  for (const DeviceTable& table : tables.of(device)) {
    if (table.selectors.empty() || !table.serves(device)) continue;
    for (const auto& selector : table.selectors) {
      const bool driver_changed = table.driver_changed(device, selector->version_hash());
      if ((found.choice != nullptr && driver_changed) || !selector->read_sizes(asked, sizes))
        continue;
      if (!selector->is_for(hash)) {
        found.answer.source_changed = found.choice == nullptr;
        continue;
      }
      found = {{}, selector.get(), selector->choose(sizes, launch)};
      if (found.choice != nullptr) {
        found.answer = {
            Match::kSelected, &found.choice->config, selector->name(), driver_changed, false,
            !hash.empty()};
      }
      if (!driver_changed) return found;
    }
  }
  if (found.answer.driver_changed && is_removed(tables, device, *found.selector))
    return {{}, found.selector};
  return found;
}

// As kernel_config_id() does, for sizes in any order.
void write_config_id(std::string_view name, std::span<const lwstune_value> sizes,
                     fmt::memory_buffer& id) {
  id.append(name);
  std::string_view last;
  for (size_t written = 0; written < sizes.size(); ++written) {
    const lwstune_value* next = nullptr;
    for (const lwstune_value& size : sizes) {
      if (size.name > last && (next == nullptr || std::string_view(size.name) < next->name))
        next = &size;
    }
    // A name that is given twice makes an id that no case has.
    id.push_back('_');
    if (next == nullptr) return;
    id.append(last = next->name);
    id.push_back('=');
    const fmt::format_int digits(next->value);
    id.append(digits.data(), digits.data() + digits.size());
  }
}

// As find() gives it.
Answer whole_selected_answer(const LookupTables& tables, const DeviceId& device,
                             std::string_view config_id, std::string_view hash) {
  KernelLaunch launch;
  const SelectedAnswer found = selected_answer(tables, device, config_id, hash, launch);
  return found.choice != nullptr && found.choice->is_whole ? found.answer : Answer{};
}

std::vector<RankedAnswer> own_answers(const LookupTables& tables, const DeviceId& device,
                                      std::string_view config_id, std::string_view hash) {
  std::vector<RankedAnswer> answers;
  for (const DeviceTable& table : tables.of(device)) {
    if (const auto* entry = table.find(device, config_id, hash))
      answers.push_back(ranked_answer(table, *entry, device, hash));
  }
  std::sort(answers.begin(), answers.end());
  return answers;
}

// A user's kernel says which winners another size allows. Empty where that one is not allowed.
std::optional<double> distance_within_family(const Winners::value_type& entry,
                                             std::string_view config_id) {
  const Json& family = *entry.second.family;
  const std::optional<Params> from = sizes_in_id(family, entry.first);
  const std::optional<Params> to = sizes_in_id(family, config_id);
  if (!from || !to) return std::nullopt;
  SizeValues sizes;
  for (const auto& [name, size] : *to) sizes.push_back(size);
  bool is_allowed = false;
  std::ignore = to_status([&] {
    DeviceLimits any = ReadOptions().limits();
    any.max_item_sizes.fill(any.max_group_size = 1 << 20);
    is_allowed =
        LaunchFormula(family, *from, any, entry.second.config).candidate_at(sizes).has_value();
  });
  return is_allowed ? std::optional(shape_distance(*from, *to)) : std::nullopt;
}

std::vector<RankedAnswer> borrowed_answers(const LookupTables& tables, const DeviceId& device,
                                           std::string_view config_id, std::string_view hash) {
  KernelLaunch launch;
  if (const SelectedAnswer found = selected_answer(tables, device, config_id, hash, launch);
      found.selector != nullptr) {
    if (found.choice == nullptr || !found.choice->is_whole) return {};
    return {{found.answer}};
  }
  const CaseProfile profile(config_id);
  std::vector<RankedAnswer> answers;
  for (const DeviceTable& table : tables.of(device)) {
    if (table.depth > 0 || !table.serves(device)) continue;
    for (const auto& entry : table.winners) {
      const std::optional<double> distance = entry.second.family != nullptr
                                                 ? distance_within_family(entry, config_id)
                                                 : profile.distance_to(entry.first);
      if (!distance || entry.first == config_id) continue;
      RankedAnswer& ranked = answers.emplace_back(ranked_answer(table, entry, device, hash));
      ranked.answer.match = Match::kNearest;
      ranked.distance = *distance;
    }
  }
  std::sort(answers.begin(), answers.end());
  answers.resize(std::min(answers.size(), kMostBorrowed));
  // The default suits the shape at hand. A distant case's winner is the better bet only if it shows
  // that the default can be well beaten.
  answers.erase(std::ranges::find_if(answers,
                                     [](const RankedAnswer& ranked) {
                                       return ranked.near_default && ranked.distance > kDistant;
                                     }),
                answers.end());
  return answers;
}

}  // namespace

AnswerDetails LookupAccess::details_of(const Database& database, const Answer& answer) {
  const Winner* winner = database.tables_->winner_of(answer);
  return winner != nullptr ? details_of_winner(*winner, answer) : AnswerDetails{answer};
}

AnswerDetails LookupAccess::selected_for(const Database& database, const DeviceId& device,
                                         std::string_view config_id, std::string_view source_hash) {
  KernelLaunch launch;
  const SelectedAnswer found =
      selected_answer(*database.tables_, device, config_id, source_hash, launch);
  if (found.choice == nullptr) return {found.answer};
  const auto made = std::make_shared<std::pair<LaunchConfig, Recipe>>(
      found.choice->formula.choice(), found.choice->formula.recipe_of(launch));
  auto& [config, recipe] = *made;
  config.lws = recipe.stages.front().local;
  recipe.config_id = config_id;
  add_what_follows(config, recipe);
  AnswerDetails details{found.answer, found.selector->origin().source_hash,
                        &recipe,      &found.selector->family(),
                        made,         found.answer.config};
  details.answer.config = &config;
  return details;
}

const StoredSelector* LookupAccess::selector_for(const Database& database, const DeviceId& device,
                                                 std::string_view config_id,
                                                 std::string_view source_hash) {
  KernelLaunch launch;
  const SelectedAnswer found =
      selected_answer(*database.tables_, device, config_id, source_hash, launch);
  if (found.selector == nullptr || is_removed(*database.tables_, device, *found.selector))
    return nullptr;
  return found.selector;
}

AnswerDetails LookupAccess::best_for(const Database& database, const DeviceId& device,
                                     std::string_view config_id, std::string_view source_hash,
                                     bool borrows) {
  const OwnAnswer own = best_own_answer(*database.tables_, device, config_id, source_hash);
  if (own.winner == nullptr || own.answer.source_changed) {
    AnswerDetails selected = selected_for(database, device, config_id, source_hash);
    if (selected.answer || (own.winner == nullptr && !borrows)) return selected;
  }
  if (own.winner != nullptr) return details_of_winner(*own.winner, own.answer);
  return details_of(database, database.find_usable(device, config_id, source_hash,
                                                   [](const LaunchConfig&) { return true; }));
}

Answer LookupAccess::for_case(const Database& database, Answer answer, std::string_view case_hash) {
  const Winner* winner = database.tables_->winner_of(answer);
  // A new source gives a case with variants another hash too.
  answer.case_changed =
      winner != nullptr && !answer.source_changed && winner->case_hash != case_hash;
  if (answer.case_changed && answer.match == Match::kExact) answer.match = Match::kStale;
  return answer;
}

std::vector<AnswerDetails> LookupAccess::entries_for(const Database& database,
                                                     const DeviceId& device,
                                                     std::string_view config_id) {
  std::vector<RankedAnswer> answers;
  for (const DeviceTable& table : database.tables_->of(device)) {
    const auto entry = table.winners.find(config_id);
    if (!table.serves(device) || entry == table.winners.end()) continue;
    answers.emplace_back(ranked_answer(table, *entry, device, "")).answer.source_changed =
        entry->second.is_of_other_source;
  }
  std::sort(answers.begin(), answers.end());
  std::vector<AnswerDetails> entries;
  entries.reserve(answers.size());
  for (const RankedAnswer& one : answers) entries.push_back(details_of(database, one.answer));
  for (const DeviceTable& table : database.tables_->of(device)) {
    for (const auto& selector : table.selectors) {
      StoredSelector::Sizes sizes;
      if (!table.serves(device) || !selector->read_sizes(config_id, sizes)) continue;
      AnswerDetails one = selected_for(database, device, config_id, selector->origin().source_hash);
      one.answer.source_changed = !selector->is_for("");
      if (one.answer) entries.push_back(std::move(one));
    }
  }
  return entries;
}

void LookupAccess::count(const Database& database, Match match) {
  database.tables_->counts.add(match);
}

const std::vector<const Json*>& LookupAccess::families(const Database& database) {
  return database.tables_->families;
}

bool LookupAccess::may_fix_local_size(const Database& database, const std::string& kernel) {
  return member(database.tables_->undescribed, kernel) == true;
}

uint64_t LookupAccess::serial(const Database& database) { return database.tables_->serial; }

const Json& described_variant(const Json* family, const std::string& name) {
  static const Json missing;
  for (const Json& variant : family != nullptr ? member(*family, "variants") : missing) {
    if (member(variant, "name") == name) return variant;
  }
  return missing;
}

}  // namespace internal::inline runtime

using namespace internal;  // NOLINT(google-build-using-namespace)

std::string to_string(const Answer& answer) {
  if (answer.match == Match::kExact) return "exact";
  if (answer.match == Match::kNearest) return fmt::format("nearest ({})", answer.config_id);
  if (answer.match == Match::kDefault) return "default";
  if (answer.match == Match::kSelected && !answer.driver_changed && !answer.source_changed &&
      !answer.case_changed)
    return "selected";
  std::vector<std::string> changed;
  if (answer.driver_changed) changed.emplace_back("driver");
  if (answer.source_changed) changed.emplace_back("source");
  if (answer.case_changed) changed.emplace_back("case");
  return fmt::format("{} ({} changed)", answer.match == Match::kSelected ? "selected" : "stale",
                     join(changed, " and "));
}

Database::Database() : tables_(std::make_shared<LookupTables>()) {}

Status Database::load(const std::string& path) {
  return to_status([&] {
    DatabaseFiles files = read_database_files(path);
    const std::optional<Database> packed =
        files.journal.empty() ? LookupAccess::from_packed_text(files.text) : std::nullopt;
    *this = packed ? *packed : LookupAccess::from_document(document_in(files, path));
  });
}

Status Database::load_text(std::string_view text) {
  return to_status([&] {
    if (std::ssize(text) > kMaxDatabaseBytes)
      reject("the database is larger than the limit of {} bytes", kMaxDatabaseBytes);
    // An array that holds a string literal ends with a NUL.
    std::string own(text.substr(0, text.find_last_not_of('\0') + 1));
    const std::optional<Database> packed = LookupAccess::from_packed_text(own);
    *this = packed ? *packed : LookupAccess::from_document(parse_document(own, "the database"));
  });
}

Answer Database::find(const DeviceId& device, std::string_view config_id,
                      std::string_view source_hash) const {
  const OwnAnswer own = best_own_answer(*tables_, device, config_id, source_hash);
  if (own.winner == nullptr || own.answer.source_changed) {
    if (const Answer selected = whole_selected_answer(*tables_, device, config_id, source_hash))
      return tables_->counted(selected);
  }
  return tables_->counted(own.answer);
}

Answer Database::select(const DeviceId& device, std::string_view name, const lwstune_value* sizes,
                        size_t size_count, KernelLaunch& launch,
                        std::string_view source_hash) const {
  // Forming the id would take as long as all the rest.
  if (const Answer untuned =
          selected_answer(*tables_, device, UntunedSizes{name, {sizes, size_count}}, source_hash,
                          launch)
              .answer;
      untuned && !untuned.driver_changed)
    return tables_->counted(untuned);
  fmt::memory_buffer id;
  write_config_id(name, {sizes, size_count}, id);
  const std::string_view config_id(id.data(), id.size());
  const OwnAnswer own = best_own_answer(*tables_, device, config_id, source_hash);
  if (own.winner != nullptr && !own.answer.source_changed && own.winner->kernel &&
      own.winner->kernel->describe(launch))
    return tables_->counted(own.answer);
  Answer answer = selected_answer(*tables_, device, config_id, source_hash, launch).answer;
  if (answer) return tables_->counted(answer);
  answer.source_changed = answer.source_changed || own.answer.source_changed;
  launch.stage_count = 0;
  return tables_->counted(answer);
}

const TunedKernel* Database::find_kernel(const DeviceId& device, std::string_view config_id,
                                         std::string_view source_hash, Answer* answer) const {
  const OwnAnswer own = best_own_answer(*tables_, device, config_id, source_hash);
  tables_->counted(own.answer);
  if (answer != nullptr) *answer = own.answer;
  return own.winner == nullptr || own.answer.source_changed ? nullptr : own.winner->kernel.get();
}

Answer Database::find_usable(const DeviceId& device, std::string_view config_id,
                             std::string_view source_hash,
                             const std::function<bool(const LaunchConfig&)>& usable) const {
  return find_usable(device, config_id, source_hash, usable,
                     [](const LaunchConfig&) { return true; });
}

Answer Database::find_usable(
    const DeviceId& device, std::string_view config_id, std::string_view source_hash,
    const std::function<bool(const LaunchConfig&)>& usable,
    const std::function<bool(const LaunchConfig&)>& worth_borrowing) const {
  for (const auto answers : {own_answers, borrowed_answers}) {
    for (const RankedAnswer& ranked : answers(*tables_, device, config_id, source_hash)) {
      if (ranked.answer.match == Match::kNearest && !worth_borrowing(*ranked.answer.config))
        continue;
      if (usable(*ranked.answer.config)) return tables_->counted(ranked.answer);
    }
  }
  return tables_->counted({});
}

LookupCounts Database::counts() const {
  const auto& counts = tables_->counts;
  return {counts.total(Match::kExact), counts.total(Match::kStale), counts.total(Match::kNearest),
          counts.total(Match::kDefault), counts.total(Match::kSelected)};
}

}  // namespace lwstune
