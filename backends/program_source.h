#pragma once

#include <compare>
#include <string>
#include <tuple>

namespace lwstune::internal::inline backends {

struct ProgramSource {
  std::string text;
  std::string options;
  // To compile in, since drivers look for headers in the working folder first. That moves the whole
  // process, so only a worker may set it.
  std::string folder{};
  // A function's: what another machine needs to make the same program from its own suite.
  std::string request{};

  auto operator<=>(const ProgramSource& other) const {
    return std::tie(text, options, folder) <=> std::tie(other.text, other.options, other.folder);
  }
  // The options first, since the programs of a kernel have the same long text.
  bool operator==(const ProgramSource& other) const {
    return options == other.options && text == other.text && folder == other.folder;
  }
};

}  // namespace lwstune::internal::inline backends
