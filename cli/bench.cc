#include <algorithm>
#include <filesystem>
#include <iterator>

#include "analysis/against/bench_binary.h"
#include "analysis/compare/turns.h"
#include "analysis/git/checkout.h"
#include "analysis/report/report.h"
#include "base/error.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "base/version.h"
#include "bench/timing/google_benchmark.h"
#include "bench/timing/results_json.h"
#include "boards/farm.h"
#include "boards/host/sysfs_host.h"
#include "cli/bench_progress.h"
#include "cli/commands.h"
#include "cli/commit_gate.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/overwrite_guard.h"
#include "cli/past_suite.h"
#include "cli/piped_database.h"
#include "cli/verdict.h"

namespace lwstune::cli {
namespace {

using namespace internal;

// Five give a comparison something to go on. A gate is worth twice that.
constexpr int kUsualProcesses = 5;
constexpr int kProcessesForAGate = 10;

struct BenchFlags {
  WorkOptions work;
  VerdictOptions verdict;
  std::string database;
  std::string out;
  std::optional<std::string> against;
  std::optional<std::string> against_database;
  std::optional<std::string> against_commit;
  std::optional<std::string> commit;
  int64_t processes = 0;
  bool cold = false;
  std::vector<std::string> library_flags;

  bool is_gate() const { return against || against_commit; }
};

std::vector<std::string> library_flags(const BenchFlags& flags) {
  std::vector<std::string> all = flags.library_flags;
  if (!flags.out.empty()) all.push_back("--benchmark_out=" + flags.out);
  return all;
}

class BenchCommand {
 public:
  explicit BenchCommand(const BenchFlags& flags)
      : flags_(flags),
        library_(library_flags(flags)),
        out_(library_.out_file()),
        job_{Job::Kind::kBench,
             flags.work.run_options(),
             select_cases(flags.work.selection),
             {flags.database}} {
    const std::vector<DeviceWork> parts = flags.work.by_device(job_);
    if (parts.size() > 1)
      reject(
          "results are of one device, and these cases need two: give --device cpu for the "
          "functions, and another for the rest");
    job_.run.worker = parts.front().worker;
    job_.cases = parts.front().cases;
    check_flags();
    if (flags.database.empty()) return;
    job_.suite.database = piped_.rereadable(flags.database);
    require(database_.load(job_.suite.database));
  }

  int run() {
    if (job_.cases.empty()) {
      say("This shard has no cases.");
      if (!out_.empty() && !flags_.work.farm) replace_file(out_, kNoResults);
      return kDone;
    }
    const std::optional<BenchPlan> plan =
        library_.plan(job_.cases, static_cast<int>(flags_.processes),
                      flags_.is_gate() ? kProcessesForAGate : kUsualProcesses);
    if (!plan) return kDone;
    job_.plan = *plan;
    job_.plan.cold = flags_.cold;
    if (flags_.against) return against_baseline();
    if (flags_.against_commit) return against_commit(*flags_.against_commit);
    if (flags_.work.farm) return on_farm();
    return flags_.work.on ? on_board() : here();
  }

 private:
  void check_flags() const {
    const WorkOptions& work = flags_.work;
    flags_.verdict.check();
    if (flags_.against && (work.on || work.farm)) {
      reject("--against runs both builds on this machine; for a board, compare two runs");
    }
    if (flags_.against && flags_.against_commit)
      reject("give one of --against and --against-commit");
    if (flags_.against_commit && work.farm)
      reject("--against-commit needs one device: give --on in place of --farm");
    if (!flags_.against && flags_.against_database) reject("--against-db goes with --against");
    if (!flags_.is_gate() && flags_.verdict.given())
      reject(
          "the options of compare, such as --threshold and --format, go with --against or "
          "--against-commit");
    check_counter();
    if ((flags_.against || work.farm) && !library_.writes_json())
      reject("--against and --farm need results as JSON");
    if (work.farm && out_.empty())
      reject("--farm needs --out, a folder for the results and the report");
    if (work.farm) {
      prepare_folder(out_, "--out");
      check_own_output(out_ + "/report.html", FileKind::kReport);
    } else if (!out_.empty()) {
      check_own_output(out_, FileKind::kResults);
    }
  }

  // Before the run, which may be long.
  void check_counter() const {
    const std::string counter = flags_.verdict.counter_name();
    if (counter.empty()) return;
    if (counter != kBytesCounter && counter != kFlopsCounter)
      reject("--counter: the counters of bench are {} and {}", kBytesCounter, kFlopsCounter);
    const bool of_bytes = counter == kBytesCounter;
    const auto has_it = [&](const CasePtr& one) {
      return (of_bytes ? one->work.bytes : one->work.flops) > 0;
    };
    if (!job_.cases.empty() && std::ranges::none_of(job_.cases, has_it))
      reject("--counter: no case states its '{}'", of_bytes ? "bytes" : "flops");
  }

  void check_own_output(const std::string& file, FileKind kind) const {
    std::vector<std::string> inputs = inputs_of(flags_.work, job_.cases);
    inputs.insert(inputs.end(), {flags_.database, flags_.against_database.value_or(""),
                                 flags_.against.value_or("")});
    check_output(file, kind, inputs);
  }

  std::string commit_of_run() const {
    if (std::ranges::any_of(job_.cases, [](const CasePtr& one) { return one->files() != nullptr; }))
      return commit_of_files(files_of(flags_.work.selection.suites, job_.cases));
    // The built-in ops are lwstune's own code.
    const std::string commit = commit_in(".");
    return commit.empty() ? built_commit() : commit;
  }

  GoogleBenchmark::Output publish(BenchRecord& record, const std::string& file) const {
    if (const std::string commit = flags_.commit ? *flags_.commit : commit_of_run();
        !commit.empty())
      record.context.facts["commit"] = commit;
    record.context.facts["cache_state"] = flags_.cold ? "cold" : "warm";
    record.context.facts["processes"] = std::to_string(job_.plan.processes);
    if (!flags_.database.empty()) record.context.facts["database"] = flags_.database;
    GoogleBenchmark::Output output = library_.play_back(job_.cases, job_.plan, record);
    if (!file.empty()) replace_file(file, output.file);
    return output;
  }

  int conclude(BenchRecord& record) const {
    const std::string display = publish(record, out_).display;
    print_document(library_.displays_table() ? printable(display) : display);
    // Another format on standard output must be all that is there.
    if (library_.displays_table()) print("");
    return report_benchmarks(job_.cases, record, library_.displays_table());
  }

  void time_here(const Job& job, BenchObserver& observer) const {
    SysfsHost host(job.run.host);
    time_cases(job.cases, database_, job.plan, job.run.worker, host, observer, job.past);
  }

  int here() {
    BenchProgress progress(job_);
    time_here(job_, progress);
    return conclude(progress.record);
  }

  int on_board() {
    const bool has_file = !out_.empty() && !out_.starts_with("/dev/");
    const std::string partial = (has_file ? out_ : "lwstune-bench") + ".partial";
    check_own_output(partial, FileKind::kPartialResults);
    Board board(flags_.work.board(), say);
    const BenchJournal journal(partial, run_identity(job_, *flags_.work.on));
    BenchProgress progress(job_, &journal);
    job_.plan.done = progress.record.repetition_keys();
    if (!job_.plan.done.empty())
      say(fmt::format("Continuing after {} repetitions.", job_.plan.done.size()));
    board.bench(job_, progress);
    const int code = conclude(progress.record);
    journal.remove();
    return code;
  }

  int on_farm() {
    int code = kDone;
    std::vector<std::string> files;
    const auto file_of = [&](const BoardKind& kind) {
      return fmt::format("{}/{}.json", out_, kind.name);
    };
    const auto journal_for = [&](const BoardKind& kind) {
      check_own_output(file_of(kind), FileKind::kResults);
      std::string journal = file_of(kind) + ".partial";
      check_own_output(journal, FileKind::kPartialResults);
      return journal;
    };
    for (const BoardKind& kind :
         run_on_farm(flags_.work.hosts(), flags_.work.board(), job_, journal_for, say)) {
      BenchRecord record = kind.journal->load();
      if (kind.failed_shards > 0) {
        say(fmt::format("error: {}: {} shards failed on every board; {}", kind.context.device.name,
                        kind.failed_shards, how_to_continue(job_)));
        code = worse_exit(code, kDeviceFailed);
        continue;
      }
      files.push_back(file_of(kind));
      publish(record, files.back());
      print(fmt::format("{}: {}", kind.context.device.name, files.back()));
      code = worse_exit(code, report_benchmarks(job_.cases, record, true));
      kind.journal->remove();
    }
    if (files.empty()) return code;
    replace_file(out_ + "/report.html", make_report(files, {}, warn));
    say(fmt::format("The report is {}/report.html", out_));
    return code;
  }

  BenchBinary binary(const std::string& program, const std::string& database) const {
    std::vector<std::string> arguments;
    for (const std::string& flag : flags_.library_flags) {
      if (flag.starts_with("--benchmark_filter=")) arguments.push_back(flag);
    }
    if (!database.empty()) arguments.push_back("--db=" + database);
    return {program, arguments, job_.plan, job_.run.host, flags_.verdict.counter_name()};
  }

  Round extra_round(const BenchBinary& baseline, const BenchBinary& own,
                    const std::vector<std::string>& config_ids, int process) const {
    announce_further_process(config_ids, process);
    WorkOptions some = flags_.work;
    some.selection.filter = filter_for(config_ids);
    some.selection.shard.clear();
    Round round;
    if (base_goes_first(process)) round.base = baseline.run_process(process, some.as_arguments());
    round.fresh = own.run_process(process, some.as_arguments());
    if (!base_goes_first(process)) round.base = baseline.run_process(process, some.as_arguments());
    return round;
  }

  int against_baseline() {
    const BenchBinary baseline = binary(
        *flags_.against, flags_.against_database ? piped_.rereadable(*flags_.against_database)
                                                 : job_.suite.database);
    const BenchBinary own = binary(own_program(), job_.suite.database);
    Results base;
    BenchProgress progress(job_, nullptr, [&](int process) {
      add_process(base, baseline.run_process(process, flags_.work.as_arguments()));
    });
    const Stopwatch watch;
    time_here(job_, progress);
    Results fresh = parse_results(publish(progress.record, out_).file, "the new results",
                                  flags_.verdict.counter_name());
    return flags_.verdict.give(compare_in_turns(
        std::move(base), std::move(fresh), flags_.verdict.compare_options(), job_.plan.processes,
        watch.seconds(), [&](const std::vector<std::string>& config_ids, int process) {
          return extra_round(baseline, own, config_ids, process);
        }));
  }

  int against_commit(const std::string& revision) {
    const auto past = in_context("--against-commit", [&] {
      return std::make_unique<PastSuite>(revision, flags_.work, job_);
    });
    say(fmt::format("Against commit {}", past->commit()));
    std::vector<CasePtr>& past_cases = job_.past.emplace(past->version()).cases;
    // For the cases that have vanished since. It fails if there are none to time.
    std::ignore =
        to_status([&] { job_.plan.wanted.merge(library_.plan(past_cases, 0, 1).value().wanted); });
    std::optional<Board> board;
    if (flags_.work.on) board.emplace(flags_.work.board(), say);
    const CommitGate gate{flags_.verdict.compare_options(), flags_.verdict.counter_name(),
                          [&](const Job& job, BenchObserver& observer) {
                            board ? board->bench(job, observer) : time_here(job, observer);
                          },
                          [&](BenchRecord& record) {
                            if (!out_.empty()) publish(record, out_);
                            report_benchmarks(job_.cases, record, false);
                          }};
    RunComparison comparison = gate.judge(job_);
    std::ranges::copy(past->warnings(), std::back_inserter(comparison.warnings));
    return flags_.verdict.give(comparison);
  }

  const BenchFlags& flags_;
  GoogleBenchmark library_;
  std::string out_;
  Job job_;
  PipedDatabases piped_;
  Database database_;
};

}  // namespace

void add_bench(Command& root) {
  static BenchFlags flags;
  Command command = root.subcommand(
      "bench", "Time tuned against default against a plain copy; takes any --benchmark_* flag",
      "lwstune bench large --db tuning.json --out results.json --processes 10");
  flags.work.add_to(command);
  command.option("--db", flags.database, "FILE", "the database that `tuned` comes from");
  command.option("--out", flags.out, "FILE",
                 "write Google Benchmark's JSON here; with --farm, a folder");
  command.integer("--processes", flags.processes, 1, 1000,
                  "fresh processes to repeat each case in (5)");
  command.integer("--draw", flags.work.selection.draws, 1, 10000,
                  "add this many covered sizes that were not tuned, the same in every run");
  command.flag("--cold", flags.cold, "empty the caches before each launch");
  command.option("--commit", flags.commit, "TEXT",
                 "the commit to record (that of the suite's checkout)");
  command.option("--against", flags.against, "PROGRAM",
                 "take turns with another build of lwstune, and compare");
  command.option("--against-db", flags.against_database, "FILE",
                 "that build's database (the one in --db)");
  command.option("--against-commit", flags.against_commit, "REV",
                 "take turns with the suite, sources and database of that commit, and compare");
  flags.verdict.add_to(command);
  command.leftovers(flags.library_flags);
  command.action([] { return BenchCommand(flags).run(); });
}

}  // namespace lwstune::cli
