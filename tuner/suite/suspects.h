// What one size of a kernel has shown of a setting, for the searches of its other sizes. A race
// that shows at once on large data may hide for thousands of launches on small.
#pragma once

#include <map>
#include <string>

#include "tuner/case/tune_case.h"

namespace lwstune::internal::inline tuner {

// Candidates are known by their labels, since a place in a list of values may depend on the size.
class Suspects {
 public:
  bool empty() const { return least_unstable_group_.empty(); }
  void note(const std::string& family, const std::string& label, Fault fault);
  Suspicion of(const std::string& family, const std::string& label) const;

 private:
  // By family and setting: the smallest group whose output varied, or more than any group has.
  std::map<std::pair<std::string, std::string>, int64_t> least_unstable_group_;
};

}  // namespace lwstune::internal::inline tuner
