#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/json.h"
#include "base/stopwatch.h"
#include "base/subprocess.h"

namespace lwstune::internal::inline boards {

// What passes between a board and others while its job runs.
class Relay {
 public:
  virtual ~Relay() = default;
  virtual void heard(const std::string& event, const Json& value) = 0;
  virtual std::vector<Json> to_tell() = 0;
};

// This end of a job's connection: the job, heartbeats and a relay's messages go out, and events
// come in.
class Link {
 public:
  Link(std::vector<std::string> command, const Json& message, Relay* relay = nullptr);

  // Nothing when the other side has gone. Once `stop` says so, the board is told to finish, and has
  // a few seconds to do it.
  std::optional<Json> next_event(const std::function<bool()>& stop);

  // What ssh or the board has said of why it ended.
  std::string error_output();

 private:
  bool exchange();

  Relay* relay_;
  Descriptor socket_;
  Descriptor errors_ = memory_file();
  std::optional<Subprocess> ssh_;
  std::string outgoing_;
  size_t sent_ = 0;
  std::string incoming_;
  Deadline next_heartbeat_{0};
  std::optional<Deadline> grace_period_;
};

}  // namespace lwstune::internal::inline boards
