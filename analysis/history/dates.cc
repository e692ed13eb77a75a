#include "analysis/history/dates.h"

#include <cstdlib>
#include <ctime>
#include <initializer_list>

namespace lwstune::internal::inline analysis {
namespace {

std::optional<double> read_as(const std::string& text, std::initializer_list<const char*> forms) {
  for (const char* form : forms) {
    std::tm parts{};
    char* rest = strptime(text.c_str(), form, &parts);
    // A year of two digits passes for %Y.
    if (rest == nullptr || parts.tm_year < 0) continue;
    const double fraction = *rest == '.' ? std::strtod(rest, &rest) : 0;
    std::tm zone{};
    if (*rest != '\0') rest = strptime(rest, " %z", &zone);
    if (rest == nullptr || *rest != '\0') continue;
    return static_cast<double>(timegm(&parts) - zone.tm_gmtoff) + fraction;
  }
  return std::nullopt;
}

}  // namespace

DateReadings read_date(const std::string& text) {
  const std::optional<double> plain =
      read_as(text, {"%Y-%m-%dT%T", "%Y-%m-%d %T", "%Y/%m/%d-%T", "%Y/%m/%d %T", "%Y-%m-%d",
                     "%d.%m.%Y %T", "%d.%m.%y %T"});
  if (plain) return {plain, plain};
  return {read_as(text, {"%m/%d/%Y %T", "%m/%d/%y %T", "%m/%d/%Y %r", "%m/%d/%y %r"}),
          read_as(text, {"%d/%m/%Y %T", "%d/%m/%y %T", "%d/%m/%Y %r", "%d/%m/%y %r"})};
}

std::optional<double> parse_date(const std::string& text) {
  const DateReadings date = read_date(text);
  return date.month_first ? date.month_first : date.day_first;
}

}  // namespace lwstune::internal::inline analysis
