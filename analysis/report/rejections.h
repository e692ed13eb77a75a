#pragma once

#include <string>
#include <vector>

#include "base/json.h"

namespace lwstune::internal::inline analysis {

struct Rejection {
  std::string candidate;  // "tile items=8 lws=256"
  std::string reason;     // "wrong output: byte 12 differs"; it may be empty
};

// By the kind of reason, and then by message, the commonest first. Messages that differ only in
// their numbers and paths are one. Each kind also has the values that all its candidates share,
// and that `winner` lacks.
Json group_rejections(const std::vector<Rejection>& rejections, const std::string& winner);

}  // namespace lwstune::internal::inline analysis
