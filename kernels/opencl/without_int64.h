// The built-in kernels for a device without 64-bit integers, which the embedded profile allows.
// Their few uses are replaced as a launch is planned. An #if in each file would change the ops'
// source hashes, and make the entries of every other device stale.
#pragma once

#include <string>

namespace lwstune::internal {

// Takes the result of program_text(). The kernel's two starts become 32-bit arguments.
std::string without_int64(std::string text);

}  // namespace lwstune::internal
