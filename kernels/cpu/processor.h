#pragma once

#include <string>
#include <vector>

namespace lwstune::internal {

// The instruction sets that were compiled for and that this processor has, best first.
std::vector<std::string> simd_targets();

// For tests: ops configured from now on use `name`, or the best again if it is empty.
void force_simd_target(const std::string& name);

}  // namespace lwstune::internal
