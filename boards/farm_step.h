// One of GNU Parallel's jobs. It reads its task from a folder, and leaves its answer there.
#pragma once

#include <functional>
#include <string>

#include "base/files.h"
#include "base/json.h"

namespace lwstune::internal::inline boards {

// The variables that name that folder, and the board's place in the list of hosts.
constexpr const char* kFarmVariable = "LWSTUNE_FARM";
constexpr const char* kBoardVariable = "LWSTUNE_BOARD";

// Parallel leaves its jobs running when it is ended, so they watch the farm themselves. The farm
// holds this for as long as it wants them.
class Cancellation {
 public:
  explicit Cancellation(const std::string& folder);
  // Returns when the steps have saved what they had, and ended.
  void cancel();

 private:
  Descriptor wanted_;
  Descriptor working_;
};

void write_message(const std::string& folder, const std::string& name, const Json& value);
// Null where there is none.
Json read_message(const std::string& folder, const std::string& name);

// `task` names the message that describes it, and its answer is "TASK.answer". Returns 1 where
// another board might do better.
int run_farm_step(const std::string& task, const std::function<void(const std::string&)>& say);

}  // namespace lwstune::internal::inline boards
