// The columns in which a recording tells of its search, beside the candidates and their times.
// Their names begin with "search:", as no parameter's can.
#pragma once

#include "formats/landscape/landscape.h"

namespace lwstune::internal::inline formats {

bool is_search_column(std::string_view name);

// Those that the landscape has values for.
std::vector<std::string> search_columns_of(const Landscape& landscape);
// What holds for the whole case stands in the first row alone.
std::string search_cell(const Landscape& landscape, std::string_view column, size_t row);
// Call it for each row in turn. A column that it does not know is ignored.
void read_search_cell(std::string_view column, std::string_view cell, Landscape& landscape);

// Writes %XX for each character that would end a cell, or make a spreadsheet take it for a formula.
std::string escape_cell(std::string_view text);
std::string unescape_cell(std::string_view cell);

}  // namespace lwstune::internal::inline formats
