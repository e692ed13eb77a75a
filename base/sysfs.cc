#include "base/sysfs.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

namespace lwstune::internal::inline base {

std::string sysfs_text(const std::string& path) {
  std::string line;
  std::ifstream file(path);
  std::getline(file, line);
  return line;
}

std::optional<int64_t> sysfs_number(const std::string& path) {
  int64_t value = 0;
  std::ifstream file(path);
  return file >> value ? std::optional(value) : std::nullopt;
}

std::vector<std::string> sysfs_numbered(const std::string& folder, std::string_view prefix) {
  std::vector<std::string> paths;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix) && name.size() > prefix.size() &&
        name.find_first_not_of("0123456789", prefix.size()) == std::string::npos) {
      paths.push_back(entry.path());
    }
  }
  return paths;
}

std::string core_folder(const std::string& sysfs, int core) {
  return fmt::format("{}/devices/system/cpu/cpu{}", sysfs, core);
}

}  // namespace lwstune::internal::inline base
