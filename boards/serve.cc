#include "boards/serve.h"

#include <nlohmann/json.hpp>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "boards/host/sysfs_host.h"
#include "boards/shared_builds.h"
#include "boards/staged_files.h"

namespace lwstune::internal::inline boards {
namespace {

class Reporter final : public TuneObserver, public BenchObserver {
 public:
  explicit Reporter(const Job& job) : job_(job) {}

  void started(const RunContext& context) override {
    send_event("started", context_to_json(context));
  }
  void warn(const std::string& message) override { send_event("warning", message); }
  void timed(const CaseTiming& timing) override { send_event("timing", timing_to_json(timing)); }
  void past_timed(const CaseTiming& timing) override {
    send_event("past timing", timing_to_json(timing));
  }
  void output_changed(const std::string& config_id, const std::string& how) override {
    send_event("changed output", Json::array({config_id, how}));
  }
  void saved(const Json& update) override { send_event("update", update); }

  void progress(const std::string& config_id, double done, size_t total) override {
    if (!next_progress_.passed()) return;
    next_progress_ = Deadline(0.1);
    send_event("progress", {config_id, done, total});
  }

  void recorded(const std::string& config_id) override {
    for (const auto format : RecordingFolders::kFormats) {
      const std::string file = job_.suite.recordings.file_of(format, config_id);
      if (file_size(file) > 1)
        send_event("recording", {config_id, format, read_file(file, INT64_MAX)});
    }
  }

  void case_ended(const CaseOutcome& outcome) override {
    send_event("case", outcome_to_json(outcome));
  }

 private:
  const Job& job_;
  Deadline next_progress_{0};
};

// The board to itself, and an empty folder. Two runs at once would spoil each other's times.
class BoardLock {
 public:
  BoardLock(const std::string& home, const std::function<bool()>& stop) {
    // Boards may share a home folder.
    utsname system{};
    uname(&system);
    folder_ = fmt::format("{}/jobs/{}", home, system.nodename);
    std::filesystem::create_directories(home + "/jobs");
    lock_ = open_lock(folder_ + ".lock");
    for (int tries = 0; flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         ++tries) {
      if (tries == 20) send_event("warning", "another run is using the board; waiting for it");
      if (stop()) throw Stopped();
      usleep(50000);
    }
    std::filesystem::remove_all(folder_);
    std::filesystem::create_directory(folder_);
    std::filesystem::permissions(folder_, std::filesystem::perms::owner_all);
  }
  ~BoardLock() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }
  BoardLock(const BoardLock&) = delete;
  BoardLock& operator=(const BoardLock&) = delete;

  const std::string& folder() const { return folder_; }

 private:
  std::string folder_;
  Descriptor lock_;
};

// Only workers load a driver. Each is a new program, so even the dynamic loader sees these.
void set_environment(const std::map<std::string, std::string>& variables) {
  for (const auto& [name, value] : variables) {
    if (setenv(name.c_str(), value.c_str(), 1) != 0)
      fail(StatusCode::kDeviceError, "--env: cannot set {}: {}", name, std::strerror(errno));
  }
}

// Returns the outcomes of a tuning job.
Json do_job(Job& job, const Json& files, const std::string& home, BoardInput& input) {
  Reporter reporter(job);
  Json outcomes = Json::array();
  Toolchain& toolchain = job.run.worker.toolchain;
  if (!toolchain.program.empty() && !toolchain.is_elsewhere)
    toolchain = find_toolchain(toolchain.program);
  if (job.kind == Job::Kind::kIdentify) {
    const SysfsHost host(job.run.host);
    reporter.started(describe_run(RemoteWorkload(job.run.worker), host));
    return outcomes;
  }
  const BoardLock board_lock(home, job.run.worker.stop);
  const std::string root = unpack_staged_files(files, board_lock.folder(), job);
  SysfsHost host(job.run.host);
  if (job.kind == Job::Kind::kCompile) {
    compile_for_others(job, root, input, [&](const RemoteWorkload& worker) {
      reporter.started(describe_run(worker, host));
    });
    return outcomes;
  }
  HelpingBoards helpers(input, root, job);
  if (job.has_helpers || toolchain.is_elsewhere) job.run.worker.other_compilers = &helpers;
  if (job.kind == Job::Kind::kBench) {
    Database database;
    require(database.load(job.suite.database));
    time_cases(job.cases, database, job.plan, job.run.worker, host, reporter, job.past);
    return outcomes;
  }
  for (const CaseOutcome& outcome :
       tune_suite(job.cases, job.suite, job.run.worker, host, reporter)) {
    outcomes.push_back(outcome_to_json(outcome));
  }
  return outcomes;
}

}  // namespace

int serve_as_board(const char* home) {
  // It would end this process before it had cleared its files away.
  std::signal(SIGPIPE, [](int) {});
  BoardInput input;
  const Status status = to_status([&] {
    Json message = input.receive_job();
    if (message.at("protocol") != kBoardProtocol) {
      reject("the bundle is of another release; build it again with tools/bundle");
    }
    Job job = job_from_json(message.at("job"));
    set_environment(job.run.environment);
    job.run.worker.stop = [&] { return input.has_gone() || job.suite.budget.passed(); };
    try {
      send_event("done", do_job(job, message.at("files"), home, input));
    } catch (const Stopped&) {
      send_event("stopped", true);
    }
  });
  if (!status.ok()) send_event("error", {status.code(), status.message()});
  return 0;
}

}  // namespace lwstune::internal::inline boards
