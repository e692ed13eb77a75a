// A database as it is shipped: small, and quick to load for one device.
//
// A record's entries are tables, and a recipe that follows from its family is only its checksum.
// The file is JSON, in fixed lines with a checksum of them. While that holds, a record can be found
// without parsing the others. Once the file has been reformatted, it is read whole, like any other.
#pragma once

#include <nlohmann/json.hpp>

#include "runtime/database/entry.h"

namespace lwstune::internal::inline runtime {

std::string format_packed_document(const Json& document);

// Makes its records ordinary ones. Fails if one is not well-formed.
void unpack_document(Json& document);

struct PackedFile {
  struct Record {
    DeviceId device;
    std::string_view text;
  };
  Json families;
  Json family_index;
  std::vector<Record> records{};
};

// Empty unless `text` is just as format_packed_document() wrote it.
std::optional<PackedFile> split_packed_file(std::string_view text);
Json unpacked_record(std::string_view text, const Json& families);

}  // namespace lwstune::internal::inline runtime
