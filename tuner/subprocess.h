// Other programs. Arguments go to them as they are, through no shell.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "tuner/io/files.h"

namespace lwstune::internal {

// What to run to get this program again.
const std::string& own_program();

// A file that has no name, and holds `bytes`.
Descriptor memory_file(std::string_view bytes = "");
std::string contents_of(const Descriptor& memory_file);

class Subprocess {
 public:
  // The streams are descriptors; -1 is /dev/null. It is sent SIGTERM if this process dies. Fails
  // with kDeviceError if the program cannot be started.
  Subprocess(std::vector<std::string> arguments, int in, int out, int err);
  ~Subprocess();
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;

  // The exit code, or 128 and the signal's number.
  int wait();
  bool is_running();

 private:
  bool reap(int options);

  pid_t pid_ = 0;
  int code_ = 0;
};

struct Finished {
  int code;
  std::string out;
  std::string err;
};

Finished run_to_end(std::vector<std::string> arguments, std::string_view input = "");

// A new folder that only this user can enter, removed with what it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace lwstune::internal
