// How the database knows a user's kernel.
#include "base/error.h"
#include "base/text.h"
#include "lwstune/lookup.h"
#include "spec/source/include_tracer.h"

namespace lwstune {

std::string kernel_config_id(const std::string& name, const Params& sizes) {
  std::string id = name;
  for (const auto& [size, value] : sizes) id += fmt::format("_{}={}", size, value);
  return id;
}

Status kernel_source_hash(const std::string& path, const std::string& options,
                          const std::vector<std::string>& include, std::string& hash) {
  return internal::to_status(
      [&] { hash = internal::trace_kernel_source({path}, options, include).hash; });
}

Status kernel_sources_hash(const std::vector<std::string>& paths, const std::string& options,
                           const std::vector<std::string>& include, std::string& hash) {
  return internal::to_status(
      [&] { hash = internal::trace_kernel_source(paths, options, include).hash; });
}

}  // namespace lwstune
