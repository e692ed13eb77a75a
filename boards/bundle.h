// lwstune with all the libraries that it needs, as a tar.gz that holds one folder.
#pragma once

#include <functional>
#include <string>

namespace lwstune::internal::inline boards {

struct Bundle {
  std::string hash;
  std::function<std::string()> archive;
};

// `machine` is as `uname -m` gives it, and `given` a bundle, a folder of them, or empty. For a
// board like this machine, the running program is packed unless one is given, so it is never out of
// date.
Bundle bundle_for(const std::string& machine, const std::string& given);

}  // namespace lwstune::internal::inline boards
