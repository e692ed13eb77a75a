// Arm Compute Library's tuning files. Their sizes were measured on that library's kernels, so the
// rows live under "imported", where no lookup sees them.
#pragma once

#include <string>
#include <vector>

#include "base/json.h"

namespace lwstune::internal {

struct ImportReport {
  size_t added = 0;
  std::vector<std::string> warnings;
};

// A failure begins with `name`, and leaves the document in an unknown state.
ImportReport import_acl_file(Json& document, std::string_view text, const std::string& name);

// The rows in the order of their import, in the oldest dialect that holds them all.
std::string export_acl_file(const Json& document);

// "x;y;z", and ";wbsm" if the row has it.
std::string acl_values(const Json& row);

}  // namespace lwstune::internal
