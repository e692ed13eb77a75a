// The columns of row numbers that pandas, R and spreadsheets add to a table. Taken for parameters,
// they would mislead the search.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/csv.h"

namespace lwstune::internal::inline formats {

// Those of `columns` that are parameters. Fails for one that has no name, but is needed to tell the
// rows apart.
std::vector<size_t> without_index_columns(const std::vector<size_t>& columns,
                                          const std::vector<std::string>& names,
                                          const std::vector<CsvRow>& rows);

}  // namespace lwstune::internal::inline formats
