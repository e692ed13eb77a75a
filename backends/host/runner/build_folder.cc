#include "backends/host/runner/build_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace lwstune::internal::inline backends {
namespace {

// Its run holds a lock on it.
constexpr const char* kInUse = "/builds.lock";

void remove_abandoned_folders(const std::filesystem::path& parent) {
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(parent, error)) {
    struct stat status {};
    if (!entry.path().filename().string().starts_with("lwstune-") ||
        lstat(entry.path().c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
        status.st_uid != geteuid())
      continue;
    const Descriptor lock(open((entry.path().string() + kInUse).c_str(), O_RDONLY | O_CLOEXEC));
    if (lock.get() >= 0 && flock(lock.get(), LOCK_EX | LOCK_NB) == 0)
      std::filesystem::remove_all(entry.path(), error);
  }
}

struct LockedFolder {
  LockedFolder() {
    const std::string name = folder.path() + kInUse;
    lock = open_lock(name + ".new");
    if (flock(lock.get(), LOCK_EX) != 0 || rename((name + ".new").c_str(), name.c_str()) != 0)
      fail_io(name, "lock");
    remove_abandoned_folders(std::filesystem::path(folder.path()).parent_path());
  }

  Descriptor lock;
  TemporaryFolder folder;
};

}  // namespace

const std::string& own_build_folder() {
  static const LockedFolder own;
  return own.folder.path();
}

std::string library_path(const std::string& folder, const ProgramSource& program) {
  return fmt::format("{}/{}{}.so", folder, hash_text(program.text), hash_text(program.options));
}

void put_build_file(const std::string& path, std::string_view bytes) {
  const std::string own = fmt::format("{}.{}", path, getpid());
  const Descriptor file(open(own.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRWXU));
  if (file.get() < 0 || !write_all(file.get(), bytes) || rename(own.c_str(), path.c_str()) != 0)
    fail_io(path, "write");
}

}  // namespace lwstune::internal::inline backends
