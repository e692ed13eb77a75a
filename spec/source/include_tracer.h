// The files that a kernel may be compiled from, and their hash. Databases hold the hash, so it must
// never change; and it holds for every device and setting, so no conditional is evaluated.
#pragma once

#include <string>
#include <vector>

namespace lwstune::internal::inline spec {

struct KernelFiles {
  std::string hash;
  std::vector<std::string> paths;  // the sources first
  // Whether a driver that looks in the working folder first might compile another header.
  bool may_be_shadowed = false;
  std::vector<std::string> other_folders{};  // those of the options, and the working folder
};

// Follows each `#include` through the including file's folder, each source's, `include`, the
// folders in the options, and last the working folder. Where a macro names the file, it follows all
// that the macro could name.
KernelFiles trace_kernel_source(const std::vector<std::string>& paths, const std::string& options,
                                const std::vector<std::string>& include);

}  // namespace lwstune::internal::inline spec
