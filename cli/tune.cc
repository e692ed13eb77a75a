#include <nlohmann/json.hpp>

#include <csignal>

#include "base/error.h"
#include "base/text.h"
#include "boards/farm.h"
#include "boards/host/sysfs_host.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/overwrite_guard.h"
#include "cli/progress.h"
#include "cli/python_calls.h"
#include "runtime/database/journal.h"
#include "runtime/database/store.h"

namespace lwstune::cli {
namespace {

using namespace internal;

struct TuneFlags {
  WorkOptions work;
  SuiteOptions suite;
  bool force = false;
  std::string mode = "normal";
  std::optional<std::string> budget;
  std::optional<std::string> build_timeout;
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

// An unfinished run has advice of its own.
void say_share_tried(const std::vector<CaseOutcome>& outcomes, const Job& job, bool is_finished) {
  double tried = 0;
  double candidates = 0;
  size_t can_go_on = 0;
  bool is_exact = true;
  for (const CaseOutcome& outcome : outcomes) {
    if (outcome.state != CaseState::kTuned || !outcome.entry) continue;
    tried += static_cast<double>(outcome.entry->evaluated);
    candidates += static_cast<double>(outcome.entry->candidates);
    can_go_on += outcome.can_go_on ? 1 : 0;
    is_exact = is_exact && outcome.count_is_exact;
  }
  if (candidates == 0) return;
  if (tried == candidates && is_exact) return say("Every candidate was tried.");
  if (tried == candidates) {
    return say(
        "There may be more candidates than were tried: the valid settings are too rare to list. "
        "Give the parameters fewer values, or derive one from the others in 'define'.");
  }
  const std::string share = format_share(tried / candidates) + " of the candidates were tried.";
  if (!is_finished) return say(share);
  if (can_go_on == 0) return say(share + " To try more, use --mode exhaustive.");
  say(fmt::format("{} To try more, run it again{} with a --budget: it goes on from here.", share,
                  job.suite.force != Force::kNo ? " without --force and" : ""));
}

const char* cause_of_stop(const Job& job, bool boards_failed) {
  if (caught_signal != 0) return "Interrupted";
  if (boards_failed) return "Every board failed";
  return job.suite.budget_seconds > 0 ? "The budget is spent" : "No more candidates were found";
}

int report_tuning(const std::vector<CaseOutcome>& outcomes, const Job& job, bool boards_failed) {
  Scoreboard board;
  std::map<CaseState, size_t> counts;
  size_t unfinished = 0;
  std::map<std::string_view, const Case*> cases;
  for (const CasePtr& one : job.cases) cases[one->config_id] = one.get();
  for (const CaseOutcome& outcome : outcomes) {
    const Entry entry = outcome.entry.value_or(Entry{});
    board.add(*cases.at(outcome.config_id), entry.default_time_ns, entry.time_ns,
              entry.copy_time_ns, describe_outcome(outcome));
    ++counts[outcome.state];
    unfinished += outcome.state == CaseState::kNotReached || !entry.finished ? 1 : 0;
  }
  board.print();
  int code = kDone;
  for (const CaseOutcome& outcome : outcomes) {
    for (const std::string& line : outcome.family_summary) print(one_line(line));
    const Status& failure = outcome.selector_failure;
    if (failure.ok()) continue;
    say("error: " + failure.message());
    code =
        worse_exit(code, failure.code() == StatusCode::kWrongOutput ? kWrongOutput : kDeviceFailed);
  }
  if (const size_t kept = counts[CaseState::kKept]; kept > 0) {
    say(fmt::format("{} of {} cases were tuned already; --force tunes them again.", kept,
                    outcomes.size()));
  }
  say_share_tried(outcomes, job, unfinished == 0);
  if (unfinished > 0) {
    const bool timed_nothing =
        counts[CaseState::kNotReached] + counts[CaseState::kKept] == outcomes.size();
    say(fmt::format("{}: {} of {} cases are unfinished; {}", cause_of_stop(job, boards_failed),
                    unfinished, outcomes.size(), how_to_continue(job)));
    if (timed_nothing && caught_signal == 0 && !boards_failed)
      say("Nothing was timed: compiling a baseline and counting candidates need a larger "
          "--budget.");
  }
  if (unfinished == 0 && caught_signal != 0) say("Interrupted; " + how_to_continue(job));
  if (counts[CaseState::kOnlyWrong] > 0) return kWrongOutput;
  if (!outcomes.empty() && counts[CaseState::kSkipped] == outcomes.size())
    warn("every case was skipped, so nothing was tuned");
  return worse_exit(code, counts[CaseState::kNoneRan] > 0 || boards_failed ? kDeviceFailed : kDone);
}

int tune_on_farm(const Job& job, const WorkOptions& work) {
  int code = kDone;
  for (const BoardKind& kind : run_on_farm(work.hosts(), work.board(), job, {}, say)) {
    print(fmt::format("{}, on {} of the boards", kind.context.device.name, kind.boards.size()));
    code = worse_exit(code, report_tuning(kind.outcomes, job, kind.failed_shards > 0));
  }
  settle_database(job.suite.database);
  return code;
}

int run_tuning(const Job& job, const WorkOptions& work) {
  std::vector<CaseOutcome> outcomes;
  try {
    if (work.farm) return tune_on_farm(job, work);
    TuneProgress progress(job.suite.budget);
    if (work.on) {
      outcomes = Board(work.board(), say).tune(job, progress);
    } else {
      SysfsHost host(job.run.host);
      outcomes = tune_suite(job.cases, job.suite, job.run.worker, host, progress);
    }
  } catch (const Stopped&) {
    if (work.farm && caught_signal != 0) {
      say("Interrupted. What had finished is saved, and " + how_to_continue(job));
      return 128 + caught_signal;
    }
    for (const CasePtr& one : job.cases) outcomes.push_back({one->config_id});
  }
  return report_tuning(outcomes, job, false);
}

struct RecordedFormat {
  RecordingFolders::Format format;
  const char* flag;
  FileKind kind;
};

// Those that were asked for.
std::vector<RecordedFormat> recorded_formats(const SuiteOptions& suite) {
  std::vector<RecordedFormat> formats{{RecordingFolders::kCsv, "--record", FileKind::kLandscape},
                                      {RecordingFolders::kT4, "--t4", FileKind::kT4}};
  std::erase_if(formats, [&](const RecordedFormat& one) {
    return suite.recordings.folders[one.format].empty();
  });
  return formats;
}

void prepare_recording(const Job& job, const WorkOptions& work) {
  const SuiteOptions& suite = job.suite;
  std::vector<std::string> inputs = inputs_of(work, job.cases);
  inputs.insert(inputs.end(), {suite.database, journal_path(suite.database)});
  const OverwriteGuard guard(inputs);
  const auto formats = recorded_formats(suite);
  std::vector<std::string> files;
  for (const RecordedFormat& one : formats) {
    guard.check(suite.recordings.folders[one.format], FileKind::kOther);
    for (const CasePtr& tuned : job.cases)
      guard.check(files.emplace_back(suite.recordings.file_of(one.format, tuned->config_id)),
                  one.kind);
  }
  for (const RecordedFormat& one : formats)
    prepare_folder(suite.recordings.folders[one.format], one.flag);
  clear_old_temporaries(files);
}

// Each gets its cases' share of the budget.
int run_on_each_device(Job& job, const std::vector<DeviceWork>& parts,
                       const std::function<int(Job&)>& run) {
  const Deadline budget = job.suite.budget;
  size_t waiting = job.cases.size();
  int code = kDone;
  for (const DeviceWork& part : parts) {
    if (caught_signal != 0) break;
    job.run.worker = part.worker;
    job.cases = part.cases;
    const double share = static_cast<double>(part.cases.size()) / static_cast<double>(waiting);
    waiting -= part.cases.size();
    job.suite.budget = &part == &parts.back() ? budget : Deadline(share * budget.left());
    code = worse_exit(code, run(job));
  }
  return code;
}

int tune(const TuneFlags& options, const std::function<int(Job&)>& run) {
  Job job{Job::Kind::kTune, options.work.run_options(), {}, options.suite};
  SuiteOptions& suite = job.suite;
  if (options.budget) {
    suite.budget_seconds = parse_seconds(*options.budget, "--budget");
    suite.budget = Deadline(suite.budget_seconds);
  }
  suite.seed = options.seed;
  if (options.force) suite.force = Force::kYes;
  suite.mode = parse_mode(options.mode);
  if (options.build_timeout)
    job.run.worker.build_timeout = parse_seconds(*options.build_timeout, "--build-timeout");
  job.run.worker.jobs = static_cast<int>(options.jobs);
  job.run.worker.stop = [&suite] { return caught_signal != 0 || suite.budget.passed(); };
  Selection selection = options.work.selection;
  selection.is_whole = [&](const Case& one) { return is_tuned_whole(one, suite.max_builds); };
  job.cases = select_cases(selection);
  if (options.work.farm) {
    options.work.hosts();
    for (const RecordedFormat& one : recorded_formats(suite))
      reject("{} keeps one device's times, so it does not go with --farm", one.flag);
  }
  const std::vector<DeviceWork> parts = options.work.by_device(job);
  open_for_writing(suite.database);
  if (!suite.recordings.empty()) prepare_recording(job, options.work);

  catch_signals();
  int code = kDone;
  try {
    code = run_on_each_device(job, parts, run);
  } catch (const Error& error) {
    // The paths were good when the run began, so it is the host that has failed.
    if (error.code() == StatusCode::kIoError) throw Error(StatusCode::kDeviceError, error.what());
    throw;
  }
  if (caught_signal != 0) code = 128 + caught_signal;
  // Scripts can count on a database after a run that went well, even one that tuned nothing.
  if (code == kDone && file_size(suite.database) <= 0) rewrite_database(suite.database);
  warn_of_orphans(suite.database, warn);
  return code;
}

void add_flags(Command& command, TuneFlags& options) {
  options.work.add_to(command);
  command.option("--db", options.suite.database, "FILE", "the database to add to", true);
  command.option("--mode", options.mode, "MODE", "rapid, normal or exhaustive (normal)");
  command.option("--budget", options.budget, "TIME",
                 "search for this long in all, such as 90s or 2h");
  command.option("--build-timeout", options.build_timeout, "TIME",
                 "give up a candidate's build after this long (5m)");
  command.integer("--seed", options.seed, 0, INT64_MAX, "for the search (0)");
  command.integer(
      "--jobs", options.jobs, 1, 64,
      "programs to compile at once (for a GPU or functions, as cores and memory allow)");
  command.integer("--max-builds", options.suite.max_builds, 1, 1000,
                  "serve all sizes of each of your kernels with this many builds");
  command.flag("--force", options.force, "tune cases that the database has already");
  command.option("--record", options.suite.recordings.folders[RecordingFolders::kCsv], "DIR",
                 "write each case's times as a CSV file");
  command.option("--t4", options.suite.recordings.folders[RecordingFolders::kT4], "DIR",
                 "write each case's trials as T4 results");
}

}  // namespace

void add_tune(Command& root) {
  static TuneFlags options;
  Command command = root.subcommand("tune", "Find each case's fastest launch and store it",
                                    "lwstune tune networks --db tuning.json --budget 10m");
  add_flags(command, options);
  command.action(
      [] { return tune(options, [](Job& job) { return run_tuning(job, options.work); }); });
}

void add_python_tune(Command& root) {
  static TuneFlags options;
  Command command = root.subcommand("python-tune", "", "");
  add_flags(command, options);
  command.action([] { return tune(options, tune_for_python); });
}

}  // namespace lwstune::cli
