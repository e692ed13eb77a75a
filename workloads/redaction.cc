#include "workloads/redaction.h"

#include <algorithm>

#include "base/text.h"

namespace lwstune::internal::inline workloads {
namespace {

// Replaces from each `start` up to the next of `ends`, where `middle` lies between them.
void replace_spans(std::string& text, std::string_view start, std::string_view middle,
                   std::string_view ends, std::string_view replacement) {
  for (size_t at = text.find(start); at != std::string::npos; at = text.find(start, at + 1)) {
    const size_t length = std::min(text.find_first_of(ends, at + start.size()), text.size()) - at;
    if (std::string_view(text).substr(at, length).find(middle) != std::string_view::npos)
      text.replace(at, length, replacement);
  }
}

std::string without_folders(std::string text) {
  for (size_t at = text.find('/'); at != std::string::npos; at = text.find('/', at + 1)) {
    if (at > 0 && std::string_view(" '\"(=").find(text[at - 1]) == std::string_view::npos) continue;
    // A folder's name may have spaces, so a path goes on to what ends a clause.
    const size_t last = text.rfind('/', text.find_first_of(":;,'\")", at));
    if (at + 1 < text.size() && text[at + 1] != ' ') text.erase(at, last + 1 - at);
  }
  return text;
}

}  // namespace

std::string redacted(std::string_view reason) {
  // A log begins on a line of its own.
  std::string text(trimmed(take_until(reason, '\n')));
  if (text.ends_with(':')) text.pop_back();
  replace_spans(text, "; it has: ", "", "", "");
  replace_spans(text, " is ", ", not ", ";)", " is wrong");
  replace_spans(text, ", by up to ", "", ";)", "");
  return without_folders(std::move(text));
}

}  // namespace lwstune::internal::inline workloads
