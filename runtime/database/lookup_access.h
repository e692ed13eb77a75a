#pragma once

#include "base/json.h"
#include "lwstune/lookup.h"

namespace lwstune::internal {

struct LookupAccess {
  // For a caller that has read the file already, since a pipe can be read only once.
  static Database from_document(const Json& document);
};

}  // namespace lwstune::internal
