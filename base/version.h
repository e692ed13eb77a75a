#pragma once

#include <string>

namespace lwstune::internal::inline base {

#ifdef NDEBUG
constexpr const char* kBuildMode = "release";
#else
constexpr const char* kBuildMode = "debug";
#endif

// That this program was built from, with "-dirty" after edits, or "unknown".
std::string built_commit();
// "0.2.0 (commit 1a2b3c4d5e6f)".
std::string version_text();

}  // namespace lwstune::internal::inline base
