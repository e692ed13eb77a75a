// Options that several commands share.
#pragma once

#include "bench/suite.h"
#include "cli/command.h"
#include "tuner/worker/remote.h"

namespace lwstune::cli {

void add_device_option(Command& command, std::string& device);

// What `tune` and `bench` work on, and where.
struct WorkOptions {
  void add_to(Command& command);
  internal::WorkerOptions worker() const;

  internal::Selection selection;
  std::string device;
  std::string timeout = "20s";
};

// "500ms", "90s", "5m", "2h", or seconds. A failure names `flag`.
double parse_seconds(const std::string& text, const char* flag);

void announce_device(const std::string& description, const std::vector<std::string>& advice);

// Fails unless `output` can be written and is none of the `inputs`.
void check_output(const std::string& output, const std::vector<std::string>& inputs);

}  // namespace lwstune::cli
