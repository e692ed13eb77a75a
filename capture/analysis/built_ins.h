#pragma once

#include "capture/analysis/work_item.h"

namespace lwstune::internal::inline capture {

// A call of one of the language's own functions. One that is not known reads and writes through
// each pointer that it is given.
AbstractValue call_built_in(const std::string& name, const std::vector<AbstractValue>& args,
                            WorkItem& item);

}  // namespace lwstune::internal::inline capture
