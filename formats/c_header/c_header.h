// A database's own kernels as one C99 header, which answers as Database::select() does.
#pragma once

#include "base/error.h"
#include "base/json.h"

namespace lwstune::internal::inline formats {

constexpr std::string_view kCHeaderMark = "/* Written by `lwstune db export`.";

class FunctionObject;

// The same database gives the same bytes. With `object`, the header calls the functions' builds,
// and adds them to that.
std::string format_c_header(const Json& document, const Warn& warn,
                            FunctionObject* object = nullptr);

}  // namespace lwstune::internal::inline formats
