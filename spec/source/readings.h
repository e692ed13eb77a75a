// A program as its compiler may see it, once it has been preprocessed.
#pragma once

#include "spec/source/preprocessor.h"

namespace lwstune::internal::inline spec {

struct LiveCode {
  Tokens tokens;
  std::vector<Tokens> pragmas{};
};

// What becomes of open conditions that are too many for each to be tried both ways.
enum class Excess {
  kFail,
  kReadEveryArm,  // a macro that then has several meanings is kUnknownToken
};

// Whether `test` holds in each way in which the open conditions may fall. It stops at the first in
// which it does not. Fails, with the reason, if some of the code may be missing.
bool all_readings(const SourceSet& sources, Excess excess,
                  const std::function<bool(LiveCode)>& test);

}  // namespace lwstune::internal::inline spec
