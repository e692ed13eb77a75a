#include "cli/piped_database.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/database/store.h"

namespace lwstune::cli {

std::string PipedDatabases::rereadable(const std::string& path) {
  using namespace internal;
  if (!is_special_file(path)) return path;
  const std::string text = compact_json(load_document(path));
  const int copy = copies_.emplace_back(memfd_create("database", MFD_CLOEXEC)).get();
  if (copy < 0 || !write_all(copy, text)) fail_io(path, "keep a copy");
  return fmt::format("/proc/{}/fd/{}", getpid(), copy);
}

}  // namespace lwstune::cli
