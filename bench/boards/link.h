#pragma once

#include <functional>
#include <optional>

#include "tuner/io/json.h"
#include "tuner/measure/stopwatch.h"
#include "tuner/subprocess.h"

namespace lwstune::internal {

// This end of a job's connection: the job and heartbeats go out, and events come in.
class Link {
 public:
  Link(std::vector<std::string> command, const Json& message);

  // Nothing when the other side has gone. Once `stop` says so, the board is told to finish, and has
  // a few seconds to do it.
  std::optional<Json> next_event(const std::function<bool()>& stop);

  // What ssh or the board has said of why it ended.
  std::string last_words();

 private:
  bool exchange();

  Descriptor socket_;
  Descriptor errors_ = memory_file();
  std::optional<Subprocess> ssh_;
  std::string outgoing_;
  size_t sent_ = 0;
  std::string incoming_;
  Deadline next_beat_{0};
  std::optional<Deadline> last_chance_;
};

}  // namespace lwstune::internal
