// Parsing headers is most of a function's build. So the beginning that several settings' units have
// in common is compiled once, for all the processes of a run.
#pragma once

#include <functional>

#include "backends/host/runner/preprocessed_unit.h"

namespace lwstune::internal::inline backends {

struct PrecompiledHeader {
  std::string path{};  // for -include; empty if there is none
  size_t bytes = 0;    // of the unit that it stands for
};

// Returns whether it has compiled the header at the first path into the second.
using CompileHeader = std::function<bool(const std::string&, const std::string&)>;

// `options` are all that the code depends on. It never waits for another process, which may be
// paused.
PrecompiledHeader header_for(const PreprocessedUnit& unit, const std::string& options,
                             const std::string& build_folder, const CompileHeader& compile);

}  // namespace lwstune::internal::inline backends
