#include "base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal::inline base {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTemporaryEnding = ".tmp";
// No write takes this long, so the writer's thread id has since gone to another.
constexpr time_t kAbandonedSeconds = 600;
constexpr int kMostLinks = 40;

thread_local std::string last_read;

std::string temporary_for(const std::string& target) {
  return fmt::format("{}.{}{}", target, gettid(), kTemporaryEnding);
}

// Locked, to show writers in other containers and on other hosts that it is in use.
Descriptor create_temporary(const std::string& name, const std::string& shown_as, mode_t mode) {
  unlink(name.c_str());
  Descriptor file(open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (file.get() < 0) fail_io(shown_as, "write");
  flock(file.get(), LOCK_EX);
  return file;
}

// The thread id in a name that temporary_for() gives one of `targets`, or 0.
pid_t writer_of(std::string_view name, const std::set<std::string, std::less<>>& targets) {
  if (!name.ends_with(kTemporaryEnding)) return 0;
  name.remove_suffix(kTemporaryEnding.size());
  const size_t dot = name.rfind('.');
  if (dot == std::string_view::npos || !targets.contains(name.substr(0, dot))) return 0;
  pid_t writer = 0;
  const auto [end, error] = std::from_chars(name.begin() + dot + 1, name.end(), writer);
  return error == std::errc() && end == name.end() && writer > 0 ? writer : 0;
}

bool is_abandoned(const std::string& temporary, pid_t writer) {
  struct stat info {};
  if (lstat(temporary.c_str(), &info) != 0 || !S_ISREG(info.st_mode)) return false;
  const bool writer_lives = kill(writer, 0) == 0 || errno != ESRCH;
  if (writer_lives && std::time(nullptr) - info.st_mtime < kAbandonedSeconds) return false;
  const Descriptor file(open(temporary.c_str(), O_RDONLY | O_CLOEXEC));
  return flock(file.get(), LOCK_SH | LOCK_NB) == 0;
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

WorkingFolder::WorkingFolder(const std::string& folder) {
  if (folder.empty()) return;
  before_ = std::filesystem::current_path();
  std::filesystem::current_path(folder);
}

WorkingFolder::~WorkingFolder() {
  std::error_code ignored;
  if (!before_.empty()) std::filesystem::current_path(before_, ignored);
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

std::string read_blocks(const std::string& path, int64_t size, int64_t limit,
                        const std::function<int64_t(char*, size_t)>& fill) {
  last_read = path;
  std::string bytes;
  if (size > 0 && size <= limit) bytes.reserve(size);
  std::array<char, 65536> block;
  while (std::max<int64_t>(size, std::ssize(bytes)) <= limit) {
    const int64_t count = fill(block.data(), block.size());
    if (count == 0) return bytes;
    if (count < 0 && errno != EINTR) fail_io(path, "read");
    if (count > 0) bytes.append(block.data(), count);
  }
  reject("{}: the file is larger than the limit of {} bytes", path, limit);
}

std::string read_all(const Descriptor& file, const std::string& path, int64_t limit) {
  struct stat info {};
  if (file.get() < 0 || fstat(file.get(), &info) != 0) fail_io(path, "read");
  return read_blocks(path, info.st_size, limit,
                     [&](char* block, size_t size) { return read(file.get(), block, size); });
}

std::string read_file(const std::string& path, int64_t limit) {
  return read_all(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)), path, limit);
}

const std::string& last_file_read() { return last_read; }

void check_is_text(std::string_view bytes, const std::string& name) {
  if (bytes.find('\0') != std::string_view::npos)
    reject("{}: not text in UTF-8: it holds NUL bytes, as UTF-16 does", name);
}

std::string checked_text(std::string bytes, const std::string& name) {
  bytes.erase(0, bytes.size() - without_byte_order_mark(bytes).size());
  // A power cut can leave zeros at the end. JSON shows by itself whether it is whole.
  if (bytes.starts_with('{')) bytes.erase(bytes.find_last_not_of('\0') + 1);
  check_is_text(bytes, name);
  return bytes;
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
  fs::path target = path;
  std::error_code error;
  for (int links = 0; links < kMostLinks && fs::is_symlink(target, error); ++links) {
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  return target;
}

bool is_special_file(const std::string& path) {
  struct stat info {};
  return stat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode);
}

int descriptor_named(const std::string& path) {
  fs::path link = path;
  std::error_code error;
  for (int links = 0; links < kMostLinks && fs::is_symlink(link, error); ++links) {
    if (fs::equivalent(link.parent_path(), "/proc/self/fd", error))
      return std::stoi(link.filename());
    link = link.parent_path() / fs::read_symlink(link, error);
  }
  return -1;
}

void copy_owner_and_mode(const std::string& model, const Descriptor& file, unsigned more_mode) {
  struct stat info {};
  if (stat(model.c_str(), &info) != 0) return;
  // Only root may give a file away, but any member of a group may give it that group.
  if (fchown(file.get(), info.st_uid, info.st_gid) != 0)
    std::ignore = fchown(file.get(), static_cast<uid_t>(-1), info.st_gid);
  fchmod(file.get(), info.st_mode | more_mode);
}

void clear_old_temporaries(const std::vector<std::string>& paths) {
  std::map<fs::path, std::set<std::string, std::less<>>> folders;
  for (const std::string& path : paths) {
    const fs::path target = real_path(path);
    folders[target.parent_path() / "."].insert(target.filename());
  }
  for (const auto& [folder, names] : folders) {
    std::error_code error;
    for (fs::directory_iterator file(folder, error); file != end(file); file.increment(error)) {
      const pid_t writer = writer_of(file->path().filename().native(), names);
      if (writer != 0 && is_abandoned(file->path(), writer)) unlink(file->path().c_str());
    }
  }
}

void check_writable(const std::string& path) {
  if (path.empty()) fail(StatusCode::kIoError, "the name of the file to write is empty");
  std::error_code error;
  if (fs::is_directory(path, error)) fail(StatusCode::kIoError, "{}: it is a directory", path);
  if (const int fd = descriptor_named(path); fd >= 0) {
    if ((fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY) return;
    fail(StatusCode::kIoError, "{}: it is open only for reading", path);
  }
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) fail_io(path, "write");
  if (is_special_file(path)) return;
  clear_old_temporaries({path});
  const std::string probe = temporary_for(real_path(path));
  create_temporary(probe, path, 0600);
  unlink(probe.c_str());
}

void replace_file(const std::string& path, std::string_view bytes) {
  // The shell may have opened a file that holds other output already.
  if (const int fd = descriptor_named(path); fd >= 0) {
    if (!write_all(fd, bytes)) fail_io(path, "write");
    return;
  }
  if (is_special_file(path)) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (file.get() < 0 || !write_all(file.get(), bytes)) fail_io(path, "write");
    return;
  }
  const std::string target = real_path(path);
  const std::string temporary = temporary_for(target);
  const Descriptor file = create_temporary(temporary, path, file_size(target) < 0 ? 0666 : 0600);
  copy_owner_and_mode(target, file);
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

}  // namespace lwstune::internal::inline base
