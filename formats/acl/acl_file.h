// Arm Compute Library's tuning files. Their sizes were measured on that library's kernels, so the
// rows live under "imported", where no lookup sees them.
#pragma once

#include <string>
#include <vector>

#include "base/json.h"

namespace lwstune::internal::inline formats {

struct ImportReport {
  size_t rows = 0;
  size_t changed = 0;  // of those, the ones that the database had with other values
  std::vector<std::string> warnings;
};

// The file's rows replace the document's, as the library rewrites its file when it tunes again. Of
// two in the file with one key, the first counts. A failure begins with `name`.
ImportReport import_acl_file(Json& document, std::string_view text, const std::string& name);

// Whether the text is rows and nothing else.
bool is_acl_file(std::string_view text);

// Fails if the file has a row that an export of the document would not have.
void check_rows_are_kept(const Json& document, std::string_view text, const std::string& name);

// The rows in the order of their import, in the oldest dialect that holds them all.
std::string export_acl_file(const Json& document);

// "x;y;z", and ";wbsm" if the row has it.
std::string acl_values(const Json& row);

}  // namespace lwstune::internal::inline formats
