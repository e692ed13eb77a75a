#include "capture/profile.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "analysis/git/checkout.h"
#include "base/error.h"
#include "base/text.h"
#include "capture/repeated_input.h"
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
  double total_ns = 0;
  double launches = 0;
  for (const Profile::Row& row : rows) {
    total_ns += row.total_ns();
    launches += row.launches();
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
  const ProgramCosts costs = profile.costs();
  const auto took = [](double ns) { return ns > 0 ? " in " + format_ns(ns) : ""; };
  say(fmt::format("Wall time {}, with {}{} and {} of {:.1f} MB{}.", format_ns(costs.wall_ns),
                  counted(costs.builds, "build", "builds"), took(costs.build_ns),
                  counted(costs.transfers, "transfer", "transfers"),
                  static_cast<double>(costs.transfer_bytes) / 1e6, took(costs.transfer_ns)));
  for (const std::string& gap : profile.gaps()) warn("the profile is incomplete: " + gap);
}

int run_profile(const ProfileFlags& flags) {
  const std::vector<std::string>& command = flags.program.command();
  if (!flags.out.empty()) {
    std::vector<std::string> inputs = command;
    inputs.push_back(flags.database);
    check_output(flags.out, FileKind::kResults, inputs);
  }
  Orders orders{flags.every_launch ? Orders::Timing::kEveryLaunch : Orders::Timing::kSampled};
  std::map<std::string, std::string> facts{{"executable", command[0]}};
  if (const std::string commit = flags.commit ? *flags.commit : commit_of_files(command);
      !commit.empty())
    facts["commit"] = commit;
  std::optional<TunedSizes> sizes;
  if (!flags.database.empty()) {
    orders.tuned = sizes.emplace(load_tuned_sizes(flags.database)).usable();
    orders.applies = 1;
    facts["database"] = flags.database;
  }

  Observer observer(command, flags.program.parsed_via(), warn);
  std::optional<RepeatedInput> input;
  if (flags.processes > 1) input.emplace();
  Profile profile;
  Observation seen;
  const auto run_once = [&] { seen = observer.run(orders); };
  int64_t runs = 0;
  do {
    input ? input->with_input(run_once) : run_once();
    profile.add_run(seen);
  } while (++runs < flags.processes && !seen.has_failed() && !seen.sites.empty() &&
           observer.signals_seen() == 0);
  const bool has_stopped = runs < flags.processes;
  if (has_stopped)
    profile.add_gap(fmt::format("stopped after run {} of {}", runs, flags.processes));
  return after_program(seen, [&] {
    if (sizes) report_hits(*sizes, seen);
    print_profile(profile);
    if (flags.out.empty()) return;
    if ((seen.has_failed() || has_stopped) && file_size(flags.out) > 0)
      return warn(fmt::format("the earlier results in {} are kept", flags.out));
    replace_file(flags.out, profile.results(facts));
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
