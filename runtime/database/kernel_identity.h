// How the database knows a user's kernel. lookup.h has the public half.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lwstune::internal {

// As in C.
bool is_identifier(std::string_view name);

// Without a byte-order mark.
std::string read_kernel_source(const std::string& path);

struct KernelFiles {
  std::string hash;
  std::vector<std::string> paths;  // the source first
};

// Follows each `#include` that names a file, through the including file's folder and then
// `include`.
KernelFiles trace_kernel_source(const std::string& path, const std::string& options,
                                const std::vector<std::string>& include);

}  // namespace lwstune::internal
