// What the functions of lwstune/c.h share.
#pragma once

#include <vector>

#include "base/error.h"
#include "lwstune/c.h"
#include "lwstune/lookup.h"

struct lwstune_db {
  lwstune::Database database;
};

namespace lwstune::internal::inline runtime {

// What lwstune_error() gives.
inline thread_local std::string last_c_error;

// Returns whether `action` succeeded.
template <class Action>
bool run_for_c(Action action) {
  const Status status = to_status(action);
  last_c_error = status.message();
  return status.ok();
}

inline lwstune_match c_match(Match match) {
  // In the order of Match.
  constexpr std::array kMatches{LWSTUNE_EXACT, LWSTUNE_STALE, LWSTUNE_BORROWED, LWSTUNE_MISS,
                                LWSTUNE_SELECTED};
  return kMatches.at(static_cast<size_t>(match));
}

// Of a list that ends with NULL, or is NULL.
template <class Text = std::string>
std::vector<Text> strings_in(const char* const* list) {
  std::vector<Text> strings;
  for (; list != nullptr && *list != nullptr; ++list) strings.emplace_back(*list);
  return strings;
}

}  // namespace lwstune::internal::inline runtime
