#pragma once

#include <cstdint>
#include <string>

namespace lwstune::internal::inline base {

// As as_text(), of a file or a pipe that may be packed by gzip. `limit` is for the unpacked text.
std::string read_text(const std::string& path, int64_t limit, bool* was_packed = nullptr);

}  // namespace lwstune::internal::inline base
