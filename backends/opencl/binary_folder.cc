#include "backends/opencl/binary_folder.h"

#define XXH_INLINE_ALL
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <random>

#include "base/error.h"

namespace lwstune::internal::inline backends {
namespace {

// Only files with this ending are ever removed.
constexpr std::string_view kBinaryEnding = ".lwstune-binary";

std::string digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string file_name_for(std::string_view key) { return digest_of(key).append(kBinaryEnding); }

std::string heading_for(std::string_view key, std::string_view binary) {
  return fmt::format("lwstune binary 1 {} {}\n", digest_of(key), digest_of(binary));
}

bool is_own(const Descriptor& file, mode_t type) {
  struct stat info {};
  return fstat(file.get(), &info) == 0 && (info.st_mode & S_IFMT) == type &&
         info.st_uid == geteuid() && (info.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace

BinaryFolder::BinaryFolder(const std::string& path, int64_t most_bytes) : most_bytes_(most_bytes) {
  std::error_code ignored;
  const std::filesystem::path with_slash = std::filesystem::path(path) / "";
  std::filesystem::create_directories(with_slash.parent_path().parent_path(), ignored);
  mkdir(path.c_str(), S_IRWXU);
  Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (is_own(folder, S_IFDIR)) folder_ = std::move(folder);
}

std::optional<std::string> BinaryFolder::load(std::string_view key) const {
  const std::string name = file_name_for(key);
  const Descriptor file(
      openat(folder_.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  std::string bytes;
  if (!is_own(file, S_IFREG) || !to_status([&] { bytes = read_all(file, name, most_bytes_); }).ok())
    return std::nullopt;
  std::string binary = bytes.substr(bytes.find('\n') + 1);
  if (!bytes.starts_with(heading_for(key, binary))) return std::nullopt;
  // Its time says when it was last of use.
  futimens(file.get(), nullptr);
  return binary;
}

void BinaryFolder::store(std::string_view key, std::string_view binary) const {
  const std::string bytes = heading_for(key, binary).append(binary);
  if (binary.empty() || std::ssize(bytes) > most_bytes_) return;
  // What a killed writer leaves is evicted like any other.
  const std::string name = file_name_for(key);
  const std::string temporary = fmt::format("new-{:08x}-{}", std::random_device()(), name);
  const int folder = folder_.get();
  const Descriptor file(
      openat(folder, temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (file.get() < 0) return;
  if (!write_all(file.get(), bytes) ||
      renameat(folder, temporary.c_str(), folder, name.c_str()) != 0)
    unlinkat(folder, temporary.c_str(), 0);
  evict();
}

void BinaryFolder::evict() const {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(
      fdopendir(openat(folder_.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)), closedir);
  if (!listing) return;
  std::vector<std::tuple<time_t, int64_t, int64_t, std::string>> files;
  while (const dirent* file = readdir(listing.get())) {
    struct stat info {};
    if (std::string_view(file->d_name).ends_with(kBinaryEnding) &&
        fstatat(folder_.get(), file->d_name, &info, AT_SYMLINK_NOFOLLOW) == 0)
      files.emplace_back(info.st_mtim.tv_sec, info.st_mtim.tv_nsec, info.st_size, file->d_name);
  }
  std::ranges::sort(files, std::greater());
  int64_t total = 0;
  for (const auto& [seconds, nanoseconds, bytes, name] : files) {
    total += bytes;
    if (total > most_bytes_) unlinkat(folder_.get(), name.c_str(), 0);
  }
}

}  // namespace lwstune::internal::inline backends
