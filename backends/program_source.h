#pragma once

#include <compare>
#include <string>

namespace lwstune::internal::inline backends {

struct ProgramSource {
  std::string text;
  std::string options;
  // To compile in, since drivers look for headers in the working folder first. That moves the whole
  // process, so only a worker may set it.
  std::string folder{};

  auto operator<=>(const ProgramSource&) const = default;
};

}  // namespace lwstune::internal::inline backends
