// Whether another local size could change a launch's output. It errs towards saying that it could.
//
// Running a kernel cannot show that it is independent of its local size, since the dependence may
// lie on a path that the data does not take. So this reads the source.
#pragma once

#include <optional>
#include <set>

#include "capture/analysis/live_code.h"

namespace lwstune::internal::inline capture {

struct KernelVerdict {
  std::string reason;  // why it keeps its local size; empty if that is free
  // A bit for each argument by value that decides where it stores. The size is free only for the
  // values that it was checked with.
  uint64_t address_args = 0;
  bool depends_on_order = false;  // of atomic operations, so two runs may differ
  // The arguments that it may load from. Empty where that is not known.
  std::optional<std::set<size_t>> loaded_args{};
  std::vector<LiveCode> readings{};  // none where the source could not be read
};

KernelVerdict verdict_on(const ProgramText& program, const Site& site, const SiteFacts& facts);

}  // namespace lwstune::internal::inline capture
