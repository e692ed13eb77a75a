// The files that a kernel may be compiled from, and their hash. Databases hold the hash, so it must
// never change; and it holds for every device and setting, so no conditional is evaluated.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lwstune::internal::inline spec {

struct Include {
  std::string_view name;  // empty where a macro gives it
  bool takes_first_match = true;
};

// Empty for any other line.
std::optional<Include> include_in(std::string_view line);

struct KernelFiles {
  std::string hash;
  std::vector<std::string> paths;  // the sources first
  // Whether a driver that looks in the working folder first might compile another header.
  bool may_be_shadowed = false;
  std::vector<std::string> other_folders{};  // those of the options, and the working folder
};

// Follows each `#include` through the including file's folder, each source's, `include`, the
// folders in the options, and last the working folder. Where a macro names the file, it follows all
// that the macro could name: with `is_for_host`, C and C++ sources too.
KernelFiles trace_kernel_source(const std::vector<std::string>& paths, const std::string& options,
                                const std::vector<std::string>& include, bool is_for_host = false);

// The same for a source that is in no file. The paths are only its headers', and without any the
// hash is that of a file with this text.
KernelFiles trace_program_text(const std::string& text, const std::string& options,
                               const std::vector<std::string>& include = {});

// Which of the traced files an #include names. Any other is the driver's own, or else the build
// fails. `name` has its quotes.
std::optional<size_t> header_among(const std::vector<std::string>& files, size_t includer,
                                   std::string_view name);

}  // namespace lwstune::internal::inline spec
