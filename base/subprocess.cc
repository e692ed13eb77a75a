#include "base/subprocess.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/error.h"

namespace lwstune::internal::inline base {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!variables.contains(std::string(*entry, std::strcspn(*entry, "="))))
      entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

int64_t resident_pages(pid_t process) {
  int64_t pages = 0;
  int64_t resident = 0;
  std::ifstream(fmt::format("/proc/{}/statm", process)) >> pages >> resident;
  std::ifstream children(fmt::format("/proc/{0}/task/{0}/children", process));
  for (pid_t child = 0; children >> child;) resident += resident_pages(child);
  return resident;
}

}  // namespace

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

std::pair<Descriptor, Descriptor> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail(StatusCode::kDeviceError, "cannot make a socket: {}", std::strerror(errno));
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Subprocess::Subprocess(std::vector<std::string> arguments, const Options& options)
    : own_group_(options.own_group) {
  const std::string& program = options.program.empty() ? arguments[0] : options.program;
  const auto fail_to_run = [&](int reason) {
    fail(StatusCode::kDeviceError, "cannot run {}: {}", arguments[0], std::strerror(reason));
  };
  const std::vector<char*> pointers = pointers_to(arguments);
  std::vector<std::string> environment = environment_with(options.variables);
  const std::vector<char*> variables = pointers_to(environment);
  // Above the child's numbers, so that filling in one of those closes none of the others.
  const auto moved_up = [&](int fd) {
    Descriptor moved(fcntl(fd, F_DUPFD_CLOEXEC, static_cast<int>(options.descriptors.size())));
    if (moved.get() < 0) fail_to_run(errno);
    return moved;
  };
  const Descriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  std::vector<Descriptor> given;
  given.reserve(options.descriptors.size());
  for (const int fd : options.descriptors) given.push_back(moved_up(fd < 0 ? nothing.get() : fd));
  // The child writes errno here if it cannot become the program.
  auto [report, theirs] = socket_pair();
  theirs = moved_up(Descriptor(std::move(theirs)).get());

  // Not posix_spawn, which cannot tie the child's life to this process's.
  const pid_t child = fork();
  if (child < 0) fail_to_run(errno);
  int error = 0;
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (own_group_) setpgid(0, 0);
    int number = 0;
    for (const Descriptor& descriptor : given) dup2(descriptor.get(), number++);
    execvpe(program.c_str(), pointers.data(), variables.data());
    error = errno;
    _exit(write(theirs.get(), &error, sizeof error) < 0 ? 126 : 127);
  }
  pid_ = child;
  theirs = Descriptor();
  if (read(report.get(), &error, sizeof error) <= 0) return;
  wait();
  fail_to_run(error);
}

Subprocess::~Subprocess() {
  // A process that is stuck in a driver may outlive even SIGKILL.
  constexpr double kKillWaitSeconds = 5;
  if (own_group_ && pid_ != 0) {
    kill(-pid_, SIGKILL);
    wait_until(Deadline(kKillWaitSeconds));
  } else if (is_running()) {
    kill(pid_, SIGTERM);
    wait();
  }
}

void Subprocess::signal(int signal) {
  if (pid_ != 0) kill(pid_, signal);
}

void Subprocess::signal_group(int signal) {
  if (own_group_ && pid_ != 0) kill(-pid_, signal);
}

void Subprocess::wait_until_stopped() {
  siginfo_t info{};
  while (pid_ != 0 && waitid(P_PID, pid_, &info, WSTOPPED | WEXITED | WNOWAIT) != 0 &&
         errno == EINTR) {
  }
}

int64_t Subprocess::resident_bytes() const { return resident_pages(pid_) * sysconf(_SC_PAGESIZE); }

bool Subprocess::reap(int options) {
  if (pid_ == 0) return true;
  int status = 0;
  const pid_t ended = waitpid(pid_, &status, options);
  if (ended == 0 || (ended < 0 && errno == EINTR)) return false;
  status_ = WIFSIGNALED(status) ? ExitStatus{0, WTERMSIG(status)} : ExitStatus{WEXITSTATUS(status)};
  pid_ = 0;
  return true;
}

ExitStatus Subprocess::wait() {
  while (!reap(0)) {
  }
  return status_;
}

std::optional<ExitStatus> Subprocess::wait_until(const Deadline& deadline) {
  constexpr int kPollMicroseconds = 1000;
  for (; is_running(); usleep(kPollMicroseconds)) {
    if (deadline.passed()) return std::nullopt;
  }
  return status_;
}

bool Subprocess::is_running() { return !reap(WNOHANG); }

Finished run_to_end(std::vector<std::string> arguments, std::string_view input,
                    std::map<std::string, std::string> variables) {
  const Descriptor in = memory_file(input);
  const Descriptor out = memory_file();
  const Descriptor err = memory_file();
  const ExitStatus status =
      Subprocess(std::move(arguments), {.descriptors = {in.get(), out.get(), err.get()},
                                        .variables = std::move(variables)})
          .wait();
  return {status.as_shell_code(), contents_of(out), contents_of(err)};
}

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::absolute(std::filesystem::temp_directory_path() / "lwstune-XXXXXX")) {
  if (mkdtemp(path_.data()) == nullptr) fail_io(path_, "create");
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace lwstune::internal::inline base
