#include "capture/profile.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "base/error.h"
#include "base/text.h"
#include "bench/timing/results_json.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/overwrite_guard.h"
#include "cli/program_options.h"

namespace lwstune::cli {
namespace {

using namespace internal;

struct ProfileFlags {
  ProgramOptions program;
  std::string out;
  std::string database;
  std::optional<std::string> commit;
  int64_t processes = 1;
  bool every_launch = false;
};

void print_profile(const Profile& profile) {
  constexpr size_t kMostRows = 100;
  const std::vector<Profile::Row> rows = profile.rows();
  if (rows.empty()) return;
  double total_ns = 0;
  double launches = 0;
  size_t untimed = 0;
  for (const Profile::Row& row : rows) {
    total_ns += row.total_ns();
    launches += row.launches();
    untimed += row.total_ns() == 0 ? 1 : 0;
  }
  Table table({"kernel", "global", "local", ">launches", ">each", ">total", ">share", "device"});
  for (const Profile::Row& row : std::span(rows).first(std::min(rows.size(), kMostRows))) {
    table.add({row.kernel, row.global, row.local, fmt::format("{:.0f}", row.launches()),
               format_ns(row.typical_ns()), format_ns(row.total_ns()),
               total_ns == 0 ? "-" : fmt::format("{:.1f}%", 100 * row.total_ns() / total_ns),
               row.device.name});
  }
  if (std::ranges::count(rows, rows[0].device, &Profile::Row::device) == std::ssize(rows)) {
    say(fmt::format("Device: {} (driver {})", rows[0].device.name, rows[0].device.driver));
    table.remove_column("device");
  }
  table.print(say);
  if (rows.size() > kMostRows) say(fmt::format("... and {} more", rows.size() - kMostRows));
  say(fmt::format("{} of {} {} on the device.",
                  counted(std::llround(launches), "launch", "launches"),
                  counted(rows.size(), "shape", "shapes"),
                  total_ns == 0 ? "ran" : "took " + format_ns(total_ns)));
  if (untimed > 0) {
    warn(counted(untimed, "shape has", "shapes have") +
         " no time: the driver gives none, or the program ended before the launches did");
  }
}

int run_profile(const ProfileFlags& flags) {
  const std::vector<std::string>& command = flags.program.command();
  if (!flags.out.empty()) {
    std::vector<std::string> inputs = command;
    inputs.push_back(flags.database);
    check_output(flags.out, FileKind::kResults, inputs);
  }
  Orders orders{flags.every_launch ? Orders::Timing::kEveryLaunch : Orders::Timing::kSampled};
  std::map<std::string, std::string> facts{
      {"executable", command[0]}, {"commit", flags.commit ? *flags.commit : current_commit()}};
  std::optional<TunedSizes> sizes;
  if (!flags.database.empty()) {
    orders.tuned = sizes.emplace(load_tuned_sizes(flags.database)).usable();
    orders.applies = 1;
    facts["database"] = flags.database;
  }

  Observer observer(command, flags.program.parsed_via(), warn);
  const off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
  Profile profile;
  Observation seen;
  for (int64_t run = 1;; ++run) {
    seen = observer.run(orders);
    const bool has_failed = seen.status.as_shell_code() != 0 || seen.sites.empty();
    profile.add_run(seen.sites);
    if (run == flags.processes) break;
    if (has_failed || observer.signals_seen() > 0) {
      seen.warnings.push_back(fmt::format("stopped after run {} of {}", run, flags.processes));
      break;
    }
    for (const std::string& warning : seen.warnings) warn(warning);
    if (input_start >= 0) lseek(STDIN_FILENO, input_start, SEEK_SET);
  }
  return after_program(seen, [&] {
    if (sizes) report_hits(*sizes, seen);
    print_profile(profile);
    if (!flags.out.empty()) replace_file(flags.out, profile.results(facts));
  });
}

}  // namespace

void add_profile(Command& root) {
  static ProfileFlags flags;
  Command command = root.subcommand("profile", "Time each kernel of any OpenCL program",
                                    "lwstune profile --out results.json -- python3 edges.py");
  command.option("--out", flags.out, "FILE", "write results here, for compare, history and report");
  command.integer("--processes", flags.processes, 1, 1000,
                  "times to run the program (1); compare needs several");
  command.option("--db", flags.database, "FILE", "also apply this database's local sizes");
  command.option("--commit", flags.commit, "TEXT",
                 "the commit to record (that of the checkout you are in)");
  command.flag("--every-launch", flags.every_launch,
               "time them all, and not a sample of short ones");
  flags.program.add_to(command);
  command.action([] { return run_profile(flags); });
}

}  // namespace lwstune::cli
