// Follows each program from its source, or from a binary that an earlier run made of it.
#pragma once

#include <map>
#include <memory>

#include "capture/library/process.h"

namespace lwstune::internal::inline capture {

struct Program {
  std::shared_ptr<const std::string> source;  // null for a binary
  // Null stands for every device that is not listed.
  std::map<cl_device_id, std::shared_ptr<const ProgramText>> builds;

  const std::shared_ptr<const ProgramText>& build_for(cl_device_id device) const;
};

// Never null. It does not change, and a kernel keeps it after the program is released.
std::shared_ptr<const Program> program_behind(cl_program handle);

void hook_programs(cl_icd_dispatch& hooks);

}  // namespace lwstune::internal::inline capture
