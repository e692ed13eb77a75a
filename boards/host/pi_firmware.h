// A Raspberry Pi's firmware lowers the clocks itself, with no trip point or cooling device to show
// for it. It reports that in flags: some for now, and some for what has occurred.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace lwstune::internal::inline boards {

class PiFirmware {
 public:
  explicit PiFirmware(const std::string& sysfs);

  // Whether it is throttling now, or has since the last call. Never on another board.
  bool throttled();
  // If it is throttling or has been, with the cause.
  std::optional<std::string> warning() const;

 private:
  uint32_t read_flags() const;

  std::string flags_file_;
  std::string voltage_alarm_file_;  // all that a kernel without get_throttled has
  uint32_t last_flags_ = 0;
};

}  // namespace lwstune::internal::inline boards
