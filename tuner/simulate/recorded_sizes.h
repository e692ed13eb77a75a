// A recording of many sizes, as a landscape for each, whose rows are the suite's own candidates.
#pragma once

#include <deque>

#include "workloads/case.h"
#include "workloads/replay/replay.h"

namespace lwstune::internal::inline tuner {

class RecordedSizes {
 public:
  // Fails for a case that has no time, and for rows that do not fit a suite with parameters.
  RecordedSizes(const Landscape& landscape, const std::vector<CasePtr>& cases);

  const std::deque<IndexedLandscape>& tuned() const { return tuned_; }
  // The other sizes that the family covers.
  const std::map<SizeValues, IndexedLandscape>& untuned() const { return untuned_; }

 private:
  std::map<Params, Landscape> parts_;
  std::deque<IndexedLandscape> tuned_;
  std::map<SizeValues, IndexedLandscape> untuned_;
};

}  // namespace lwstune::internal::inline tuner
