#include "capture/library/plain_files.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "capture/journal/records.h"

namespace lwstune::internal::inline capture {

std::optional<std::string> read_small_file(const std::string& path) {
  constexpr off_t kMostBytes = 64 << 20;
  struct stat about {};
  if (stat(path.c_str(), &about) != 0 || !S_ISREG(about.st_mode) || about.st_size > kMostBytes)
    return std::nullopt;
  std::string bytes(about.st_size, '\0');
  FILE* file = std::fopen(path.c_str(), "rbe");
  if (file == nullptr) return std::nullopt;
  const bool is_whole = std::fread(bytes.data(), 1, bytes.size(), file) == bytes.size();
  std::fclose(file);
  return is_whole ? std::optional(std::move(bytes)) : std::nullopt;
}

int write_private_file(const std::string& path, std::string_view bytes) {
  // A write past this limit would end the program with SIGXFSZ.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes.size() > limit.rlim_cur)
    return EFBIG;
  std::string temporary = path + ".XXXXXX";
  const int file = mkostemp(temporary.data(), O_CLOEXEC);
  if (file < 0) return errno;
  int error = 0;
  while (error == 0 && !bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written > 0) {
      bytes.remove_prefix(written);
    } else if (written == 0 || errno != EINTR) {
      error = written == 0 ? ENOSPC : errno;
    }
  }
  if (close(file) != 0 && error == 0) error = errno;
  if (error == 0 && rename(temporary.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) unlink(temporary.c_str());
  return error;
}

void write_checked_file(const std::string& path, const std::string& bytes) {
  write_private_file(path, hexadecimal(digest(bytes)) + bytes);
}

std::optional<std::string> read_checked_file(const std::string& path) {
  constexpr size_t kDigits = 16;
  const std::string stored = read_small_file(path).value_or("");
  if (stored.size() < kDigits) return std::nullopt;
  std::string bytes = stored.substr(kDigits);
  if (!stored.starts_with(hexadecimal(digest(bytes)))) return std::nullopt;
  return bytes;
}

}  // namespace lwstune::internal::inline capture
