#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

namespace lwstune::internal::inline base {

using Json = nlohmann::json;

constexpr size_t kMaxJsonDepth = 64;

// Allows a byte-order mark and comments. Refuses a key that is repeated, since one of the two
// values would be lost. A failure begins with `name`.
Json parse_json(std::string_view text, const std::string& name);

// Indented, with sorted keys and a final newline.
// What lies `levels` deep takes one line.
std::string pretty_json(const Json& value, size_t levels = kMaxJsonDepth);
std::string compact_json(const Json& value);

// Null where `object` is not an object or lacks the key.
const Json& member(const Json& object, std::string_view key);

}  // namespace lwstune::internal::inline base
