// Reads a JSON object that is mostly one long table, a row at a time. Other tuners' files reach
// hundreds of megabytes, hold Python's NaN, and may end in the middle.
#pragma once

#include <nlohmann/json.hpp>

#include <functional>
#include <string>
#include <vector>

#include "base/json.h"

namespace lwstune::internal {

struct JsonOutline {
  Json head = Json::object();  // the document, with its tables left empty
  size_t rows = 0;
  bool is_cut_short = false;  // after a table began
};

// `tables` names the top-level members whose elements, or whose members' values, are rows. `visit`
// gets each whole row; without it they are only counted. Fails for text that is not JSON, unless it
// is only cut short.
JsonOutline read_json_rows(const std::string& text, const std::vector<std::string>& tables,
                           const std::function<void(const Json&)>& visit = {});

// Whether text that begins so is meant as a JSON object.
bool begins_json_object(std::string_view text);

}  // namespace lwstune::internal
