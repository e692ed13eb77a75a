// The files that a job names: kernels, what they include, their data, and the database.
#pragma once

#include "boards/job.h"

namespace lwstune::internal::inline boards {

Json stage_files(const Job& job);

// Writes them under `folder`, each kernel's file at the path that it had, and points the job at
// them. Changes the working folder, to which a suite's paths may be relative. Returns the folder
// that stands for "/".
std::string unpack_staged_files(const Json& files, const std::string& folder, Job& job);

}  // namespace lwstune::internal::inline boards
