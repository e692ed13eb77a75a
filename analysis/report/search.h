// What one file tells of one case's search, for search.js.
#pragma once

#include <nlohmann/json.hpp>

#include "formats/landscape/landscape.h"
#include "runtime/database/entry.h"

namespace lwstune::internal::inline analysis {

struct RecordedSearch {
  std::string path;
  RecordedCase about;
  size_t tried = 0;
  std::string times_hash{};  // the same for one search in two formats
  std::string best{};
  double best_ns = 0;  // both are 0 where they are not known
  double default_ns = 0;
  Json shown{};
};

RecordedSearch recorded_search(const Landscape& landscape, const std::string& path);

// Of a database's entry. `unfinished` is the state of a search that can go on, or null.
Json stored_search(const Entry& entry, const Json& stored, const Json& unfinished);

}  // namespace lwstune::internal::inline analysis
