// A whole database in memory. It stays JSON, so that fields from other releases survive.
#pragma once

#include <vector>

#include "runtime/database/entry.h"

namespace lwstune::internal::inline runtime {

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
  // Erasing an entry or a search takes only that of this source and case. `entry` has its own.
  std::string source_hash{};
  std::string case_hash{};
};

// With the device's version string, if this process knows it.
Json to_json(const Update& update);
// The update that makes `entry`, one of a case's other entries, its first.
Json promotion(const DeviceId& device, const std::string& config_id, const Json& entry);
// The update that stores only the recipe of `entry`, whose winner is stored already.
Json recipe_update(const DeviceId& device, const std::string& config_id, const Entry& entry);
// Applying one twice changes nothing more. Returns false, and ignores it, if it is not well-formed.
bool apply_update(Json& document, const Json& update);

// When a row of "imported" came in, in microseconds since 1970. It is 0 for those of 0.3.0 and
// earlier, which lack the field.
constexpr const char* kImportTime = "imported_at_us";
int64_t import_time(const Json& row);

// The same bytes for any order or grouping of merges.
Json merge_documents(std::vector<Json> documents);

}  // namespace lwstune::internal::inline runtime
