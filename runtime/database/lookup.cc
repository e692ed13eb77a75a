#include "lwstune/lookup.h"

#define XXH_INLINE_ALL
#include <nlohmann/json.hpp>
#include <xxhash.h>

#include <atomic>
#include <unordered_map>

#include "base/error.h"
#include "runtime/database/similarity.h"
#include "runtime/database/store.h"

namespace lwstune {
namespace internal {

struct Winner {
  LaunchConfig config;
  std::string source_hash;
  std::string date;
  bool near_default;  // tuning gained little here
};

struct IdHash {
  using is_transparent = void;
  size_t operator()(std::string_view id) const { return XXH3_64bits(id.data(), id.size()); }
};

using Winners = std::unordered_map<std::string, Winner, IdHash, std::equal_to<>>;

struct DeviceTable {
  DeviceId device;
  Winners winners;
};

// An atomic increment would double the cost of a hit. So each of a program's first threads counts
// in a row of its own, and only the last row is shared.
class AnswerCounts {
 public:
  void add(Match match) {
    static std::atomic<size_t> threads = 0;
    static thread_local const size_t row = std::min(threads++, kRows - 1);
    std::atomic<uint64_t>& count = rows_[row].by_match[static_cast<size_t>(match)];
    if (row == kRows - 1) {
      count.fetch_add(1, std::memory_order_relaxed);
    } else {
      count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    }
  }

  uint64_t total(Match match) const {
    uint64_t sum = 0;
    for (const Row& row : rows_) sum += row.by_match[static_cast<size_t>(match)];
    return sum;
  }

 private:
  static constexpr size_t kRows = 64;
  struct alignas(64) Row {
    std::array<std::atomic<uint64_t>, 4> by_match{};
  };
  std::array<Row, kRows> rows_;
};

struct LookupTables {
  std::vector<DeviceTable> devices;
  mutable AnswerCounts counts;

  Answer counted(Answer answer) const {
    counts.add(answer.match);
    return answer;
  }
};

namespace {

// Each one that is turned down may cost a build.
constexpr size_t kMostBorrowed = 16;
// About two extents that have doubled, and a third that has lost its alignment.
constexpr double kDistant = 5;
// The default's time over the winner's, below which a distant winner is no better bet.
constexpr double kLeastTuningGain = 1.1;

struct RankedAnswer {
  Answer answer;
  std::string_view date{};
  double distance = 0;
  bool near_default = false;

  bool operator<(const RankedAnswer& other) const {
    return std::tie(distance, answer.source_changed, answer.driver_changed, other.date,
                    answer.config_id) < std::tie(other.distance, other.answer.source_changed,
                                                 other.answer.driver_changed, date,
                                                 other.answer.config_id);
  }
};

RankedAnswer ranked_answer(const Winners::value_type& entry, bool driver_changed,
                           std::string_view hash) {
  const bool source_changed = !hash.empty() && hash != entry.second.source_hash;
  return {{driver_changed || source_changed ? Match::kStale : Match::kExact, &entry.second.config,
           entry.first, driver_changed, source_changed},
          entry.second.date,
          0,
          entry.second.near_default};
}

bool is_near_default(const Json& entry) {
  const Json& tuned = member(entry, "time_ns");
  const Json& fallback = member(entry, "default_time_ns");
  return tuned.is_number() && fallback.is_number() &&
         fallback < kLeastTuningGain * tuned.get<double>();
}

DeviceTable table_of(const Json& record) {
  DeviceTable table{device_from(record).value_or(DeviceId{}), {}};
  const Json& entries = record["entries"];
  table.winners.reserve(entries.size());
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    if (std::optional<LaunchConfig> config = config_from(*entry)) {
      table.winners.emplace(entry.key(), Winner{*std::move(config), text_of(*entry, "source_hash"),
                                                text_of(*entry, "date"), is_near_default(*entry)});
    }
  }
  return table;
}

std::vector<RankedAnswer> own_answers(const LookupTables& tables, const DeviceId& device,
                                      std::string_view config_id, std::string_view hash) {
  std::vector<RankedAnswer> answers;
  for (const DeviceTable& table : tables.devices) {
    const auto entry = table.winners.find(config_id);
    if (entry == table.winners.end() || !same_hardware(table.device, device)) continue;
    answers.push_back(ranked_answer(*entry, table.device.driver != device.driver, hash));
  }
  std::sort(answers.begin(), answers.end());
  return answers;
}

std::vector<RankedAnswer> borrowed_answers(const LookupTables& tables, const DeviceId& device,
                                           std::string_view config_id, std::string_view hash) {
  const CaseProfile profile(config_id);
  std::vector<RankedAnswer> answers;
  for (const DeviceTable& table : tables.devices) {
    if (!same_hardware(table.device, device)) continue;
    for (const auto& entry : table.winners) {
      const std::optional<double> distance = profile.distance_to(entry.first);
      if (!distance || entry.first == config_id) continue;
      RankedAnswer& ranked =
          answers.emplace_back(ranked_answer(entry, table.device.driver != device.driver, hash));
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
}  // namespace internal

using namespace internal;  // NOLINT(google-build-using-namespace)

std::string to_string(const Answer& answer) {
  if (answer.match == Match::kExact) return "exact";
  if (answer.match == Match::kNearest) return fmt::format("nearest ({})", answer.config_id);
  if (answer.match == Match::kDefault) return "default";
  if (answer.driver_changed && answer.source_changed) return "stale (driver and source changed)";
  return answer.driver_changed ? "stale (driver changed)" : "stale (source changed)";
}

Database::Database() : tables_(std::make_shared<LookupTables>()) {}

Status Database::load(const std::string& path) {
  return to_status([&] {
    const Json document = load_document(path);
    auto tables = std::make_shared<LookupTables>();
    for (const Json& record : document["devices"]) tables->devices.push_back(table_of(record));
    tables_ = std::move(tables);
  });
}

Answer Database::find(const DeviceId& device, std::string_view config_id,
                      std::string_view source_hash) const {
  RankedAnswer best;
  for (const DeviceTable& table : tables_->devices) {
    if (!same_hardware(table.device, device)) continue;
    const auto entry = table.winners.find(config_id);
    if (entry == table.winners.end()) continue;
    const bool driver_changed = table.device.driver != device.driver;
    if (!driver_changed && (source_hash.empty() || source_hash == entry->second.source_hash)) {
      return tables_->counted({Match::kExact, &entry->second.config, entry->first});
    }
    const RankedAnswer ranked = ranked_answer(*entry, driver_changed, source_hash);
    if (!best.answer || ranked < best) best = ranked;
  }
  return tables_->counted(best.answer);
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
          counts.total(Match::kDefault)};
}

}  // namespace lwstune
