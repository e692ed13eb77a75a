// Files, for code that runs in another program: no descriptor stays open, and no signal is raised.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lwstune::internal::inline capture {

// Empty unless it is a regular file of a size that source can have.
std::optional<std::string> read_small_file(const std::string& path);

// For the owner alone, and whole or not at all. Returns 0, or errno's value.
int write_private_file(const std::string& path, std::string_view bytes);

// For a cache, where a file can be damaged: a hash of the contents comes first.
void write_checked_file(const std::string& path, const std::string& bytes);
std::optional<std::string> read_checked_file(const std::string& path);

}  // namespace lwstune::internal::inline capture
