// A landscape as an experiment. A factor is something that the search chose: the variant, a
// parameter, or an axis of the local size.
#pragma once

#include <set>

#include "workloads/replay/landscape.h"

namespace lwstune::internal::inline tuner {

struct Factor {
  static constexpr int kLacking = -1;

  std::string name;
  std::vector<std::string> values{};  // names, and then numbers in their order
  std::vector<int> of_row{};          // a place in `values`, or kLacking
  // The typical ratio between the times of two candidates that differ in it alone: the root mean
  // square of the logarithms. It is 1 for a factor that does not matter.
  double effect = 1;
};

// Those with two values or more, the largest effect first. A local size that follows from the
// parameters is none.
std::vector<Factor> factors_of(const Landscape& landscape);

// Names a row as the commands name a candidate: "tile items=8 vec=4 lws=256".
class RowLabels {
 public:
  explicit RowLabels(const Landscape& landscape);

  std::string operator()(size_t row) const;

 private:
  const Landscape& landscape_;
  std::map<std::string, std::set<std::string>> variants_by_param_;
};

}  // namespace lwstune::internal::inline tuner
