// A child that runs this same program as `lwstune worker`, and the messages between the two.
#pragma once

#include <exception>
#include <functional>
#include <optional>

#include "base/files.h"
#include "base/json.h"
#include "base/stopwatch.h"
#include "base/subprocess.h"
#include "workloads/workload.h"

namespace lwstune::internal::inline workloads {

// The child's end of the socket.
constexpr int kWorkerSocket = 3;

// These return false or nothing when the other side has gone.
bool send_message(int socket, const Json& message);
std::optional<Json> receive_message(int socket);

// How long to wait for a socket before looking again at the deadline and for Ctrl-C.
int poll_milliseconds(const Deadline& deadline);

struct WorkerDied : std::exception {
  explicit WorkerDied(Trial how, bool is_to_be_repeated = false)
      : how(std::move(how)), is_to_be_repeated(is_to_be_repeated) {}
  Trial how;
  bool is_to_be_repeated;  // it was no fault of the candidate, and will not happen again
};

class WorkerProcess {
 public:
  // It is exec'd, since drivers do not survive a fork. It dies with the thread that made it.
  WorkerProcess();

  // A worker that has died is found out by receive().
  void send(const Json& request);
  // Throws WorkerDied, also when the deadline passes; Stopped when `stop` says so; and the worker's
  // own Error.
  Json receive(const Deadline& deadline, const std::function<bool()>& stop = {});

  int socket() const { return socket_.get(); }
  Subprocess& subprocess() { return *process_; }  // NOLINT(bugprone-unchecked-optional-access)

 private:
  WorkerDied death();

  Descriptor socket_;
  Descriptor output_;  // what it printed, which would otherwise break into the progress bar
  std::optional<Subprocess> process_;
};

}  // namespace lwstune::internal::inline workloads
