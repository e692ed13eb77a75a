// Whether a compiler may round a kernel's arithmetic in more than one way. One that builds a kernel
// for each local size, or runs only whole vectors of work items on SIMD units, then does.
#pragma once

#include "spec/source/reach.h"

namespace lwstune::internal::inline capture {

// Empty if it may not. An option or a pragma counts unless it is known to be harmless.
std::string loose_rounding_in(const std::vector<std::string>& options, const LiveCode& code,
                              const std::vector<ReachedCode>& reached);

}  // namespace lwstune::internal::inline capture
