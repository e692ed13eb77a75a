// A program's build options.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lwstune::internal::inline spec {

// As a shell would split and unquote them, but nothing is expanded.
std::vector<std::string> shell_words(std::string_view options);

inline bool is_library_file(std::string_view word) {
  return !word.starts_with('-') &&
         (word.ends_with(".a") || word.ends_with(".so") || word.ends_with(".o"));
}

// Without quotes. What follows a -D, a -U or a -I is joined to it.
std::vector<std::string> option_words(std::string_view options);

struct HeaderFolders {
  // Each ends at a space, even between quotes, as for most drivers. Stored hashes depend on that.
  std::vector<std::string> folders;
  std::string other_options;
};

// Takes the -I options apart from the rest.
HeaderFolders split_header_folders(std::string_view options);

// " -I FOLDER". Drivers split their options at spaces, and do not agree on quotes. So a folder
// whose name has either is held open, and named by its descriptor.
std::string include_option(const std::string& folder);
// The same for shell_words(), with quotes where they are needed.
std::string quoted_include_option(const std::string& folder);

}  // namespace lwstune::internal::inline spec
