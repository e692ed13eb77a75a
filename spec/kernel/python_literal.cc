#include "spec/kernel/python_literal.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

#include "base/text.h"

namespace lwstune::internal::inline spec {
namespace {

// Each method returns false for text that is not well-formed.
class LiteralReader {
 public:
  explicit LiteralReader(std::string_view text) : rest_(text) {}

  bool read_whole(PythonLiteral& value) {
    if (!read(value, 0)) return false;
    skip_blanks();
    return rest_.empty();
  }

 private:
  using enum PythonLiteral::Kind;
  static constexpr int kDeepest = 100;

  void skip_blanks() {
    while (!rest_.empty()) {
      if (rest_[0] == '#' || rest_.starts_with("\\\n") || rest_.starts_with("\\\r\n")) {
        take_until(rest_, '\n');
      } else if (std::isspace(static_cast<unsigned char>(rest_[0])) != 0) {
        rest_.remove_prefix(1);
      } else {
        return;
      }
    }
  }

  bool takes(char mark) {
    skip_blanks();
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view next_word() {
    skip_blanks();
    const auto end = std::ranges::find_if_not(
        rest_, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
    return rest_.substr(0, end - rest_.begin());
  }

  bool is_at_string() {
    const std::string prefix = lowercase(next_word());
    const std::string_view after = rest_.substr(prefix.size());
    return (prefix.empty() || prefix == "u" || prefix == "r") &&
           (after.starts_with('\'') || after.starts_with('"'));
  }

  bool read(PythonLiteral& value, int depth) {
    if (depth > kDeepest) return false;
    if (takes('{')) return read_items(value, kDict, '}', depth);
    if (takes('[')) return read_items(value, kList, ']', depth);
    if (takes('(')) return read_items(value, kTuple, ')', depth);
    if (!is_at_string()) return read_word(value);
    value.kind = kString;
    while (is_at_string()) {
      if (!read_string(value.text)) return false;
    }
    return true;
  }

  bool read_items(PythonLiteral& value, PythonLiteral::Kind kind, char end, int depth) {
    std::vector<PythonLiteral> items;
    bool has_comma = true;
    while (!takes(end)) {
      if (!has_comma || !read(items.emplace_back(), depth + 1)) return false;
      if (kind == kDict && !(takes(':') && read(items.emplace_back(), depth + 1))) return false;
      has_comma = takes(',');
    }
    if (kind == kTuple && items.size() == 1 && !has_comma) {
      value = std::move(items[0]);
    } else {
      value = {.kind = kind, .items = std::move(items)};
    }
    return true;
  }

  bool read_word(PythonLiteral& value) {
    const bool is_negative = !takes('+') && takes('-');
    const std::string_view word = next_word();
    rest_.remove_prefix(word.size());
    if (word == "None") return true;
    if (word == "True" || word == "False") {
      value = {kBool, word == "True" ? 1 : 0};
      return true;
    }
    std::string digits = lowercase(word);
    std::erase(digits, '_');
    // Python 2 wrote "3L".
    if (digits.ends_with('l')) digits.pop_back();
    const int base = digits.starts_with("0x")   ? 16
                     : digits.starts_with("0o") ? 8
                     : digits.starts_with("0b") ? 2
                                                : 10;
    const char* end = digits.data() + digits.size();
    const auto parsed =
        std::from_chars(digits.data() + (base == 10 ? 0 : 2), end, value.number, base);
    value.kind = kInteger;
    if (is_negative) value.number = -value.number;
    return parsed.ec == std::errc() && parsed.ptr == end;
  }

  bool read_string(std::string& text) {
    const bool is_raw = lowercase(next_word()) == "r";
    rest_.remove_prefix(next_word().size());
    const std::string quote(rest_.starts_with(std::string(3, rest_[0])) ? 3 : 1, rest_[0]);
    rest_.remove_prefix(quote.size());
    while (!rest_.starts_with(quote)) {
      if (rest_.size() < 2) return false;
      const bool is_escape = rest_[0] == '\\';
      if (is_escape && !is_raw) {
        read_escape(text);
      } else {
        text += rest_.substr(0, is_escape ? 2 : 1);
        rest_.remove_prefix(is_escape ? 2 : 1);
      }
    }
    rest_.remove_prefix(quote.size());
    return true;
  }

  void read_escape(std::string& text) {
    const char mark = rest_[1];
    const bool is_octal = mark >= '0' && mark <= '7';
    rest_.remove_prefix(is_octal ? 1 : 2);
    const size_t length = is_octal ? 3 : mark == 'x' ? 2 : mark == 'u' ? 4 : mark == 'U' ? 8 : 0;
    if (length == 0) {
      // No key or type has a control character, so "\t" and its like need only be passed over.
      if (mark != '\n') text += std::isalpha(static_cast<unsigned char>(mark)) != 0 ? '?' : mark;
      return;
    }
    uint32_t code = 0;
    const std::string_view digits = rest_.substr(0, length);
    const auto parsed =
        std::from_chars(digits.data(), digits.data() + digits.size(), code, is_octal ? 8 : 16);
    rest_.remove_prefix(parsed.ptr - digits.data());
    text += code < 0x80 ? static_cast<char>(code) : '?';
  }

  std::string_view rest_;
};

}  // namespace

std::optional<PythonLiteral> parse_python_literal(std::string_view text) {
  PythonLiteral value;
  if (!LiteralReader(text).read_whole(value)) return std::nullopt;
  return value;
}

}  // namespace lwstune::internal::inline spec
