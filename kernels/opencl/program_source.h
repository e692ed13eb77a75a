#pragma once

#include <compare>
#include <string>

namespace lwstune::internal {

struct ProgramSource {
  std::string text;
  std::string options;

  auto operator<=>(const ProgramSource&) const = default;
};

}  // namespace lwstune::internal
