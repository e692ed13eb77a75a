#include "base/version.h"

// Defines LWSTUNE_VERSION and LWSTUNE_COMMIT. Only this file is compiled again after a commit.
#include "base/stamp.inc"

namespace lwstune::internal::inline base {

std::string built_commit() { return LWSTUNE_COMMIT; }

std::string version_text() { return LWSTUNE_VERSION " (commit " LWSTUNE_COMMIT ")"; }

}  // namespace lwstune::internal::inline base
