// Options that several commands share.
#pragma once

#include "bench/suites/selection.h"
#include "boards/board.h"
#include "cli/device_work.h"

namespace lwstune::cli {

void add_device_option(Command& command, std::string& device);

// What `tune` and `bench` work on, and where.
struct WorkOptions {
  void add_to(Command& command);
  internal::RunOptions run_options() const;
  // See work_by_device().
  std::vector<DeviceWork> by_device(const internal::Job& job) const;
  internal::BoardOptions board() const;
  std::vector<std::string> hosts() const;
  // The cases and the device, as any release takes them. The suites come last.
  std::vector<std::string> as_arguments() const;

  internal::Selection selection;
  std::string device;
  std::string compiler;
  std::string timeout = "20s";
  internal::HostOptions host;
  std::optional<std::string> max_temperature;
  std::optional<std::string> on;
  std::optional<std::string> farm;
  std::string ssh_config;
  std::string bundle;
  std::vector<std::string> environment;
};

internal::Mode parse_mode(const std::string& text);
// "500ms", "90s", "5m", "2h", or seconds. A failure names `flag`.
double parse_seconds(const std::string& text, const char* flag);

// "5%" or "5" is 0.05, and so is nothing.
double parse_threshold(const std::optional<std::string>& text);

// In lower case. A failure names `flag`.
std::string parse_choice(const std::string& text, const char* flag,
                         const std::vector<std::string>& choices);

void announce_device(const std::string& description, const std::vector<std::string>& advice);
// The same, and then the warnings.
void announce_run(const internal::RunContext& context);

// Makes it, and fails unless files can be written in it.
void prepare_folder(const std::string& folder, const char* flag);

}  // namespace lwstune::cli
