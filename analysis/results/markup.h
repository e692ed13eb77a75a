// Times as people read them, and text from files as other formats must have it.
#pragma once

#include <string>
#include <string_view>

namespace lwstune::internal::inline analysis {

// "-" for 0.
std::string format_ns(double ns);

// For the text or a quoted attribute of XML or HTML.
std::string markup_text(std::string_view text);

// A code span that fits a table's cell. Unlike escaped text, it cannot become a link or a mention.
std::string markdown_code(std::string_view text);

}  // namespace lwstune::internal::inline analysis
