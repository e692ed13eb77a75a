// Other programs. Arguments go to them as they are, through no shell.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/stopwatch.h"

namespace lwstune::internal::inline base {

// What to run to get this program again.
const std::string& own_program();

// A file that has no name, and holds `bytes`.
Descriptor memory_file(std::string_view bytes = "");
std::string contents_of(const Descriptor& memory_file);

// Two connected sockets.
std::pair<Descriptor, Descriptor> socket_pair();

struct ExitStatus {
  int code = 0;
  int signal = 0;  // that ended it, or 0

  int as_shell_code() const { return signal != 0 ? 128 + signal : code; }
};

// The only way in which lwstune starts a process. The child is sent SIGTERM if this thread dies.
class Subprocess {
 public:
  struct Options {
    // What the child has as its descriptors 0, 1, 2 and so on; -1 is /dev/null.
    std::vector<int> descriptors{-1, -1, -1};
    // The file to run, if it is not the first argument.
    std::string program{};
    // It gets a process group of its own, which Ctrl-C does not reach. The destructor then kills
    // the group, where otherwise it asks the child to end, and waits.
    bool own_group = false;
    // Set in its environment, which is otherwise this process's.
    std::map<std::string, std::string> variables{};
  };

  // Fails with kDeviceError if the program cannot be started.
  Subprocess(std::vector<std::string> arguments, const Options& options);
  ~Subprocess();
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;

  ExitStatus wait();
  // Empty if it is still running by then.
  std::optional<ExitStatus> wait_until(const Deadline& deadline);
  bool is_running();
  void signal(int signal);

  // These act on the whole of its own group, and return at once.
  void signal_group(int signal);
  // After SIGSTOP: returns when it has stopped, or ended.
  void wait_until_stopped();
  // With that of its descendants. 0 where the system does not say.
  int64_t resident_bytes() const;

 private:
  bool reap(int options);

  pid_t pid_ = 0;
  bool own_group_;
  ExitStatus status_;
};

struct Finished {
  int code;  // as a shell gives it
  std::string out;
  std::string err;
};

Finished run_to_end(std::vector<std::string> arguments, std::string_view input = "",
                    std::map<std::string, std::string> variables = {});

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

}  // namespace lwstune::internal::inline base
