// An entry's field `trials`: all that its search tried, so that a later call from Python can
// return it without a search.
#pragma once

#include "base/json.h"
#include "workloads/case.h"
#include "workloads/replay/recording.h"

namespace lwstune::internal::inline tuner {

// What a search was given, beyond what the entry's hashes cover.
struct SearchInputs {
  double budget_seconds = 0;  // 0 for none
  std::string files_hash{};   // empty where it was not taken
};

void put_trials(Json& entry, const Recording& recording, const SearchInputs& inputs);

// Both are empty for an entry that has no trials of its own.
Recording trials_in(const Json& entry, const Case& tuned);
SearchInputs search_inputs_in(const Json& entry);

// Of the contents of the case's sources and data, wherever they lie.
std::string hash_files(const Case& one);

}  // namespace lwstune::internal::inline tuner
