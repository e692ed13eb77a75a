#include "tuner/case/other_devices.h"

#include <nlohmann/json.hpp>

#include "runtime/database/document.h"
#include "runtime/database/record.h"
#include "runtime/database/similarity.h"

namespace lwstune::internal::inline tuner {
namespace {

// Each costs a model, or a build.
constexpr size_t kMostEarlierSearches = 8;
constexpr size_t kMostRecordsRead = 32;
constexpr size_t kMostOtherWinners = 3;
// With fewer trials, a search says no more than its winner.
constexpr size_t kLeastEarlierTrials = 3;

const Json& published_results() {
  static const Json results = merge_documents({parse_document(
#include "results/nvidia-h100/large.db.json.inc"
                                                   , "results"),
                                               parse_document(
#include "results/nvidia-h100/networks.db.json.inc"
                                                   , "results"),
                                               parse_document(
#include "results/xeon-skylake-2-cores/large.db.json.inc"
                                                   , "results")});
  return results;
}

// The most like the device first.
std::vector<const Json*> records_like(const Json& document, const DeviceId& device) {
  std::multimap<std::pair<bool, int64_t>, const Json*, std::greater<>> ranked;
  for (const Json& record : document["devices"]) {
    const DeviceId other = device_from(record).value_or(DeviceId{});
    if (other.backend == device.backend)
      ranked.emplace(std::pair(other == device, likeness_of(device, other)), &record);
  }
  std::vector<const Json*> records;
  for (auto at = ranked.begin(); at != ranked.end() && records.size() < kMostRecordsRead; ++at)
    records.push_back(at->second);
  return records;
}

// Of its case's searches, the latest that is not the one in hand.
SearchProgress search_in(const Json& record, const std::string& config_id, const Origin* in_hand) {
  for (const Json* search : searches_of(record, config_id)) {
    if (in_hand == nullptr || !origin_of(*search).matches(*in_hand)) return progress_from(*search);
  }
  return {};
}

}  // namespace

void add_other_devices(const Json& document, const DeviceId& device, const CaseIdentity& one,
                       const Origin& origin, SearchStart& start) {
  const bool is_op = one.name.empty();
  std::vector<const Json*> records = records_like(document, device);
  const size_t own_records = records.size();
  if (is_op)
    std::ranges::copy(records_like(published_results(), device), std::back_inserter(records));
  std::multimap<double, LaunchConfig> winners;
  for (size_t i = 0; i < records.size(); ++i) {
    const Json& record = *records[i];
    const DeviceId other = device_from(record).value_or(DeviceId{});
    // Its other cases are among the hints already.
    const bool is_own = i < own_records && same_hardware(other, device);
    std::vector<SimilarCase> near{{0, one.config_id}};
    if (!is_own && !record["entries"].contains(one.config_id)) near = similar_cases(record, one);
    if (near.empty()) continue;
    const auto& [distance, config_id] = near.front();
    const SearchProgress search =
        is_op || start.earlier.size() == kMostEarlierSearches
            ? SearchProgress{}
            : search_in(record, config_id, other == device ? &origin : nullptr);
    if (search.trials.size() >= kLeastEarlierTrials && !search.by_index) {
      start.earlier.push_back(as_earlier_search(search));
    } else if (const auto winner = config_from(member(record["entries"], config_id));
               winner && !is_own) {
      winners.emplace(distance, *winner);
    }
  }
  // After this device's own nearest two.
  auto place = start.hints.begin() + std::min<ptrdiff_t>(2, std::ssize(start.hints));
  size_t added = 0;
  for (auto at = winners.begin(); at != winners.end() && added++ < kMostOtherWinners; ++at)
    place = start.hints.insert(place, at->second) + 1;
}

}  // namespace lwstune::internal::inline tuner
