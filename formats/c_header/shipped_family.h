// What lookups give for each of a database's own kernels, gathered by name and by device.
#pragma once

#include "backends/host/runner/toolchain.h"
#include "base/error.h"
#include "runtime/database/lookup_access.h"
#include "runtime/database/selector.h"

namespace lwstune::internal::inline formats {

// It points into the Database.
struct ShippedFamily {
  struct Tuned {
    LaunchConfig config;
    const Recipe* recipe;
    Params sizes;
    const Json* family;
  };
  struct OnDevice {
    std::map<SizeValues, Tuned> tuned{};
    const LoadedSelector* selector = nullptr;
    std::vector<Tuned> choices{};  // the selector's, with their outlines, at sizes that it covers
    int64_t compute_units = 0;
    Processor processor{};  // that its functions were built for
    std::string version{};  // see version_for()
  };

  std::vector<std::string> sizes;
  bool is_function = false;
  std::map<std::string, OnDevice> devices{};  // by their names
};

// Of devices with one name, that which was tuned last counts. `database` was made from `document`.
std::map<std::string, ShippedFamily> shipped_families(const Json& document,
                                                      const Database& database, const Warn& warn);

}  // namespace lwstune::internal::inline formats
