// Failures here are kIoError, and name the file.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lwstune::internal::inline base {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }

 private:
  int fd_;
};

// Changes the process's working folder for as long as it lives, if a folder is given.
class WorkingFolder {
 public:
  explicit WorkingFolder(const std::string& folder);
  ~WorkingFolder();
  WorkingFolder(const WorkingFolder&) = delete;
  WorkingFolder& operator=(const WorkingFolder&) = delete;

 private:
  std::string before_;
};

// Adds the reason that errno holds.
[[noreturn]] void fail_io(const std::string& path, const char* action);

// A private file to flock(). It is made if it is not there.
Descriptor open_lock(const std::string& path);

// -1 where there is no such file.
int64_t file_size(const std::string& path);

// Refuses a file that is longer than `limit`.
std::string read_file(const std::string& path, int64_t limit);
std::string read_all(const Descriptor& file, const std::string& path, int64_t limit);
// The same, with `fill` in place of read(). `size` is the length to expect.
std::string read_blocks(const std::string& path, int64_t size, int64_t limit,
                        const std::function<int64_t(char*, size_t)>& fill);
// The last that this thread began to read with those, to name when memory runs out.
const std::string& last_file_read();

// Refuses UTF-16 and binary data. A failure begins with `name`.
void check_is_text(std::string_view bytes, const std::string& name);
// Checked, and without a byte-order mark.
std::string checked_text(std::string bytes, const std::string& name);

// Writes everything, or returns false with errno set.
bool write_all(int fd, std::string_view bytes);

// Where a path leads after any symbolic links. The file need not exist.
std::string real_path(const std::string& path);

// A pipe, a socket or a device.
bool is_special_file(const std::string& path);

// The number of the open descriptor that a name such as /dev/stdout stands for, or -1.
int descriptor_named(const std::string& path);

// Gives `file` the owner, group and mode of `model`, as far as this user may, if `model` exists.
void copy_owner_and_mode(const std::string& model, const Descriptor& file, unsigned more_mode = 0);

// Removes the temporary files that killed writers of these files have left.
void clear_old_temporaries(const std::vector<std::string>& paths);

// Fails now if replace_file() could not succeed. Leaves nothing behind, and clears old temporary
// files.
void check_writable(const std::string& path);

// Readers see the old contents or the new, whatever happens to the process or the disk. Devices,
// pipes and open descriptors are simply written to. The file keeps its owner and mode.
void replace_file(const std::string& path, std::string_view bytes);

}  // namespace lwstune::internal::inline base
