// OpenCL C as lines and words.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lwstune::internal::inline spec {

// As in C.
bool is_identifier(std::string_view name);

// Without a byte-order mark.
std::string read_kernel_source(const std::string& path);

// Projects such as CLBlast #include their kernels into C++, so each file is a raw string literal,
// whose delimiters have lines of their own. No OpenCL C begins like that.
std::string without_raw_string_delimiters(const std::string& source);

// As the preprocessor sees it: continued lines are joined, and each comment is a space.
std::string without_comments(std::string_view source);

// The runs of letters, digits, underscores and `others`.
std::vector<std::string_view> words_in(std::string_view text, std::string_view others = "");

// Whether the name after `word` is only asked whether it is defined.
inline bool is_test_of_definition(std::string_view word) {
  return word == "ifdef" || word == "ifndef" || word == "defined";
}

// What follows the # of a directive. Empty for any other line.
std::optional<std::string_view> directive_in(std::string_view line);

}  // namespace lwstune::internal::inline spec
