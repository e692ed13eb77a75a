#include <nlohmann/json.hpp>

#include <csignal>
#include <filesystem>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "kernels/core/error.h"
#include "kernels/core/text.h"
#include "tuner/database/store.h"

namespace lwstune::cli {
namespace {

using namespace internal;

struct TuneFlags {
  WorkOptions work;
  SuiteOptions suite;
  std::string mode = "normal";
  std::optional<std::string> budget;
  int64_t seed = 0;
  int64_t jobs = 0;
};

volatile std::sig_atomic_t caught_signal = 0;

// A second signal ends the process at once, which is as safe for the database.
void catch_signals() {
  struct sigaction action {};
  action.sa_handler = [](int signal) { caught_signal = signal; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

void prepare_record_dir(const std::string& dir) {
  if (dir.empty()) return;
  std::error_code error;
  std::filesystem::create_directories(dir, error);
  if (error) fail(StatusCode::kIoError, "--record: {}: {}", dir, error.message());
  check_writable(dir + "/landscape.csv");
}

int report_tuning(const std::vector<CaseOutcome>& outcomes, bool forced) {
  Scoreboard board;
  std::map<CaseState, size_t> counts;
  size_t unfinished = 0;
  for (const CaseOutcome& outcome : outcomes) {
    const Entry entry = outcome.entry.value_or(Entry{});
    board.add(outcome.config_id, entry.default_time_ns, entry.time_ns, entry.copy_time_ns,
              describe_outcome(outcome));
    ++counts[outcome.state];
    unfinished += outcome.state == CaseState::kNotReached || !entry.finished ? 1 : 0;
  }
  board.print();
  if (const size_t kept = counts[CaseState::kKept]; kept > 0) {
    say(fmt::format("{} of {} cases were tuned already; --force tunes them again.", kept,
                    outcomes.size()));
  }
  if (unfinished > 0) {
    say(fmt::format("{}: {} of {} cases are unfinished; the same command {}continues.",
                    caught_signal != 0 ? "Interrupted" : "The budget is spent", unfinished,
                    outcomes.size(), forced ? "without --force " : ""));
  }
  if (caught_signal != 0) return 128 + caught_signal;
  if (counts[CaseState::kOnlyWrong] > 0) return kWrongOutput;
  const bool all_skipped = !outcomes.empty() && counts[CaseState::kTooLarge] == outcomes.size();
  return counts[CaseState::kNoneRan] > 0 || all_skipped ? kDeviceFailed : kDone;
}

int tune(const TuneFlags& options) {
  SuiteOptions suite = options.suite;
  if (options.budget) suite.budget = Deadline(parse_seconds(*options.budget, "--budget"));
  suite.seed = options.seed;
  suite.mode = mode_named(lowercase(options.mode));
  if (mode_name(suite.mode) != lowercase(options.mode)) {
    reject("--mode: '{}' is not rapid, normal or exhaustive", options.mode);
  }
  WorkerOptions worker = options.work.worker();
  worker.jobs = static_cast<int>(options.jobs);
  worker.stop = [&suite] { return caught_signal != 0 || suite.budget.passed(); };
  const std::vector<Case> cases = select_cases(options.work.selection);
  open_for_writing(suite.database);
  prepare_record_dir(suite.record_dir);

  catch_signals();
  std::vector<CaseOutcome> outcomes;
  try {
    RemoteWorkload workload(worker);
    announce_device(workload.description(), workload.advice());
    TuneProgress progress(suite.budget);
    outcomes = tune_suite(cases, suite, workload, progress);
  } catch (const Stopped&) {
    for (const Case& one : cases) outcomes.push_back({one.config_id});
  } catch (const Error& error) {
    // The paths were good when the run began, so it is the host that has failed.
    if (error.code() == StatusCode::kIoError) throw Error(StatusCode::kDeviceError, error.what());
    throw;
  }
  const int code = report_tuning(outcomes, suite.force);
  // Scripts can count on a database after a run that went well, even one that tuned nothing.
  if (code == kDone && file_size(suite.database) <= 0) rewrite_database(suite.database);
  return code;
}

}  // namespace

void add_tune(Command& root) {
  static TuneFlags options;
  Command command = root.subcommand("tune", "Find each case's fastest launch and store it",
                                    "lwstune tune networks --db tuning.json --budget 10m");
  options.work.add_to(command);
  command.option("--db", options.suite.database, "FILE", "the database to add to", true);
  command.option("--mode", options.mode, "MODE", "rapid, normal or exhaustive (normal)");
  command.option("--budget", options.budget, "TIME", "for the whole command, such as 90s or 2h");
  command.integer("--seed", options.seed, 0, INT64_MAX, "for the search (0)");
  command.integer("--jobs", options.jobs, 1, 64, "programs to compile at once (up to 8 for a GPU)");
  command.flag("--force", options.suite.force, "tune cases that the database has already");
  command.option("--record", options.suite.record_dir, "DIR",
                 "write each case's times as a CSV file");
  command.action([] { return tune(options); });
}

}  // namespace lwstune::cli
