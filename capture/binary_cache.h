// Programs keep the binaries that they have built, and a binary does not show its source. So the
// library stores the source of each binary that a program takes, in the user's cache folder.
#pragma once

#include <map>
#include <string>

namespace lwstune::internal::inline capture {

struct BinaryCache {
  // Empty where none can be written.
  std::string sources_folder;
  std::string macros_folder;
  // These keep well-known libraries from the binaries that they built without lwstune.
  std::map<std::string, std::string> variables;
};

BinaryCache open_binary_cache();

}  // namespace lwstune::internal::inline capture
