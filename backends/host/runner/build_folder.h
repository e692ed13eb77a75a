// Where a run's processes share what they have compiled, so that a new worker builds nothing again.
#pragma once

#include <string>

#include "backends/program_source.h"

namespace lwstune::internal::inline backends {

// Made at the first call, and removed when this process ends, or else by the next run.
const std::string& own_build_folder();

// Where a program's shared library is, once it has been built.
std::string library_path(const std::string& folder, const ProgramSource& program);

// Others see all of it or nothing. It is not synced, since that would disturb the timings.
void put_build_file(const std::string& path, std::string_view bytes);

}  // namespace lwstune::internal::inline backends
