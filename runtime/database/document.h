// A whole database in memory. It stays JSON, so that fields from other releases survive.
#pragma once

#include <vector>

#include "runtime/database/entry.h"

namespace lwstune::internal {

constexpr int kDatabaseVersion = 1;
constexpr int64_t kMaxDatabaseBytes = int64_t{1} << 30;

Json empty_document();

// Refuses what is not a database of a version that this release reads, and joins records of the
// same device.
Json parse_document(std::string_view text, const std::string& name);

// Null where there is none.
const Json& find_record(const Json& document, const DeviceId& device);

// One step of a tuning run, for one case.
struct Update {
  DeviceId device;
  std::string config_id;
  std::optional<Entry> entry{};
  std::optional<SearchProgress> progress{};
  bool force = false;  // replace even an entry that outranks it
  bool erase = false;  // the stored winner has proved wrong, and there is no other
};

Json to_json(const Update& update);
// Applying one twice changes nothing more. One that is not well-formed is ignored.
void apply_update(Json& document, const Json& update);

// The same bytes for any order or grouping of merges.
void merge_into(Json& document, const Json& other);

}  // namespace lwstune::internal
