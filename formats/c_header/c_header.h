// A database's own kernels as one C99 header, which answers as Database::select() does.
#pragma once

#include "base/error.h"
#include "base/json.h"

namespace lwstune::internal::inline formats {

constexpr std::string_view kCHeaderMark = "/* Written by `lwstune db export`.";

// The same database gives the same bytes.
std::string format_c_header(const Json& document, const Warn& warn);

}  // namespace lwstune::internal::inline formats
