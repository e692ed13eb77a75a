// Sysfs does not say what kind of thing a sensor or a clock belongs to, so its name has to.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace lwstune::internal::inline boards {

inline bool contains_any(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts,
                             [&](std::string_view part) { return name.find(part) != name.npos; });
}

}  // namespace lwstune::internal::inline boards
