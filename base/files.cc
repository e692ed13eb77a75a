#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>

#include "base/error.h"

namespace lwstune::internal {
namespace {

namespace fs = std::filesystem;

bool is_special(const std::string& path) {
  struct stat info {};
  return stat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode);
}

std::string temporary_for(const std::string& target) {
  return fmt::format("{}.{}.tmp", target, gettid());
}

Descriptor create(const std::string& file, const std::string& shown_as) {
  Descriptor created(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (created.get() < 0) fail_io(shown_as, "write");
  return created;
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

void fail_io(const std::string& path, const char* action) {
  fail(StatusCode::kIoError, "{}: cannot {}: {}", path, action, std::strerror(errno));
}

Descriptor open_lock(const std::string& path) {
  Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (file.get() < 0) fail_io(path, "write");
  return file;
}

int64_t file_size(const std::string& path) {
  struct stat info {};
  return stat(path.c_str(), &info) == 0 ? info.st_size : -1;
}

std::string read_all(const Descriptor& file, const std::string& path, int64_t limit) {
  struct stat info {};
  if (file.get() < 0 || fstat(file.get(), &info) != 0) fail_io(path, "read");
  std::string bytes;
  if (info.st_size <= limit) bytes.reserve(info.st_size);
  std::array<char, 65536> block;
  while (std::max(info.st_size, std::ssize(bytes)) <= limit) {
    const ssize_t count = read(file.get(), block.data(), block.size());
    if (count == 0) return bytes;
    if (count < 0 && errno != EINTR) fail_io(path, "read");
    if (count > 0) bytes.append(block.data(), count);
  }
  reject("{}: the file is larger than the limit of {} bytes", path, limit);
}

std::string read_file(const std::string& path, int64_t limit) {
  return read_all(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)), path, limit);
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

std::string real_path(const std::string& path) {
  constexpr int kMostLinks = 40;
  fs::path target = path;
  std::error_code error;
  for (int links = 0; links < kMostLinks && fs::is_symlink(target, error); ++links) {
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  return target;
}

void check_writable(const std::string& path) {
  if (path.empty()) fail(StatusCode::kIoError, "the name of the file to write is empty");
  std::error_code error;
  if (fs::is_directory(path, error)) fail(StatusCode::kIoError, "{}: it is a directory", path);
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) fail_io(path, "write");
  if (is_special(path)) return;
  const std::string probe = temporary_for(real_path(path));
  create(probe, path);
  unlink(probe.c_str());
}

void replace_file(const std::string& path, std::string_view bytes) {
  if (is_special(path)) {
    if (!write_all(create(path, path).get(), bytes)) fail_io(path, "write");
    return;
  }
  const std::string target = real_path(path);
  const std::string temporary = temporary_for(target);
  const Descriptor file = create(temporary, path);
  if (struct stat old{}; stat(target.c_str(), &old) == 0) fchmod(file.get(), old.st_mode);
  if (!write_all(file.get(), bytes) || fsync(file.get()) != 0 ||
      rename(temporary.c_str(), target.c_str()) != 0) {
    const int reason = errno;
    unlink(temporary.c_str());
    errno = reason;
    fail_io(path, "write");
  }
  // The new name must be on the disk before the caller drops any other copy of the contents.
  const Descriptor folder(
      open((fs::path(target).parent_path() / ".").c_str(), O_RDONLY | O_CLOEXEC));
  fsync(folder.get());
}

}  // namespace lwstune::internal
