#include "tuner/worker/process.h"

#include <nlohmann/json.hpp>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "kernels/core/error.h"
#include "kernels/core/text.h"
#include "tuner/subprocess.h"

namespace lwstune::internal {
namespace {

bool receive_all(int socket, void* data, size_t size) {
  for (auto* at = static_cast<char*>(data); size > 0;) {
    const ssize_t count = recv(socket, at, size, 0);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    at += std::max<ssize_t>(count, 0);
    size -= std::max<ssize_t>(count, 0);
  }
  return true;
}

[[noreturn]] void fail_to_start(int reason) {
  fail(StatusCode::kDeviceError, "cannot start a worker process: {}", std::strerror(reason));
}

std::string last_line(const Descriptor& file) {
  std::string tail(400, '\0');
  const off_t from = std::max<off_t>(0, lseek(file.get(), 0, SEEK_END) - std::ssize(tail));
  tail.resize(std::max<ssize_t>(0, pread(file.get(), tail.data(), tail.size(), from)));
  return std::string(split(trimmed(tail), "\n").back());
}

}  // namespace

bool send_message(int socket, const Json& message) {
  std::string bytes(sizeof(uint64_t), '\0');
  Json::to_cbor(message, bytes);
  const uint64_t size = bytes.size() - sizeof size;
  std::memcpy(bytes.data(), &size, sizeof size);
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t count = ::send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    rest.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return true;
}

std::optional<Json> receive_message(int socket) {
  uint64_t size = 0;
  if (!receive_all(socket, &size, sizeof size) || size > uint64_t{1} << 30) return std::nullopt;
  std::string bytes(size, '\0');
  if (!receive_all(socket, bytes.data(), size)) return std::nullopt;
  Json message = Json::from_cbor(bytes, true, false);
  if (!message.is_object()) return std::nullopt;
  return message;
}

WorkerProcess::WorkerProcess() : output_(memory_file()) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail_to_start(errno);
  }
  socket_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output_.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output_.get(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), kWorkerSocket);
  // In a group of its own, so that Ctrl-C reaches only the parent and no candidate gets the blame.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::string program = "lwstune";
  std::string command = "worker";
  const std::array<char*, 3> arguments{program.data(), command.data(), nullptr};
  const int error =
      posix_spawn(&pid_, own_program().c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail_to_start(error);
}

WorkerProcess::~WorkerProcess() {
  if (pid_ == 0) return;
  kill(-pid_, SIGKILL);
  reap(5);
}

// A process that is stuck in a driver may never end, so the wait is bounded.
std::optional<int> WorkerProcess::reap(double patience) {
  int status = 0;
  for (const Deadline deadline(patience); waitpid(pid_, &status, WNOHANG) == 0; usleep(1000)) {
    if (deadline.passed()) return std::nullopt;
  }
  pid_ = 0;
  return status;
}

void WorkerProcess::send(const Json& request) { send_message(socket_.get(), request); }

Json WorkerProcess::receive(const Deadline& deadline, const std::function<bool()>& stop) {
  for (pollfd ready{socket_.get(), POLLIN, 0}; ready.revents == 0; poll(&ready, 1, 50)) {
    if (stop && stop()) throw Stopped();
    if (deadline.passed()) throw WorkerDied({Fault::kHang, "the driver stopped answering"});
  }
  std::optional<Json> reply = receive_message(socket_.get());
  if (!reply) throw WorkerDied(post_mortem());
  if (reply->contains("error")) throw Error((*reply)["code"], (*reply)["error"]);
  return *std::move(reply);
}

Trial WorkerProcess::post_mortem() {
  const std::optional<int> status = reap(5);
  if (!status) return {Fault::kCrash, "the worker stopped making sense"};
  const std::string said = last_line(output_);
  const std::string suffix = said.empty() ? "" : " (" + said + ")";
  if (WIFEXITED(*status))
    return {Fault::kExit, fmt::format("code {}{}", WEXITSTATUS(*status), suffix)};
  if (WTERMSIG(*status) == SIGALRM) return {Fault::kHang, "a launch outlasted the timeout"};
  return {Fault::kCrash, strsignal(WTERMSIG(*status)) + suffix};
}

}  // namespace lwstune::internal
