#include "capture/binary_cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <vector>

namespace lwstune::internal::inline capture {
namespace {

bool make_own_folder(const std::filesystem::path& path) {
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  mkdir(path.c_str(), S_IRWXU);
  struct stat about {};
  return lstat(path.c_str(), &about) == 0 && S_ISDIR(about.st_mode) && about.st_uid == geteuid() &&
         (about.st_mode & (S_IWGRP | S_IWOTH)) == 0 && access(path.c_str(), W_OK) == 0;
}

// Empty where there is none.
std::string cache_folder() {
  std::vector<std::string> folders;
  for (const auto& [name, below] :
       {std::pair{"XDG_CACHE_HOME", "/lwstune"}, std::pair{"HOME", "/.cache/lwstune"}}) {
    if (const char* top = std::getenv(name); top != nullptr && top[0] == '/')
      folders.push_back(std::string(top) + below);
  }
  std::error_code error;
  if (const auto temporary = std::filesystem::temp_directory_path(error); !error)
    folders.push_back(absolute(temporary) / ("lwstune-cache-" + std::to_string(geteuid())));
  for (const std::string& folder : folders) {
    if (make_own_folder(folder) && make_own_folder(folder + "/sources") &&
        make_own_folder(folder + "/macros") && make_own_folder(folder + "/opencv"))
      return folder;
  }
  return "";
}

}  // namespace

BinaryCache open_binary_cache() {
  constexpr const char* kOpenCvCache = "OPENCV_OPENCL_CACHE_DIR";
  const std::string folder = cache_folder();
  const char* chosen = std::getenv(kOpenCvCache);
  const bool may_cache =
      !folder.empty() && (chosen == nullptr || chosen != std::string("disabled"));
  // PyOpenCL's cache also adds a random name to each source.
  return {
      folder.empty() ? "" : folder + "/sources",
      folder.empty() ? "" : folder + "/macros",
      {{kOpenCvCache, may_cache ? folder + "/opencv" : "disabled"}, {"PYOPENCL_NO_CACHE", "1"}}};
}

}  // namespace lwstune::internal::inline capture
