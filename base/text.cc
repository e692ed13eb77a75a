#include "base/text.h"

#define XXH_INLINE_ALL
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <xxhash.h>

#include <charconv>

#include "base/error.h"

namespace lwstune::internal::inline base {
namespace {

template <class Number>
Number parse(std::string_view text, const char* kind) {
  text = trimmed(text);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::result_out_of_range) reject("'{}' overflows 64 bits", text);
  if (error != std::errc() || end != text.data() + text.size()) {
    reject("'{}' is not {}", text, kind);
  }
  return value;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return "";
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  while (true) {
    const size_t end = text.find_first_of(separators);
    parts.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string join(std::span<const int64_t> numbers, std::string_view separator) {
  return fmt::to_string(fmt::join(numbers, separator));
}

std::string counted(uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

int64_t parse_integer(std::string_view text) {
  text = trimmed(text);
  // Scripts and spreadsheets write 4 as 4.0.
  if (text.ends_with(".0")) text.remove_suffix(2);
  return parse<int64_t>(text, "a whole number");
}

double parse_number(std::string_view text) { return parse<double>(text, "a number"); }

std::vector<int64_t> parse_integers(std::string_view text) {
  std::vector<int64_t> numbers;
  for (const std::string_view part : split(text, "xX,")) numbers.push_back(parse_integer(part));
  return numbers;
}

std::string printable(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    // U+0080 to U+009F, of which one begins an escape sequence.
    if (code >= 0x80 && code < 0xa0 && safe.ends_with('\xc2')) {
      safe.pop_back();
      safe += fmt::format("\\x{:02x}", code);
    } else if ((code < 0x20 && c != '\n' && c != '\t') || code == 0x7f) {
      safe += fmt::format("\\x{:02x}", code);
    } else {
      safe += c;
    }
  }
  return safe;
}

std::string hash_text(std::string_view text) {
  return fmt::format("{:016x}", XXH64(text.data(), text.size(), 0));
}

}  // namespace lwstune::internal::inline base
