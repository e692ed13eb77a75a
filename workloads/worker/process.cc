#include "workloads/worker/process.h"

#include <nlohmann/json.hpp>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstring>

#include "backends/host/runner/fenced_memory.h"
#include "base/diagnostic_json.h"
#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal::inline workloads {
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

int poll_milliseconds(const Deadline& deadline) {
  constexpr double kMostMilliseconds = 50;
  return static_cast<int>(std::clamp(std::ceil(1e3 * deadline.left()), 0.0, kMostMilliseconds));
}

WorkerProcess::WorkerProcess() : output_(memory_file()) {
  auto [ours, theirs] = socket_pair();
  socket_ = std::move(ours);
  static_assert(kWorkerSocket == 3);
  // In a group of its own, so that Ctrl-C reaches only the parent and no candidate gets the blame.
  process_.emplace(
      std::vector<std::string>{"lwstune", "worker"},
      Subprocess::Options{{-1, output_.get(), output_.get(), theirs.get()}, own_program(), true});
}

void WorkerProcess::send(const Json& request) { send_message(socket_.get(), request); }

Json WorkerProcess::receive(const Deadline& deadline, const std::function<bool()>& stop) {
  for (pollfd ready{socket_.get(), POLLIN, 0}; ready.revents == 0;
       poll(&ready, 1, poll_milliseconds(deadline))) {
    if (stop && stop()) throw Stopped();
    if (deadline.passed()) throw WorkerDied({Fault::kHang, "the driver stopped answering"});
  }
  std::optional<Json> reply = receive_message(socket_.get());
  if (!reply) throw death();
  if (reply->contains("error")) throw Error((*reply)["code"], (*reply)["error"].get<Diagnostic>());
  return *std::move(reply);
}

WorkerDied WorkerProcess::death() {
  // Its socket has closed, so it is exiting, unless it is stuck in a driver.
  constexpr double kExitWaitSeconds = 5;
  const std::optional<ExitStatus> status = process_->wait_until(Deadline(kExitWaitSeconds));
  if (!status) return WorkerDied({Fault::kCrash, "the worker sent a malformed reply"});
  const std::string said = last_line(output_);
  const std::string suffix = said.empty() ? "" : " (" + said + ")";
  switch (status->signal) {
    case 0:
      return WorkerDied({Fault::kExit, fmt::format("code {}{}", status->code, suffix)});
    case SIGALRM:
      return WorkerDied({Fault::kHang, "a launch outlasted the timeout"});
    case kOutOfBoundsSignal:
      return WorkerDied({Fault::kOutOfBounds, said});
    default:
      return WorkerDied({Fault::kCrash, strsignal(status->signal) + suffix},
                        status->signal == kTryAgainSignal && said == kTryAgainLine);
  }
}

}  // namespace lwstune::internal::inline workloads
