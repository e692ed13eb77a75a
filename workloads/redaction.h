// Databases, results and reports are shared, but why a candidate failed is told in the user's own
// data and source.
#pragma once

#include <string>
#include <string_view>

namespace lwstune::internal::inline workloads {

// A failure's reason without a compiler's log, the values of elements, or folders.
std::string redacted(std::string_view reason);

}  // namespace lwstune::internal::inline workloads
