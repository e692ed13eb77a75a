#pragma once

#include <functional>

#include "workloads/landscape/landscape.h"

namespace lwstune::internal {

// Reads a CSV landscape, T4 results or a cache file of Kernel Tuner's, any of which may be packed
// by gzip. The contents tell them apart. A failure begins with `path`.
Landscape load_landscape(const std::string& path,
                         const std::function<void(const std::string&)>& warn);

}  // namespace lwstune::internal
