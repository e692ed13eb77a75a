#include "cli/options.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <filesystem>

#include "base/error.h"
#include "base/read_text.h"
#include "base/text.h"
#include "boards/farm.h"
#include "cli/output.h"
#include "runtime/database/store.h"

namespace lwstune::cli {

using namespace internal;  // NOLINT(google-build-using-namespace)

namespace {

// As a shell takes them: the board's launcher is a script, and may drop any other.
bool is_variable_name(std::string_view name) {
  const auto is_plain = [](unsigned char c) {
    return c < 128 && (std::isalnum(c) != 0 || c == '_');
  };
  return !name.empty() && std::ranges::all_of(name, is_plain) && std::isdigit(name[0]) == 0;
}

std::map<std::string, std::string> parse_environment(const std::vector<std::string>& settings) {
  std::map<std::string, std::string> variables;
  for (const std::string& setting : settings) {
    const std::string name = setting.substr(0, setting.find('='));
    if (!is_variable_name(name)) {
      reject(
          "--env: '{}' is not a variable's name, which has letters, digits and _, and does not "
          "begin with a digit. Give NAME=VALUE, or NAME for its value here",
          name);
    }
    const char* value = name == setting ? std::getenv(name.c_str()) : &setting[name.size() + 1];
    if (value == nullptr) reject("--env: {0} is not set here; give {0}=VALUE", name);
    variables[name] = value;
  }
  return variables;
}

}  // namespace

void add_device_option(Command& command, std::string& device) {
  command.option("--device", device, "DEVICE",
                 "cpu, cl:N, or part of an OpenCL device's name (the first GPU)");
}

void WorkOptions::add_to(Command& command) {
  selection.warn = warn;
  command.option("suite", selection.suites, "SUITE",
                 "quick, networks, large, awkward, permute, or a suite's or T1 file");
  add_device_option(command, device);
  add_compiler_option(command, compiler);
  command.option("--filter", selection.filter, "REGEX", "only cases whose config_id matches");
  command.option("--shard", selection.shard, "I/N", "only every N-th case, from the I-th");
  command.option("--timeout", timeout, "TIME", "the longest that one launch may take (20s)");
  command.option("--cores", host.cores, "CORES", "big, little, all, or a list such as 4-5 (big)");
  command.option("--max-temp", max_temperature, "CELSIUS",
                 "pause while the temperature is above this");
  command.option("--sysfs", host.sysfs, "DIR", "where the cores and sensors are described (/sys)");
  command.option("--on", on, "[USER@]HOST", "run on this board, over ssh");
  command.option("--farm", farm, "FILE", "run on each kind of board among the hosts in this file");
  command.option("--ssh-config", ssh_config, "FILE", "for ssh, in place of your own");
  command.option("--bundle", bundle, "PATH",
                 "the bundle to send to a board, or a folder of bundles");
  command.option("--env", environment, "NAME[=VALUE]",
                 "set a variable for a board's driver, by default to its value here; repeatable");
}

RunOptions WorkOptions::run_options() const {
  if (on && farm) reject("give one of --on and --farm");
  if (!on && !farm && !(ssh_config + bundle).empty())
    reject("--ssh-config and --bundle go with --on or --farm");
  if (!on && !farm && !environment.empty())
    reject("--env goes with --on or --farm; for this machine, set the variable in your shell");
  if (on) in_context("--on", [&] { check_host_name(*on); });
  for (const std::string& path : {ssh_config, bundle}) {
    if (std::error_code error; !path.empty() && !std::filesystem::exists(path, error))
      reject("{}: there is no such file", path);
  }
  RunOptions options{
      {device, parse_seconds(timeout, "--timeout")}, host, parse_environment(environment)};
  if (!max_temperature) return options;
  std::string degrees = lowercase(trimmed(*max_temperature));
  for (const std::string_view unit : {"c", "°"}) {
    if (degrees.ends_with(unit)) degrees.resize(degrees.size() - unit.size());
  }
  options.host.max_temperature = in_context("--max-temp", [&] { return parse_number(degrees); });
  if (!(options.host.max_temperature >= 1 && options.host.max_temperature <= 150)) {
    reject("--max-temp: it is in degrees Celsius, from 1 to 150");
  }
  return options;
}

std::vector<DeviceWork> WorkOptions::by_device(const Job& job) const {
  return work_by_device({job.run.worker, job.cases}, compiler, on || farm);
}

BoardOptions WorkOptions::board() const { return {on.value_or(""), ssh_config, bundle}; }

std::vector<std::string> WorkOptions::hosts() const {
  constexpr int64_t kMaxHostsBytes = 1 << 20;
  return parse_hosts(read_text(*farm, kMaxHostsBytes), *farm);
}

std::vector<std::string> WorkOptions::as_arguments() const {
  std::vector<std::string> arguments{"--timeout=" + timeout};
  for (const auto& [flag, value] : {std::pair{"--device=", device},
                                    {"--compiler=", compiler},
                                    {"--filter=", selection.filter},
                                    {"--shard=", selection.shard}}) {
    if (!value.empty()) arguments.push_back(flag + value);
  }
  if (selection.draws > 0) arguments.push_back(fmt::format("--draw={}", selection.draws));
  for (const std::string& suite : selection.suites)
    arguments.push_back((suite.starts_with('-') ? "./" : "") + suite);
  return arguments;
}

double parse_threshold(const std::optional<std::string>& text) {
  if (!text) return 0.05;
  std::string_view number = trimmed(*text);
  const bool marked = number.ends_with('%');
  number.remove_suffix(marked ? 1 : 0);
  const double percent = in_context("--threshold", [&] { return parse_number(number); });
  if (!(percent >= 0 && percent <= 1000)) reject("--threshold: it must be from 0% to 1000%");
  if (!marked && percent > 0 && percent < 1) {
    reject("--threshold: '{}' may mean {:g}% or {:g}%; write the percent sign", *text, percent,
           100 * percent);
  }
  return percent / 100;
}

std::string parse_choice(const std::string& text, const char* flag,
                         const std::vector<std::string>& choices) {
  std::string name = lowercase(trimmed(text));
  if (std::ranges::count(choices, name) > 0) return name;
  reject({fmt::format("'{}' is not {} or {}", text,
                      join(std::span(choices).first(choices.size() - 1), ", "), choices.back()),
          {flag_step(flag)}});
}

internal::Mode parse_mode(const std::string& text) {
  return internal::mode_named(parse_choice(text, "--mode", {"rapid", "normal", "exhaustive"}));
}

double parse_seconds(const std::string& text, const char* flag) {
  static const std::map<std::string, double, std::less<>> kUnits{
      {"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
  const std::string lower = lowercase(text);
  const size_t digits = std::min(lower.find_first_not_of("0123456789. "), lower.size());
  const auto unit = kUnits.find(trimmed(std::string_view(lower).substr(digits)));
  double seconds = 0;
  if (unit != kUnits.end() && digits > 0) {
    seconds = in_context(flag_step(flag), [&] { return parse_number(lower.substr(0, digits)); }) *
              unit->second;
  }
  if (seconds <= 0 || !std::isfinite(seconds)) {
    reject({fmt::format("'{}' is not a positive time such as 500ms, 90s, 5m or 2h", text),
            {flag_step(flag)}});
  }
  return seconds;
}

void announce_device(const std::string& description, const std::vector<std::string>& advice) {
  for (const std::string& note : advice) say("note: " + note);
  say("Device: " + description);
}

void announce_run(const RunContext& context) {
  announce_device(context.description, context.notes);
  for (const std::string& warning : context.warnings) warn(warning);
}

void prepare_folder(const std::string& folder, const char* flag) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail(StatusCode::kIoError, "{}: {}: {}", flag, folder, error.message());
  check_writable(folder + "/file");
}

}  // namespace lwstune::cli
