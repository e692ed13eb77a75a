#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lwstune::internal {

bool is_gzip(std::string_view bytes);

// Refuses data that is damaged, is cut short, or unpacks to more than `limit` bytes. A failure
// begins with `name`.
std::string gunzip(std::string_view bytes, const std::string& name, int64_t limit);

}  // namespace lwstune::internal
