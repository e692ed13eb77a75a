#include "boards/farm_step.h"

#include <nlohmann/json.hpp>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "boards/build_relay.h"
#include "boards/journal.h"

namespace lwstune::internal::inline boards {
namespace {

constexpr double kLeadWaitSeconds = 1;
constexpr unsigned kHandOverMicroseconds = 700000;

class ShardObserver final : public TuneObserver, public BenchObserver {
 public:
  ShardObserver(const Json& assignment, std::function<void(const std::string&)> say)
      : device_(device_from(assignment.at("device")).value_or(DeviceId{})),
        journal_(assignment.at("journal"), assignment.at("identity")),
        say_(std::move(say)) {}

  void started(const RunContext& context) override {
    if (context.device != device_)
      fail(StatusCode::kDeviceError, "the device is now {}", context.description);
    if (keeps_journal) journal_.begin(context);
  }
  void warn(const std::string& message) override { say_("warning: " + message); }
  void progress(const std::string& /*config_id*/, double /*done*/, size_t /*total*/) override {}
  void timed(const CaseTiming& timing) override { journal_.add(timing); }
  void case_ended(const CaseOutcome& outcome) override {
    say_(fmt::format("{}: {}", outcome.config_id,
                     outcome.entry ? to_string(outcome.entry->config) : outcome.reason));
  }

  const BenchJournal& journal() const { return journal_; }
  bool keeps_journal = false;

 private:
  DeviceId device_;
  BenchJournal journal_;
  std::function<void(const std::string&)> say_;
};

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Json run_shard(Board& board, Job job, const Json& assignment, Relay* lead,
               const std::function<void(const std::string&)>& say) {
  ShardObserver observer(assignment, say);
  Json outcomes = Json::array();
  if (job.kind == Job::Kind::kBench) {
    observer.keeps_journal = true;
    job.plan.done = observer.journal().load().repetition_keys();
    board.bench(job, observer);
    say(fmt::format("timed {} cases", job.cases.size()));
    return outcomes;
  }
  if (job.kind == Job::Kind::kCompile) {
    HelperRelay relay(assignment.at("builds"));
    board.help(job, observer, relay);
    return outcomes;
  }
  for (const CaseOutcome& outcome : board.tune(job, observer, lead))
    outcomes.push_back(outcome_to_json(outcome));
  return outcomes;
}

bool are_answered(const std::vector<std::string>& shards, const std::string& folder) {
  return std::ranges::none_of(shards, [&](const std::string& shard) {
    const Json answer = read_message(folder, shard + ".answer");
    return answer.is_null() || answer.contains("failure");
  });
}

// Parallel may start a helper a moment before its lead.
bool has_a_lead(const std::string& builds, const std::vector<std::string>& shards,
                const std::string& folder) {
  for (const Deadline deadline(kLeadWaitSeconds); leads_in(builds) == 0; usleep(20000)) {
    if (deadline.passed() || are_answered(shards, folder)) return false;
  }
  return true;
}

}  // namespace

Cancellation::Cancellation(const std::string& folder)
    : wanted_(open_lock(folder + "/wanted")), working_(open_lock(folder + "/working")) {
  if (flock(wanted_.get(), LOCK_EX) != 0) fail_io(folder + "/wanted", "lock");
}

void Cancellation::cancel() {
  wanted_ = Descriptor();
  flock(working_.get(), LOCK_EX);
}

void write_message(const std::string& folder, const std::string& name, const Json& value) {
  std::string bytes;
  Json::to_cbor({{"value", value}, {"at", seconds_now()}}, bytes);
  replace_file(folder + "/" + name, bytes);
}

Json read_message(const std::string& folder, const std::string& name) {
  const std::string path = folder + "/" + name;
  if (file_size(path) < 0) return {};
  Json note = Json::from_cbor(read_file(path, INT64_MAX));
  // A budget runs on while its shard waits.
  if (member(note["value"], "job").contains("budget")) {
    Json& budget = note["value"]["job"]["budget"];
    budget = budget.get<double>() - (seconds_now() - note["at"].get<double>());
  }
  return note["value"];
}

int run_farm_step(const std::string& task, const std::function<void(const std::string&)>& say) {
  const char* folder = std::getenv(kFarmVariable);
  const char* place = std::getenv(kBoardVariable);
  if (folder == nullptr) reject("only --farm runs this command");
  const Descriptor wanted = open_lock(std::string(folder) + "/wanted");
  const Descriptor working = open_lock(std::string(folder) + "/working");
  const auto is_cancelled = [&] { return flock(wanted.get(), LOCK_SH | LOCK_NB) == 0; };
  if (flock(working.get(), LOCK_SH | LOCK_NB) != 0 || is_cancelled()) return 1;
  const Json farm = read_message(folder, "farm");
  const Json assignment = read_message(folder, task);
  const size_t index = assignment.contains("board") ? assignment["board"].get<size_t>()
                                                    : std::stoul(place != nullptr ? place : "");
  const BoardOptions options{farm.at("hosts").at(index), farm.at("ssh_config"), farm.at("bundle")};
  Job job = job_from_json(assignment.at("job"));
  const bool is_helper = job.kind == Job::Kind::kCompile;
  const std::string builds = text_of(assignment, "builds");
  job.run.worker.stop = [&, budget = job.suite.budget] {
    return budget.passed() || is_cancelled() || (is_helper && leads_in(builds) == 0);
  };
  std::optional<LeadRelay> lead;
  if (job.has_helpers) lead.emplace(builds);
  if (is_helper && !has_a_lead(builds, assignment.at("shards"), folder)) return 0;

  Json answer;
  const Status status = to_status([&] {
    Board board(options, say);
    if (job.kind == Job::Kind::kIdentify) {
      answer["setting"] = context_to_json(board.identify(job.run));
    } else {
      answer["outcomes"] = run_shard(
          board, job, assignment, lead ? &*lead : nullptr,
          [&](const std::string& line) { say(fmt::format("[{}] {}", options.host, line)); });
    }
  });
  if (is_helper) {
    const std::string warned = fmt::format("{}.warned{}", task, index);
    if (!status.ok() && read_message(folder, warned).is_null()) {
      write_message(folder, warned, {{"failure", status.message()}});
      say("warning: no longer compiling on " +
          status.message().substr(0, status.message().find('\n')));
    }
    // A shard that has failed must be back in Parallel's queue before this board is free.
    if (!are_answered(assignment.at("shards"), folder)) usleep(kHandOverMicroseconds);
    return 0;
  }
  const bool board_failed =
      status.code() == StatusCode::kDeviceError || status.code() == StatusCode::kOutOfMemory;
  if (!status.ok()) answer = {{board_failed ? "failure" : "refusal", status.message()}};
  if (board_failed && job.kind != Job::Kind::kIdentify)
    say("warning: a shard failed on " + status.message().substr(0, status.message().find('\n')));
  // A failure does not take the place of what another board has found.
  if (!board_failed || read_message(folder, task + ".answer").is_null())
    write_message(folder, task + ".answer", answer);
  const auto none_ran = [](const Json& outcome) {
    return outcome.at("state") == CaseState::kNoneRan;
  };
  return board_failed || std::ranges::any_of(member(answer, "outcomes"), none_ran) ? 1 : 0;
}

}  // namespace lwstune::internal::inline boards
