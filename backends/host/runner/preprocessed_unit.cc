#include "backends/host/runner/preprocessed_unit.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text.h"

namespace lwstune::internal::inline backends {
namespace {

// What is open at the end of each line. Units are megabytes long, so it makes no tokens.
class OpenConstructs {
 public:
  bool is_none() const {
    return depth_ == 0 && pushes_ == 0 && is_after_declaration_ && !has_lasting_pragma_;
  }
  bool is_in_raw_string() const { return !raw_end_.empty(); }

  void read_pragma(std::string_view line) {
    const auto has = [&](std::string_view word) { return line.find(word) != std::string::npos; };
    if (has("push")) {
      ++pushes_;
    } else if (has("pop") && !has("popcnt")) {
      --pushes_;
    } else if (has("omp ")) {
      is_after_declaration_ = false;
    } else if (pushes_ == 0 && depth_ == 0 && !has("diagnostic") && !has("message")) {
      has_lasting_pragma_ = true;
    }
  }

  void read_code(std::string_view line) {
    bool is_in_number = false;
    for (size_t at = is_in_raw_string() ? after_raw_string(line, 0) : 0; at < line.size(); ++at) {
      const char c = line[at];
      const char before = at > 0 ? line[at - 1] : ' ';
      // An apostrophe in a number separates digits.
      is_in_number =
          is_in_number ? is_word(c) || c == '\'' : std::isdigit(c) != 0 && !is_word(before);
      if (c == ' ' || is_in_number) continue;
      is_after_declaration_ = c == ';' || c == '}';
      depth_ += c == '{' || c == '(' ? 1 : c == '}' || c == ')' ? -1 : 0;
      if (c == '"' && before == 'R') {
        raw_end_ = ")" + std::string(line.substr(at + 1, line.find('(', at) - at - 1)) + '"';
        at = after_raw_string(line, at) - 1;
      } else if (c == '"' || c == '\'') {
        for (++at; at < line.size() && line[at] != c;) at += line[at] == '\\' ? 2 : 1;
      }
    }
  }

 private:
  static bool is_word(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
  }

  size_t after_raw_string(std::string_view line, size_t from) {
    const size_t end = line.find(raw_end_, from);
    return end == std::string::npos ? line.size() : end + std::exchange(raw_end_, "").size();
  }

  int depth_ = 0;
  int pushes_ = 0;
  bool is_after_declaration_ = true;
  bool has_lasting_pragma_ = false;  // a precompiled header would not pass it on
  std::string raw_end_;
};

}  // namespace

PreprocessedUnit::PreprocessedUnit(std::string_view output, std::string_view file) {
  text.reserve(output.size());
  OpenConstructs open;
  while (!output.empty()) {
    const std::string_view line = take_until(output, '\n');
    const std::string_view start = open.is_in_raw_string() ? "" : trimmed(line);
    if (!start.starts_with("# ")) {
      start.starts_with('#') ? open.read_pragma(start) : open.read_code(line);
      text.append(line) += '\n';
      continue;
    }
    // After the file come flags: 1 enters it, 2 returns to it, and 3 is for a system header.
    const std::string_view place = line.substr(0, line.rfind('"') + 1);
    const std::string_view flags = line.substr(place.size());
    if (flags.starts_with(" 2") && open.is_none()) cuts.push_back(text.size());
    if (place.find(file) == std::string_view::npos)
      text.append(place).append(flags.substr(std::min(flags.find(" 3"), flags.size()))) += '\n';
  }
}

}  // namespace lwstune::internal::inline backends
