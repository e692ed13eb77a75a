// The options that `history` and `report` share.
#pragma once

#include "analysis/history/history.h"
#include "cli/command.h"

namespace lwstune::cli {

struct HistoryFlags {
  void add_to(Command& command);
  internal::HistoryOptions parsed() const;

  std::optional<std::string> threshold;
  std::string order = "date";
  std::optional<std::string> series_by;
  std::optional<std::string> commit_field;
};

}  // namespace lwstune::cli
