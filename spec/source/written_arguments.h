#pragma once

#include <set>

#include "spec/source/outline.h"

namespace lwstune::internal::inline spec {

// The names of a kernel's buffers and images that it may write. It errs towards naming one.
std::set<std::string> written_arguments(const LiveCode& code, const Outline::Function& kernel);

}  // namespace lwstune::internal::inline spec
