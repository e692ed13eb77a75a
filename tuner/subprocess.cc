#include "tuner/subprocess.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "kernels/core/error.h"

namespace lwstune::internal {

const std::string& own_program() {
  static const std::string program = [] {
    // A bundle's launcher may start this program through another loader, which /proc/self/exe
    // would then name. The variable is taken away, so that another lwstune does not inherit it.
    const char* launcher = std::getenv("LWSTUNE_LAUNCHER");
    std::string path = launcher != nullptr ? launcher : "/proc/self/exe";
    unsetenv("LWSTUNE_LAUNCHER");
    return path;
  }();
  return program;
}

Descriptor memory_file(std::string_view bytes) {
  Descriptor file(memfd_create("lwstune", MFD_CLOEXEC));
  if (file.get() < 0 || !write_all(file.get(), bytes) || lseek(file.get(), 0, SEEK_SET) != 0) {
    fail(StatusCode::kDeviceError, "cannot keep a file in memory: {}", std::strerror(errno));
  }
  return file;
}

std::string contents_of(const Descriptor& memory_file) {
  lseek(memory_file.get(), 0, SEEK_SET);
  return read_all(memory_file, "a program's output", INT64_MAX);
}

Subprocess::Subprocess(std::vector<std::string> arguments, int in, int out, int err) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  const Descriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  // The child writes errno here if it cannot become the program.
  std::array<int, 2> ends{-1, -1};
  int error = pipe2(ends.data(), O_CLOEXEC) == 0 ? 0 : errno;
  const Descriptor report(ends[0]);
  Descriptor theirs(ends[1]);
  // Not posix_spawn, which cannot tie the child's life to this process's.
  if (error == 0) pid_ = fork();
  if (pid_ < 0) error = errno;
  if (error == 0 && pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    int target = 0;
    for (const int stream : {in, out, err}) dup2(stream < 0 ? nothing.get() : stream, target++);
    execvp(pointers[0], pointers.data());
    error = errno;
    _exit(write(theirs.get(), &error, sizeof error) < 0 ? 126 : 127);
  }
  theirs = Descriptor();
  if (error == 0 && read(report.get(), &error, sizeof error) <= 0) return;
  if (pid_ > 0) wait();
  fail(StatusCode::kDeviceError, "cannot run {}: {}", arguments[0], std::strerror(error));
}

Subprocess::~Subprocess() {
  if (is_running()) kill(pid_, SIGTERM);
  wait();
}

bool Subprocess::reap(int options) {
  if (pid_ == 0) return true;
  int status = 0;
  const pid_t ended = waitpid(pid_, &status, options);
  if (ended == 0 || (ended < 0 && errno == EINTR)) return false;
  code_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  pid_ = 0;
  return true;
}

int Subprocess::wait() {
  while (!reap(0)) {
  }
  return code_;
}

bool Subprocess::is_running() { return !reap(WNOHANG); }

Finished run_to_end(std::vector<std::string> arguments, std::string_view input) {
  const Descriptor in = memory_file(input);
  const Descriptor out = memory_file();
  const Descriptor err = memory_file();
  const int code = Subprocess(std::move(arguments), in.get(), out.get(), err.get()).wait();
  return {code, contents_of(out), contents_of(err)};
}

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::absolute(std::filesystem::temp_directory_path() / "lwstune-XXXXXX")) {
  if (mkdtemp(path_.data()) == nullptr) fail_io(path_, "create");
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace lwstune::internal
