// Reads the kernel's one-line files. Nothing here writes to them: clocks and governors are the
// user's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lwstune::internal::inline base {

// Empty where the file is missing or cannot be read, as a sleeping sensor's cannot.
std::string sysfs_text(const std::string& path);
std::optional<int64_t> sysfs_number(const std::string& path);

// The paths in `folder` that are named `prefix` and a number.
std::vector<std::string> sysfs_numbered(const std::string& folder, std::string_view prefix);

std::string core_folder(const std::string& sysfs, int core);

}  // namespace lwstune::internal::inline base
