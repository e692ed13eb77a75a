// What lookups give for each of a database's own kernels, gathered by name and by device.
#pragma once

#include "base/error.h"
#include "runtime/database/lookup_access.h"
#include "runtime/database/selector.h"

namespace lwstune::internal::inline formats {

// It points into the Database.
struct ShippedFamily {
  struct Tuned {
    std::string variant;
    const Recipe* recipe;
  };
  struct OnDevice {
    std::map<SizeValues, Tuned> tuned{};
    const LoadedSelector* selector = nullptr;
  };

  std::vector<std::string> sizes;
  std::map<std::string, OnDevice> devices{};  // by their names
};

// Of devices with one name, that which was tuned last counts. `database` was made from `document`.
std::map<std::string, ShippedFamily> shipped_families(const Json& document,
                                                      const Database& database, const Warn& warn);

}  // namespace lwstune::internal::inline formats
