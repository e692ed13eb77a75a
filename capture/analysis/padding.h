// The padding of a value, which holds whatever the host's memory held before.
#pragma once

#include "capture/analysis/live_code.h"

namespace lwstune::internal::inline capture {

// `bytes` are a value of the type of the kernel's argument. Gives them with zeros for padding.
// Fails if the type's layout cannot be worked out, or has another size.
std::string without_padding(std::string bytes, const LiveCode& code, const std::string& kernel,
                            size_t arg);

}  // namespace lwstune::internal::inline capture
