#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lwstune::internal::inline base {

std::string_view trimmed(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);
std::string lowercase(std::string_view text);
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
// Takes the first part off `text`, with its separator. For text with too many parts to list.
std::string_view take_until(std::string_view& text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);
std::string join(std::span<const int64_t> numbers, std::string_view separator);
// "1 launch", "2 launches".
std::string counted(uint64_t count, std::string_view one, std::string_view many);

// Both allow spaces around the number, and reject anything else.
int64_t parse_integer(std::string_view text);
double parse_number(std::string_view text);
// "3x3", "3 X 3" or "1, 1, 0, 0".
std::vector<int64_t> parse_integers(std::string_view text);

// With control characters other than tab and newline spelled out, so that text from a file cannot
// drive a terminal.
std::string printable(std::string_view text);

// 16 hexadecimal digits.
std::string hash_text(std::string_view text);

}  // namespace lwstune::internal::inline base
