#include "cli/options.h"

#include <cmath>
#include <filesystem>

#include "cli/output.h"
#include "kernels/core/error.h"
#include "kernels/core/text.h"

namespace lwstune::cli {

using namespace internal;  // NOLINT(google-build-using-namespace)

void add_device_option(Command& command, std::string& device) {
  command.option("--device", device, "DEVICE",
                 "cpu, cl:N, or part of an OpenCL device's name (the first GPU)");
}

void WorkOptions::add_to(Command& command) {
  command.option("suite", selection.suites, "SUITE", "quick, networks, large, or a JSON file");
  add_device_option(command, device);
  command.option("--filter", selection.filter, "REGEX", "only cases whose config_id matches");
  command.option("--shard", selection.shard, "I/N", "only every N-th case, from the I-th");
  command.option("--timeout", timeout, "TIME", "the longest that one launch may take (20s)");
}

WorkerOptions WorkOptions::worker() const { return {device, parse_seconds(timeout, "--timeout")}; }

double parse_seconds(const std::string& text, const char* flag) {
  static const std::map<std::string, double, std::less<>> kUnits{
      {"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
  const std::string lower = lowercase(text);
  const size_t digits = std::min(lower.find_first_not_of("0123456789. "), lower.size());
  const auto unit = kUnits.find(trimmed(std::string_view(lower).substr(digits)));
  double seconds = 0;
  if (unit != kUnits.end() && digits > 0) {
    seconds =
        in_context(flag, [&] { return parse_number(lower.substr(0, digits)); }) * unit->second;
  }
  if (seconds <= 0 || !std::isfinite(seconds)) {
    reject("{}: '{}' is not a positive time such as 500ms, 90s, 5m or 2h", flag, text);
  }
  return seconds;
}

void announce_device(const std::string& description, const std::vector<std::string>& advice) {
  for (const std::string& note : advice) say("note: " + note);
  say("Device: " + description);
}

void check_output(const std::string& output, const std::vector<std::string>& inputs) {
  check_writable(output);
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (std::filesystem::is_regular_file(input, missing) &&
        std::filesystem::equivalent(input, output, missing)) {
      reject("{}: it is an input too, and would be overwritten", output);
    }
  }
}

}  // namespace lwstune::cli
