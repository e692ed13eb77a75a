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

// As the preprocessor sees it: continued lines are joined, and each comment is a space.
std::string without_comments(std::string_view source);

// The runs of letters, digits, underscores and `others`.
std::vector<std::string_view> words_in(std::string_view text, std::string_view others = "");

struct KernelFiles {
  std::string hash;
  std::vector<std::string> paths;  // the sources first
  // Whether a driver that looks in the working folder first might compile another header.
  bool may_be_shadowed = false;
  std::vector<std::string> other_folders{};  // those of the options, and the working folder
};

// Follows each `#include` through the including file's folder, each source's, `include`, the
// folders in the options, and last the working folder. Where a macro names the file, it follows all
// that the macro could name.
KernelFiles trace_kernel_source(const std::vector<std::string>& paths, const std::string& options,
                                const std::vector<std::string>& include);
KernelFiles trace_kernel_source(const std::string& path, const std::string& options,
                                const std::vector<std::string>& include);

}  // namespace lwstune::internal
