#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "boards/host/sysfs_host.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/overwrite_guard.h"
#include "kernels/problem.h"
#include "workloads/op/run_once.h"

namespace lwstune::cli {
namespace {

using namespace internal;

struct RunFlags {
  std::string op;
  std::map<std::string, std::optional<std::string>> values;
  std::map<std::string, bool> flags;
  std::string input;
  std::string output;
  std::string database;
  std::string device;
  std::optional<std::string> variant;
  std::vector<std::string> params;
  std::optional<std::string> lws;
};

std::optional<LocalSize> parse_lws(const std::string& text) {
  if (lowercase(text) == "auto") return std::nullopt;
  const std::vector<int64_t> sizes = parse_integers(text);
  if (sizes.size() > 3 || std::ranges::min(sizes) < 1)
    reject("it takes 1 to 3 positive sizes, or auto");
  LocalSize lws{1, 1, 1};
  std::ranges::copy(sizes, lws.begin());
  return lws;
}

ForcedLaunch forced_launch(const RunFlags& options) {
  ForcedLaunch forced{options.variant};
  for (const std::string& list : options.params) {
    for (const std::string_view param : split(list, ",")) {
      const std::vector<std::string_view> sides = split(param, "=");
      if (sides.size() != 2) reject("--param: '{}' is not of the form NAME=VALUE", param);
      forced.params[std::string(trimmed(sides[0]))] =
          in_context("--param", [&] { return parse_integer(sides[1]); });
    }
  }
  if (const auto& lws = options.lws)
    forced.lws.emplace(in_context("--lws", [&] { return parse_lws(*lws); }));
  return forced;
}

std::string read_input(const std::string& path, const Problem& problem) {
  const int64_t wanted = dense_bytes(problem.in);
  const auto check = [&](int64_t size) {
    if (size == wanted) return;
    reject("{}: it has {} bytes, but field 'shape' of {} needs {}", path, size, problem.config_id,
           wanted);
  };
  if (std::error_code missing; std::filesystem::is_regular_file(path, missing))
    check(file_size(path));
  std::string bytes = read_file(path, wanted);
  check(std::ssize(bytes));
  return bytes;
}

int run(const RunFlags& options) {
  CaseFields fields{{"op", options.op}};
  for (const auto& [name, value] : options.values) {
    if (value) fields[name] = *value;
  }
  for (const auto& [name, set] : options.flags) {
    if (set) fields[name] = "true";
  }
  const Problem problem = in_context("run " + options.op, [&] { return parse_problem(fields); });
  const ForcedLaunch forced = forced_launch(options);
  check_output(options.output, FileKind::kOther, {options.input, options.database});
  Database database;
  if (!options.database.empty()) require(database.load(options.database));
  std::string input = read_input(options.input, problem);

  // On the cores that `tune` uses, or the CPU would be another device.
  const SysfsHost host({});
  const DeviceList chosen = choose_device(options.device);
  announce_device(describe(chosen.devices.front()), chosen.advice);
  const RunResult result =
      run_once(chosen.devices.front(), problem, std::move(input), database, forced);
  replace_file(options.output, result.output);
  say(fmt::format("{}: wrote {} with {}, {}", problem.config_id, join(problem.out.shape, "x"),
                  to_string(result.config), result.source));
  return kDone;
}

void add_field(Command& command, RunFlags& options, const Field& field, const std::string& help) {
  if (options.values.contains(field.name) || options.flags.contains(field.name)) return;
  std::string dashed = field.name;
  std::ranges::replace(dashed, '_', '-');
  const std::string names = "--" + field.name + (dashed == field.name ? "" : ",--" + dashed);
  if (field.form.empty()) return command.flag(names, options.flags[field.name], help);
  command.option(names, options.values[field.name], field.form, help);
}

}  // namespace

void add_run(Command& root) {
  static RunFlags options;
  Command command = root.subcommand(
      "run", "Run an op once on a file of raw, dense bytes",
      "lwstune run channel_shuffle --shape 1x8x4x4 --groups 2 --input in.bin --output out.bin");
  command.option("op", options.op, "OP", "one that `lwstune list` names");
  command.option("--input", options.input, "FILE", "the input tensor", true);
  command.option("--output", options.output, "FILE", "where the output goes", true);
  for (const Field& field : common_fields()) add_field(command, options, field, field.help);
  for (const OpDef* def : all_ops()) {
    for (const Field& field : def->summary().fields) {
      add_field(command, options, field, def->summary().name + ": " + field.help);
    }
  }
  add_device_option(command, options.device);
  command.option("--db", options.database, "FILE", "take the launch from this database");
  command.option("--variant", options.variant, "NAME", "force a variant");
  command.option("--param", options.params, "NAME=VALUE", "force a parameter; may be repeated");
  command.option("--lws", options.lws, "X[,Y,Z]|auto", "force the local size");
  command.action([] { return run(options); });
}

}  // namespace lwstune::cli
