// A loaded database, as lookups read it.
#pragma once

#define XXH_INLINE_ALL
#include <nlohmann/json.hpp>
#include <xxhash.h>

#include <atomic>
#include <deque>
#include <mutex>
#include <set>
#include <unordered_map>

#include "runtime/database/cluster.h"
#include "runtime/database/similarity.h"
#include "runtime/database/stored_selector.h"

namespace lwstune::internal::inline runtime {

struct Winner {
  LaunchConfig config;
  std::string source_hash;
  std::string case_hash;
  std::string date;
  bool near_default;  // tuning gained little here
  bool baseline_failed;
  size_t version_hash;
  bool is_of_other_source;  // than its case's first entry
  const Json* family;
  std::unique_ptr<const LoadedKernel> kernel;  // null without a recipe
};

struct IdHash {
  using is_transparent = void;
  size_t operator()(std::string_view id) const { return XXH3_64bits(id.data(), id.size()); }
};

using Winners = std::unordered_map<std::string, Winner, IdHash, std::equal_to<>>;

// A record gives a table of its cases' first entries, one of their second entries, and so on.
struct DeviceTable {
  DeviceId device;
  std::optional<Cluster> cluster;
  size_t depth;
  Winners winners{};
  std::vector<std::unique_ptr<StoredSelector>> selectors{};  // in the table of first entries
  std::set<std::string> removed_selectors{};
  const std::atomic<size_t>* present_version = nullptr;  // null if no winner has a version

  bool serves(const DeviceId& asked) const {
    return same_hardware(device, asked) ||
           (cluster && same_hardware(cluster->device, asked) && is_pinned_within(cluster->cores));
  }

  bool driver_changed(const DeviceId& asked, size_t version_hash) const {
    if (device.driver != asked.driver) return true;
    if (version_hash == 0) return false;
    const size_t present = present_version->load(std::memory_order_relaxed);
    return present != 0 && present != version_hash;
  }

  // Null if there is none. A caller that gives no hash is taken to have the first entry's source.
  const Winners::value_type* find(const DeviceId& asked, std::string_view config_id,
                                  std::string_view hash) const {
    if (!serves(asked)) return nullptr;
    const auto entry = winners.find(config_id);
    if (entry == winners.end() || (hash.empty() && entry->second.is_of_other_source))
      return nullptr;
    return &*entry;
  }

  // The lower comes first, where answers are otherwise as good.
  std::pair<bool, size_t> rank() const { return {!cluster, depth}; }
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
    std::array<std::atomic<uint64_t>, 5> by_match{};
  };
  std::array<Row, kRows> rows_;
};

// One device's records, under all its drivers. Those of a packed file are read at their first use.
struct Hardware {
  explicit Hardware(const DeviceId& device) : ids{device} {}
  bool is(const DeviceId& asked) const {
    return std::ranges::any_of(ids, [&](const DeviceId& id) { return same_hardware(id, asked); });
  }

  std::vector<DeviceId> ids;  // its own, and then its clusters'
  std::vector<std::string_view> packed_records;
  mutable std::atomic<bool> is_ready = false;
  mutable std::vector<DeviceTable> tables;
};

struct LookupTables {
  std::deque<Hardware> hardware;
  std::string packed_text;
  Json described;  // the document's `families`
  // These two are as index_families() has them.
  std::vector<const Json*> families;
  Json undescribed;
  uint64_t serial = 0;
  mutable AnswerCounts counts;
  mutable std::mutex unpacking;
  mutable std::atomic<const Hardware*> last_found = nullptr;

  // All that may serve the device.
  const std::vector<DeviceTable>& of(const DeviceId& device) const {
    static const std::vector<DeviceTable> none;
    const Hardware* one = last_found.load(std::memory_order_acquire);
    // Each table checks the device too.
    if (one == nullptr || (hardware.size() > 1 && !one->is(device))) one = search_for(device);
    if (one == nullptr) return none;
    return one->is_ready ? one->tables : unpacked(*one);
  }

  Answer counted(Answer answer) const {
    counts.add(answer.match);
    return answer;
  }

  // Null for a miss.
  const Winner* winner_of(const Answer& answer) const {
    for (const Hardware& one : hardware) {
      if (!one.is_ready) continue;
      for (const DeviceTable& table : one.tables) {
        const auto entry = table.winners.find(answer.config_id);
        if (entry != table.winners.end() && &entry->second.config == answer.config)
          return &entry->second;
      }
    }
    return nullptr;
  }

 private:
  const Hardware* search_for(const DeviceId& device) const;
  const std::vector<DeviceTable>& unpacked(const Hardware& one) const;
};

}  // namespace lwstune::internal::inline runtime
