#include "boards/farm.h"

#include <nlohmann/json.hpp>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <list>

#include "base/error.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "boards/farm_step.h"
#include "spec/kernel/parse_context.h"

namespace lwstune::internal::inline boards {
namespace {

constexpr size_t kMostHosts = 1000;
// More than one, so that a fast board takes work off a slow one.
constexpr size_t kShardsForABoard = 3;
constexpr size_t kHelpersForABoard = 3;

// Stands in for ssh. Parallel believes that it logs in to a host called 0, 1 or 2, and so keeps one
// job on each and retries on another. The job itself runs here, and makes its own connection.
constexpr std::string_view kLogin = R"(#!/bin/sh
export LWSTUNE_BOARD="${1#board}"
shift
if [ "$1" = -- ]; then shift; fi
exec sh -c "$*"
)";

bool has_builds_for_all_sizes(const Case& one) {
  return one.rules() != nullptr && one.rules()->builds(ReadOptions().limits()).key.empty();
}

// It names files too. Builds of a function are shared only where the compiler is the same.
std::string kind_name_of(const RunContext& context) {
  const DeviceId& device = context.device;
  const std::string compiler =
      context.facts.contains("compiler") ? context.facts.at("compiler") : "";
  std::string name;
  for (const unsigned char c : lowercase(device.name).substr(0, 60)) {
    if (c < 128 && std::isalnum(c) != 0) {
      name += static_cast<char>(c);
    } else if (!name.empty() && !name.ends_with('-')) {
      name += '-';
    }
  }
  if (!name.empty() && !name.ends_with('-')) name += '-';
  return name + hash_text(compact_json(to_json(device)) + compiler).substr(0, 6);
}

class Farm {
 public:
  Farm(const std::vector<std::string>& hosts, const BoardOptions& options, const Job& job,
       std::function<void(const std::string&)> say)
      : hosts_(hosts), job_(job), say_(std::move(say)) {
    Finished parallel{};
    if (!to_status([&] {
           parallel = run_to_end({"parallel", "--version"});
         }).ok() ||
        !parallel.out.starts_with("GNU parallel")) {
      fail(StatusCode::kDeviceError,
           "--farm needs GNU Parallel (Debian: apt-get install parallel)");
    }
    write_message(
        folder_.path(), "farm",
        {{"hosts", hosts}, {"ssh_config", options.ssh_config}, {"bundle", options.bundle}});
    replace_file(folder_.path() + "/login", kLogin);
  }

  std::vector<BoardKind> run(const JournalNamer& journal_for) {
    std::vector<BoardKind> kinds = sort_boards();
    std::vector<std::vector<std::string>> tasks;
    tasks.reserve(kinds.size());
    for (BoardKind& kind : kinds) tasks.push_back(assign_shards(kind, journal_for));
    {
      std::list<Subprocess> running;
      for (size_t i = 0; i < kinds.size(); ++i) {
        const BoardKind& kind = kinds[i];
        std::vector<std::string> logins;
        logins.reserve(kind.boards.size());
        for (const size_t board : kind.boards) logins.push_back(fmt::format("1/board{}", board));
        start(running,
              {"--ssh", R"(sh "$LWSTUNE_FARM/login")", "--sshlogin", join(logins, ","), "--retries",
               std::to_string(std::max<size_t>(2, logins.size()))},
              with_helpers(kind, tasks[i]));
      }
      wait_for(running);
    }
    // One kind's compiler may refuse a kernel that the others take.
    size_t refusals = 0;
    for (size_t i = 0; i < kinds.size(); ++i) {
      const std::string refusal = gather(kinds[i], tasks[i]);
      if (refusal.empty()) continue;
      if (++refusals == kinds.size()) reject("{}", refusal);
      say_("error: " + refusal);
    }
    return kinds;
  }

 private:
  // No name or path of the user's is in what Parallel gives to a shell.
  void start(std::list<Subprocess>& running, const std::vector<std::string>& options,
             const std::vector<std::string>& tasks) const {
    if (tasks.empty()) return;
    std::vector<std::string> command{
        "env",
        "PARALLEL_SHELL=/bin/sh",
        fmt::format("{}={}", kFarmVariable, folder_.path()),
        "LWSTUNE_PROGRAM=" + std::filesystem::canonical(own_program()).string(),
        "parallel",
        "--plain",
        "--ungroup"};
    command.insert(command.end(), options.begin(), options.end());
    command.insert(command.end(), {R"(exec "$LWSTUNE_PROGRAM" farm-step)", ":::"});
    command.insert(command.end(), tasks.begin(), tasks.end());
    running.emplace_back(command, Subprocess::Options{{-1, STDERR_FILENO, STDERR_FILENO}});
  }

  void wait_for(std::list<Subprocess>& running) {
    // The shards keep to the budget themselves.
    const auto interrupted = [&] {
      return job_.run.worker.stop && job_.run.worker.stop() && !job_.suite.budget.passed();
    };
    while (std::ranges::any_of(running, &Subprocess::is_running) && !interrupted()) usleep(20000);
    if (!interrupted()) return;
    running.clear();
    cancellation_.cancel();
    throw Stopped();
  }

  std::vector<BoardKind> sort_boards() {
    std::vector<std::string> tasks;
    for (size_t i = 0; i < hosts_.size(); ++i) {
      write_message(folder_.path(), tasks.emplace_back(fmt::format("board{}", i)),
                    {{"board", i}, {"job", job_to_json({.run = job_.run})}});
    }
    std::list<Subprocess> running;
    start(running, {"--jobs", "16"}, tasks);
    wait_for(running);

    std::vector<BoardKind> kinds;
    for (size_t i = 0; i < hosts_.size(); ++i) {
      const Json answer = answer_to(tasks[i]);
      if (answer.contains("refusal")) reject("{}", text_of(answer, "refusal"));
      if (!answer.contains("setting")) {
        say_("warning: left out " + (answer.is_null() ? hosts_[i] : text_of(answer, "failure")));
        continue;
      }
      const RunContext context = context_from_json(answer["setting"]);
      for (const std::string& note : context.notes)
        say_(fmt::format("[{}] note: {}", hosts_[i], note));
      for (const std::string& warning : context.warnings)
        say_(fmt::format("[{}] warning: {}", hosts_[i], warning));
      const auto runs_there = [&](const CasePtr& one) {
        return one->runs_on(context.device.backend);
      };
      if (!std::ranges::all_of(job_.cases, runs_there)) {
        say_(fmt::format("warning: left out {}: the suite's kernels need an OpenCL device",
                         hosts_[i]));
        continue;
      }
      say_("Device: " + context.description);
      auto kind = std::ranges::find(kinds, kind_name_of(context), &BoardKind::name);
      if (kind == kinds.end()) kind = kinds.insert(kind, {context, kind_name_of(context), {}});
      kind->boards.push_back(i);
    }
    if (kinds.empty()) fail(StatusCode::kDeviceError, "none of the boards can be used");
    return kinds;
  }

  Json assignment_for(const BoardKind& kind) const {
    const std::string builds = fmt::format("{}/{}.builds", folder_.path(), kind.name);
    std::filesystem::create_directory(builds);
    return {{"device", to_json(kind.context.device)},
            {"journal", ""},
            {"identity", ""},
            {"builds", builds}};
  }

  bool shares_builds(const BoardKind& kind, const std::vector<CasePtr>& cases) const {
    return job_.kind == Job::Kind::kTune && kind.boards.size() > 1 &&
           !job_.run.worker.toolchain.is_elsewhere &&
           std::ranges::any_of(cases, [](const CasePtr& one) { return one->rules() != nullptr; });
  }

  // A board for which no shard is left compiles and times for those that have one. Each helper ends
  // when no shard is running, so that one that has failed finds a board, and later helpers serve
  // that.
  std::vector<std::string> with_helpers(const BoardKind& kind,
                                        std::vector<std::string> tasks) const {
    if (!shares_builds(kind, job_.cases)) return tasks;
    Job help{.kind = Job::Kind::kCompile, .run = job_.run};
    std::ranges::copy_if(job_.cases, std::back_inserter(help.cases),
                         [](const CasePtr& one) { return one->rules() != nullptr; });
    Json assignment = assignment_for(kind);
    assignment.update({{"job", job_to_json(help)}, {"shards", tasks}});
    write_message(folder_.path(), kind.name + ".help", assignment);
    tasks.insert(tasks.end(), kHelpersForABoard * kind.boards.size(), kind.name + ".help");
    return tasks;
  }

  std::vector<std::string> assign_shards(BoardKind& kind, const JournalNamer& journal_for) const {
    Json assignment = assignment_for(kind);
    if (job_.kind == Job::Kind::kBench) {
      assignment["journal"] = journal_for(kind);
      assignment["identity"] = run_identity(job_, kind.name);
      kind.journal.emplace(assignment["journal"], assignment["identity"]);
    }
    // Under a budget a shard that had to wait for a board would have no time left.
    const bool one_each = std::isfinite(job_.suite.budget.left()) || kind.boards.size() == 1;
    const auto is_whole = [this](const Case& one) {
      return job_.kind == Job::Kind::kTune &&
             (is_tuned_whole(one, job_.suite.max_builds) || has_builds_for_all_sizes(one));
    };
    const auto shards =
        deal_cases(job_.cases, kind.boards.size() * (one_each ? 1 : kShardsForABoard), is_whole);
    std::vector<std::string> tasks;
    for (size_t shard = 0; shard < shards.size(); ++shard) {
      Job part = job_;
      part.cases = shards[shard];
      part.has_helpers = shares_builds(kind, part.cases);
      assignment["job"] = job_to_json(part);
      write_message(folder_.path(), tasks.emplace_back(fmt::format("{}.{}", kind.name, shard)),
                    assignment);
    }
    return tasks;
  }

  Json answer_to(const std::string& task) const {
    return read_message(folder_.path(), task + ".answer");
  }

  // Returns what a board found wrong with the job, if anything.
  std::string gather(BoardKind& kind, const std::vector<std::string>& tasks) const {
    std::map<std::string, CaseOutcome> found;
    std::string refusal;
    for (const std::string& task : tasks) {
      const Json answer = answer_to(task);
      if (answer.contains("refusal")) refusal = text_of(answer, "refusal");
      kind.failed_shards += answer.contains("outcomes") ? 0 : 1;
      for (const Json& value : member(answer, "outcomes"))
        found[value.at("config_id")] = outcome_from_json(value);
    }
    for (const CasePtr& one : job_.cases) {
      kind.outcomes.push_back(
          found.try_emplace(one->config_id, CaseOutcome{one->config_id}).first->second);
    }
    return refusal;
  }

  const std::vector<std::string>& hosts_;
  const Job& job_;
  std::function<void(const std::string&)> say_;
  TemporaryFolder folder_;
  Cancellation cancellation_{folder_.path()};
};

}  // namespace

std::vector<std::string> parse_hosts(std::string_view text, const std::string& name) {
  std::vector<std::string> hosts;
  size_t number = 0;
  for (const std::string_view line :
       split(text, text.find('\n') == std::string_view::npos ? "\r" : "\n")) {
    ++number;
    const std::string host(trimmed(line.substr(0, line.find('#'))));
    if (host.empty() || std::ranges::count(hosts, host) > 0) continue;
    in_context(fmt::format("{}: line {}", name, number), [&] { check_host_name(host); });
    hosts.push_back(host);
    if (hosts.size() > kMostHosts) reject("{}: past the limit of {} hosts", name, kMostHosts);
  }
  if (hosts.empty()) reject("{}: it names no host", name);
  return hosts;
}

std::vector<BoardKind> run_on_farm(const std::vector<std::string>& hosts,
                                   const BoardOptions& options, const Job& job,
                                   const JournalNamer& journal_for,
                                   const std::function<void(const std::string&)>& say) {
  return Farm(hosts, options, job, say).run(journal_for);
}

}  // namespace lwstune::internal::inline boards
