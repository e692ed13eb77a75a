// The sources of a user's kernel, compiled as one.
#pragma once

#include "base/json.h"
#include "spec/kernel/parse_context.h"

namespace lwstune::internal::inline spec {

struct KernelProgram {
  std::vector<std::string> names;  // as the suite has them
  std::vector<std::string> paths;
  std::vector<std::string> include;  // folders
  std::string options;               // the suite's

  // These need the files.
  std::string text;  // with a #line that names each of the user's files
  std::string own_options;
  std::string hash;
  std::vector<std::string> files;      // the sources, and what they include
  std::vector<std::string> libraries;  // that a function's options name, or find by -L
  std::string build_folder;            // empty where the working folder can do no harm
};

// From the fields `source`, `options` and `include`.
KernelProgram parse_kernel_program(const Json& item, const ReadOptions& options);
std::string options_in(const Json& item);

}  // namespace lwstune::internal::inline spec
