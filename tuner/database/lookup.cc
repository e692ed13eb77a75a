#include "lwstune/lookup.h"

#define XXH_INLINE_ALL
#include <nlohmann/json.hpp>
#include <xxhash.h>

#include <atomic>
#include <unordered_map>

#include "kernels/core/error.h"
#include "tuner/database/similarity.h"
#include "tuner/database/store.h"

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

struct Offer {
  Answer answer;
  std::string_view date{};
  double distance = 0;
  bool near_default = false;

  bool operator<(const Offer& other) const {
    return std::tie(distance, answer.source_changed, answer.driver_changed, other.date,
                    answer.config_id) < std::tie(other.distance, other.answer.source_changed,
                                                 other.answer.driver_changed, date,
                                                 other.answer.config_id);
  }
};

Offer offer_of(const Winners::value_type& entry, bool driver_changed, std::string_view hash) {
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
  return tuned.is_number() && fallback.is_number() && fallback < 1.1 * tuned.get<double>();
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

std::vector<Offer> own_offers(const LookupTables& tables, const DeviceId& device,
                              std::string_view config_id, std::string_view hash) {
  std::vector<Offer> offers;
  for (const DeviceTable& table : tables.devices) {
    const auto entry = table.winners.find(config_id);
    if (entry == table.winners.end() || !same_hardware(table.device, device)) continue;
    offers.push_back(offer_of(*entry, table.device.driver != device.driver, hash));
  }
  std::sort(offers.begin(), offers.end());
  return offers;
}

std::vector<Offer> borrowed_offers(const LookupTables& tables, const DeviceId& device,
                                   std::string_view config_id, std::string_view hash) {
  const CaseProfile profile(config_id);
  std::vector<Offer> offers;
  for (const DeviceTable& table : tables.devices) {
    if (!same_hardware(table.device, device)) continue;
    for (const auto& entry : table.winners) {
      const std::optional<double> distance = profile.distance_to(entry.first);
      if (!distance || entry.first == config_id) continue;
      Offer& offer =
          offers.emplace_back(offer_of(entry, table.device.driver != device.driver, hash));
      offer.answer.match = Match::kNearest;
      offer.distance = *distance;
    }
  }
  std::sort(offers.begin(), offers.end());
  offers.resize(std::min(offers.size(), kMostBorrowed));
  // The default suits the shape at hand. A distant case's winner is the better bet only if it shows
  // that the default can be well beaten.
  offers.erase(std::ranges::find_if(offers,
                                    [](const Offer& offer) {
                                      return offer.near_default && offer.distance > kDistant;
                                    }),
               offers.end());
  return offers;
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
  Offer best;
  for (const DeviceTable& table : tables_->devices) {
    if (!same_hardware(table.device, device)) continue;
    const auto entry = table.winners.find(config_id);
    if (entry == table.winners.end()) continue;
    const bool driver_changed = table.device.driver != device.driver;
    if (!driver_changed && (source_hash.empty() || source_hash == entry->second.source_hash)) {
      return tables_->counted({Match::kExact, &entry->second.config, entry->first});
    }
    const Offer offer = offer_of(*entry, driver_changed, source_hash);
    if (!best.answer || offer < best) best = offer;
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
  for (const auto offers : {own_offers, borrowed_offers}) {
    for (const Offer& offer : offers(*tables_, device, config_id, source_hash)) {
      if (offer.answer.match == Match::kNearest && !worth_borrowing(*offer.answer.config)) continue;
      if (usable(*offer.answer.config)) return tables_->counted(offer.answer);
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
