#include "analysis/report/page.h"

namespace lwstune::internal::inline analysis {
namespace {

constexpr std::string_view kPage =
#include "analysis/report/page/page.html.inc"
    ;
constexpr std::string_view kStyle =
#include "analysis/report/page/page.css.inc"
    ;
// They share one scope, and each may use those before it.
// clang-format off
constexpr std::string_view kScript = "'use strict';\n"
#include "analysis/report/page/dom.js.inc"
#include "analysis/report/page/format.js.inc"
#include "analysis/report/page/lists.js.inc"
#include "analysis/report/page/chart.js.inc"
#include "analysis/report/page/tables.js.inc"
#include "analysis/report/page/heat_map.js.inc"
#include "analysis/report/page/search.js.inc"
#include "analysis/report/page/case_card.js.inc"
#include "analysis/report/page/families.js.inc"
#include "analysis/report/page/history.js.inc"
#include "analysis/report/page/main.js.inc"
    ;
// clang-format on

}  // namespace

std::string fill_page(const Json& data) {
  std::string page(kPage);
  const auto fill = [&](std::string_view mark, std::string_view text) {
    page.replace(page.find(mark), mark.size(), text);
  };
  fill("/* style */", kStyle);
  fill("/* script */", kScript);
  // With no '<' in it, nothing in the data can end their element.
  std::string escaped;
  for (const char c : compact_json(data))
    escaped += c == '<' ? std::string("\\u003c") : std::string(1, c);
  fill("/* data */", escaped);
  return page;
}

}  // namespace lwstune::internal::inline analysis
