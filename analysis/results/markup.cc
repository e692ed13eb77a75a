#include "analysis/results/markup.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace lwstune::internal::inline analysis {

std::string format_ns(double ns) {
  if (ns <= 0) return "-";
  if (ns < 100) return fmt::format("{:.3g} ns", ns);
  // Each unit ends where its rounding would reach the next.
  if (ns < 999.5) return fmt::format("{:.0f} ns", ns);
  if (ns < 999950) return fmt::format("{:.{}f} us", ns / 1e3, ns < 9995 ? 2 : 1);
  return ns < 9999.995e6 ? fmt::format("{:.2f} ms", ns / 1e6) : fmt::format("{:.4g} s", ns / 1e9);
}

std::string markup_text(std::string_view text) {
  const std::string shown = printable(text);
  std::string escaped;
  for (size_t i = 0; i < shown.size(); ++i) {
    // XML has no way to write U+FFFE and U+FFFF.
    if (shown.compare(i, 3, "\xEF\xBF\xBE") == 0 || shown.compare(i, 3, "\xEF\xBF\xBF") == 0) {
      escaped += "&#xFFFD;";
      i += 2;
    } else if (std::string_view("<>&\"'\n\t").find(shown[i]) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(shown[i]));
    } else {
      escaped += shown[i];
    }
  }
  return escaped;
}

std::string markdown_code(std::string_view text) {
  if (trimmed(text).empty()) return "";
  std::string inner;
  size_t run = 0;
  size_t longest = 0;
  for (const char c : printable(text)) {
    run = c == '`' ? run + 1 : 0;
    longest = std::max(longest, run);
    // Renderers disagree on a backslash before an escaped bar, so a space parts them.
    if (c == '|') inner += inner.ends_with('\\') ? " \\" : "\\";
    inner += c == '\n' ? ' ' : c;
  }
  const std::string fence(longest + 1, '`');
  const char* space = longest > 0 || inner.ends_with('\\') ? " " : "";
  return fence + space + inner + space + fence;
}

}  // namespace lwstune::internal::inline analysis
