#include "spec/source/source_text.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace lwstune::internal::inline spec {

constexpr int64_t kMaxSourceBytes = int64_t{16} << 20;

bool is_identifier(std::string_view name) {
  const auto is_part = [](unsigned char c) {
    return c < 128 && (std::isalnum(c) != 0 || c == '_');
  };
  return !name.empty() && (name[0] < '0' || name[0] > '9') && std::ranges::all_of(name, is_part);
}

std::string read_kernel_source(const std::string& path) {
  return checked_text(read_file(path, kMaxSourceBytes), path);
}

std::string without_comments(std::string_view source) {
  std::string joined;
  size_t line_start = 0;
  for (size_t at = 0; at < source.size(); ++at) {
    if (source.substr(at).starts_with("\r\n")) continue;
    const char c = source[at] == '\r' ? '\n' : source[at];
    // Compilers allow spaces after the backslash.
    const size_t last = c == '\n'
                            ? std::string_view(joined).substr(line_start).find_last_not_of(" \t")
                            : std::string::npos;
    if (last != std::string::npos && joined[line_start + last] == '\\') {
      joined.resize(line_start + last);
    } else {
      joined += c;
    }
    if (c == '\n') line_start = joined.size();
  }
  std::string code;
  char quote = 0;
  for (size_t at = 0; at < joined.size(); ++at) {
    const std::string_view rest = std::string_view(joined).substr(at);
    if (quote == 0 && (rest.starts_with("/*") || rest.starts_with("//"))) {
      const size_t end =
          std::min(rest.size(), rest[1] == '*' ? rest.find("*/", 2) : rest.find('\n'));
      at += rest[1] == '*' ? end + 1 : end - 1;
      code += ' ';
      continue;
    }
    code += rest[0];
    if (quote == 0) {
      if (rest[0] == '"' || rest[0] == '\'') quote = rest[0];
    } else if (rest[0] == quote || rest[0] == '\n') {
      quote = 0;
    } else if (rest[0] == '\\' && rest.size() > 1) {
      code += joined[++at];
    }
  }
  return code;
}

std::string without_raw_string_delimiters(const std::string& source) {
  const std::string code(trimmed(without_comments(source)));
  const std::string opening(trimmed(std::string_view(code).substr(0, code.find('\n'))));
  if (!opening.starts_with("R\"") || !opening.ends_with('(')) return source;
  const std::string closing = ")" + opening.substr(2, opening.size() - 3) + "\"";
  std::string text;
  for (const std::string_view line : split(source, "\n")) {
    if (!trimmed(line).starts_with(opening) && !trimmed(line).starts_with(closing)) text += line;
    text += '\n';
  }
  return text;
}

std::vector<std::string_view> words_in(std::string_view text, std::string_view others) {
  const auto is_part = [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' ||
           others.find(c) != std::string_view::npos;
  };
  std::vector<std::string_view> words;
  for (const char* at = text.begin(); (at = std::find_if(at, text.end(), is_part)) != text.end();) {
    const char* end = std::find_if_not(at, text.end(), is_part);
    words.emplace_back(at, end);
    at = end;
  }
  return words;
}

std::optional<std::string_view> directive_in(std::string_view line) {
  line = trimmed(line);
  if (!line.starts_with('#') && !line.starts_with("%:")) return std::nullopt;
  return trimmed(line.substr(line[0] == '#' ? 1 : 2));
}

}  // namespace lwstune::internal::inline spec
