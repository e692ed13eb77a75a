// What one size of a kernel has shown of a setting, for the searches of its other sizes. A race
// that shows at once on large data may hide for thousands of launches on small.
#pragma once

#include <map>
#include <string>

#include "tuner/case/tune_case.h"

namespace lwstune::internal::inline tuner {

class Suspects {
 public:
  void note(const std::string& family, const LaunchConfig& config, Fault fault);
  Suspicion of(const std::string& family, const LaunchConfig& config) const;

 private:
  // By family and setting: the smallest group whose output varied, or more than any group has.
  std::map<std::pair<std::string, LaunchConfig>, uint64_t> least_unstable_group_;
};

}  // namespace lwstune::internal::inline tuner
