// A board's end of the link.
#pragma once

#include <vector>

#include "base/json.h"
#include "base/stopwatch.h"

namespace lwstune::internal::inline boards {

// If the link has gone, the BoardInput finds out too, and ends the job.
void send_event(const char* name, Json value);

// The job, and then lines: empty ones to show that the link lives, and messages.
class BoardInput {
 public:
  Json receive_job();
  bool has_gone();
  // Those that have come since the last call.
  std::vector<Json> messages();
  // Returns early if something comes.
  static bool wait(double seconds);

 private:
  std::string take(size_t size);

  std::string unread_;
  Deadline silence_;
  bool gone_ = false;
};

}  // namespace lwstune::internal::inline boards
