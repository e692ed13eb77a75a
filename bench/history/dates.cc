#include "bench/history/dates.h"

#include <cstdlib>
#include <ctime>

namespace lwstune::internal {

std::optional<double> parse_date(const std::string& text) {
  for (const char* form : {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%m/%d/%y %H:%M:%S",
                           "%Y/%m/%d-%H:%M:%S", "%Y-%m-%d"}) {
    std::tm parts{};
    char* rest = strptime(text.c_str(), form, &parts);
    if (rest == nullptr) continue;
    const double fraction = *rest == '.' ? std::strtod(rest, &rest) : 0;
    std::tm zone{};
    if (*rest != '\0') rest = strptime(rest, " %z", &zone);
    if (rest == nullptr || *rest != '\0') continue;
    return static_cast<double>(timegm(&parts) - zone.tm_gmtoff) + fraction;
  }
  return std::nullopt;
}

}  // namespace lwstune::internal
