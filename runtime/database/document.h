// A whole database in memory. It stays JSON, so that fields from other releases survive.
#pragma once

#include <vector>

#include "runtime/database/search.h"

namespace lwstune::internal::inline runtime {

constexpr int kDatabaseVersion = 2;
constexpr int64_t kMaxDatabaseBytes = int64_t{1} << 30;

Json empty_document();

// Refuses what is not a database of a version that this release reads, migrates an older one, and
// joins records of the same device. `version` gets the text's own.
Json parse_document(std::string_view text, const std::string& name, int* version = nullptr);
// Those that an entry or a selector belongs to, by their keys.
Json used_families(const Json& document);
// Leaves out the other families.
std::string format_document(Json document);

// Its key in a database's `families`.
std::string family_key(const Json& family);
// Null where the entry has none.
const Json& family_of(const Json& document, const Json& entry);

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
  Origin origin{};     // of what is replaced or erased. `entry` has its own
};

// The functions below that take a `family` store it too, unless it is null.
// As an overload, it would make nlohmann 3.11.3 fail in its own to_json().
Json to_json_with_family(const Update& update, const Json& family);
Json to_json(const Update& update);
// The update that makes `entry`, one of a case's other entries, its first.
Json promotion(const DeviceId& device, const std::string& config_id, const Json& entry);
// The update that gives the entry `stored` what follows from its case, as `renewed` has it. It
// needs no search, and changes no other field.
Json amendment(const DeviceId& device, const std::string& config_id, const Json& stored,
               const Entry& renewed, const Json& family);
// The update that stores a family's selector.
Json selector_update(const DeviceId& device, const Json& family, const Json& selector);
// One without a `version` is of version 1. Applying one twice changes nothing more. Returns false,
// and ignores it, if it is not well-formed.
bool apply_update(Json& document, const Json& update);

// When a row of "imported" came in, in microseconds since 1970. It is 0 for those of 0.3.0 and
// earlier, which lack the field.
constexpr const char* kImportTime = "imported_at_us";
int64_t import_time(const Json& row);

// The same bytes for any order or grouping of merges.
Json merge_documents(std::vector<Json> documents);

}  // namespace lwstune::internal::inline runtime
