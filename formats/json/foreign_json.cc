#include "formats/json/foreign_json.h"

#include <rapidjson/error/en.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/json.h"

namespace lwstune::internal::inline formats {
namespace {

struct Outline {
  int64_t lines = 1;
  // Of text that is cut short: what came before the unfinished row, with its brackets closed.
  std::string closed;
};

// Does what RapidJSON has no option for. It limits the depth, finds where to close, and respells
// the "nan" and "inf" that Google Benchmark wrote before 1.5.
Outline prepare(std::string& text) {
  constexpr size_t kTableDepth = 2;
  std::string closers;
  std::pair<size_t, std::string> last_whole;
  // The C library's searches take many bytes at a step.
  const auto find = [&](const char* any, size_t from) {
    return from < text.size() ? from + std::strcspn(&text[from], any) : from;
  };
  for (size_t i = 0; (i = find("\"/ni{}[]", i)) < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      while ((i = find("\"\\", i + 1)) < text.size() && text[i] == '\\') ++i;
    } else if (c == '/') {
      const std::string_view end = text[i + 1] == '*' ? "*/" : "\n";
      i = std::min(text.find(end, i + 2), text.size()) + end.size() - 1;
    } else if (c == 'n' && text.compare(i, 3, "nan") == 0) {
      text.replace(i, 3, "NaN");
    } else if (c == 'i' && text.compare(i, 3, "inf") == 0) {
      text[i] = 'I';
    } else if (c == '{' || c == '[' || c == '}' || c == ']') {
      c == '{' || c == '[' ? closers.insert(0, c == '{' ? "}" : "]") : closers.erase(0, 1);
      if (closers.size() > kMaxJsonDepth)
        reject("not whole, valid JSON: nested deeper than the limit of {}", kMaxJsonDepth);
      if (closers.size() <= kTableDepth) last_whole = {i + 1, closers};
    }
  }
  // The check of the encoding reads the whole of a character that begins, even past the end.
  for (size_t i = text.size() - std::min<size_t>(text.size(), 3); i < text.size(); ++i) {
    if ((text[i] & 0xC0) == 0xC0) text[i] = '\0';
  }
  int64_t lines = 1;
  for (size_t i = 0; (i = text.find('\n', i)) != std::string::npos; ++i) ++lines;
  return {lines, closers.empty() ? "" : text.substr(0, last_whole.first) + last_whole.second};
}

}  // namespace

ForeignJson::ForeignJson(std::string text, const char* growing) : text_(std::move(text)) {
  constexpr unsigned kFlags = rapidjson::kParseNanAndInfFlag | rapidjson::kParseCommentsFlag |
                              rapidjson::kParseTrailingCommasFlag |
                              rapidjson::kParseValidateEncodingFlag;
  Outline outline = prepare(text_);
  if (!document_.ParseInsitu<kFlags>(text_.data()).HasParseError()) return;

  // Parsing in place has changed the text up to the error.
  const std::string_view rest =
      std::string_view(text_).substr(std::min(document_.GetErrorOffset(), text_.size()));
  const int64_t line = outline.lines - std::ranges::count(rest, '\n');
  const char* cause = rapidjson::GetParseError_En(document_.GetParseError());
  // Any later row would have to be closed.
  if (!outline.closed.empty() && rest.find('}') == std::string_view::npos) {
    cause = "it is cut short";
    text_ = std::move(outline.closed);
    is_cut_short_ = growing != nullptr &&
                    field(document_.ParseInsitu<kFlags>(text_.data()), growing).IsObject();
  }
  if (!is_cut_short_) reject("line {}: not whole, valid JSON in UTF-8: {}", line, cause);
}

}  // namespace lwstune::internal::inline formats
