#include "boards/board.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "base/version.h"
#include "boards/cross_compilers.h"
#include "boards/staged_files.h"
#include "runtime/database/store.h"

namespace lwstune::internal::inline boards {

namespace {

constexpr const char* kNeeds64BitDriver =
    "the board's userland is 32-bit, and the bundle, which is 64-bit, cannot load a 32-bit OpenCL "
    "driver. Install a 64-bit one, with the libraries that it needs, and name it with --env "
    "LWSTUNE_OPENCL_LIBRARY=FILE; --device cpu needs none";

}  // namespace

Board::Board(const BoardOptions& options, const std::function<void(const std::string&)>& say)
    : host_(options.host), ssh_(options.host, options.ssh_config) {
  in_context(host_, [&] {
    const Ssh::Probe probe = ssh_.probe();
    has_32_bit_userland_ = probe.has_32_bit_userland;
    bundle_ = bundle_for(probe.machine, options.bundle);
    if (std::ranges::count(probe.bundles, bundle_.hash) > 0) return;
    say(fmt::format("Sending the {} bundle to {}", probe.machine, host_));
    ssh_.install(bundle_);
  });
}

bool Board::may_miss_driver(const Job& job) const {
  return has_32_bit_userland_ && lowercase(trimmed(job.run.worker.device)) != "cpu";
}

RunContext Board::as_seen_from_here(RunContext context, const Job& job) const {
  if (context.device.backend == "cpu" && may_miss_driver(job))
    context.warnings.emplace_back(kNeeds64BitDriver);
  context.description += " on " + host_;
  context.facts["board"] = host_;
  if (const std::string& theirs = context.facts["lwstune_version"]; theirs != version_text()) {
    context.notes.push_back(
        fmt::format("the bundle is lwstune {}, but this is {}; tools/bundle builds a new one",
                    theirs, version_text()));
  }
  return context;
}

Json Board::run(const Job& job, RunObserver& observer, const Listener& listen, Relay* relay) {
  const std::function<bool()>& stop = job.run.worker.stop;
  std::optional<CrossCompilers> compilers;
  if (job.run.worker.toolchain.is_elsewhere) relay = &compilers.emplace(job);
  Link link(ssh_.serving(bundle_),
            {{"protocol", kBoardProtocol}, {"job", job_to_json(job)}, {"files", stage_files(job)}},
            relay);
  bool has_device = false;
  while (const std::optional<Json> event = link.next_event(stop)) {
    const std::string& name = event->begin().key();
    const Json& value = event->front();
    if (name == "done") return value;
    // A board that is stopped before it has all of its job takes that for an error.
    if (name == "stopped" || (name == "error" && stop && stop())) break;
    if (name == "error") {
      // The board's own disk is no fault of the user's input.
      const StatusCode code = value.at(0);
      const bool blames_userland =
          code == StatusCode::kDeviceError && !has_device && may_miss_driver(job);
      fail(code == StatusCode::kIoError ? StatusCode::kDeviceError : code, "{}: {}{}", host_,
           value.at(1).get<std::string>(),
           blames_userland ? std::string("\nnote: ") + kNeeds64BitDriver : "");
    }
    if (name == "started") {
      has_device = true;
      observer.started(as_seen_from_here(context_from_json(value), job));
    }
    if (name == "warning") observer.warn(value);
    if (relay != nullptr) relay->heard(name, value);
    listen(name, value);
  }
  if (stop && stop()) throw Stopped();
  fail(StatusCode::kDeviceError, "{}: the link was lost: {}{}", host_, link.error_output(),
       job.kind == Job::Kind::kIdentify || job.past
           ? ""
           : "\nWhat had finished is saved, and " + how_to_continue(job));
}

RunContext Board::identify(const RunOptions& options) {
  struct ContextCollector final : RunObserver {
    void started(const RunContext& found) override { context = found; }
    void warn(const std::string& /*message*/) override {}
    RunContext context;
  } observer;
  run({.run = options}, observer, [](const std::string&, const Json&) {});
  return observer.context;
}

std::vector<CaseOutcome> Board::tune(const Job& job, TuneObserver& observer, Relay* relay) {
  std::map<std::string, CaseOutcome> ended;
  const auto note = [&](const Json& value) -> const CaseOutcome& {
    return ended[value.at("config_id")] = outcome_from_json(value);
  };
  const Listener listen = [&](const std::string& event, const Json& value) {
    if (event == "update") save_update(job.suite.database, value);
    if (event == "progress") observer.progress(value.at(0), value.at(1), value.at(2));
    if (event == "case") observer.case_ended(note(value));
    if (event != "recording") return;
    // A board may name no file here but its cases' own.
    const std::string config_id = value.at(0);
    if (std::ranges::count(job.cases, config_id, &Case::config_id) == 0) return;
    for (const auto format : RecordingFolders::kFormats) {
      const std::string file = job.suite.recordings.file_of(format, config_id);
      if (value.at(1) == format && !file.empty())
        replace_file(file, value.at(2).get<std::string>());
    }
  };
  try {
    for (const Json& value : run(job, observer, listen, relay)) note(value);
  } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch)
    // The cases that had not ended count as not reached.
  } catch (const Error&) {
    settle_database(job.suite.database);
    throw;
  }
  settle_database(job.suite.database);
  std::vector<CaseOutcome> outcomes;
  outcomes.reserve(job.cases.size());
  for (const CasePtr& one : job.cases) {
    outcomes.push_back(
        ended.try_emplace(one->config_id, CaseOutcome{one->config_id}).first->second);
  }
  return outcomes;
}

void Board::help(const Job& job, TuneObserver& observer, Relay& relay) {
  try {
    run(
        job, observer, [](const std::string&, const Json&) {}, &relay);
  } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): that is how it ends
  }
}

void Board::bench(const Job& job, BenchObserver& observer) {
  run(job, observer, [&](const std::string& event, const Json& value) {
    if (event == "timing") observer.timed(timing_from_json(value));
    if (event == "past timing") observer.past_timed(timing_from_json(value));
    if (event == "changed output") observer.output_changed(value.at(0), value.at(1));
  });
}

}  // namespace lwstune::internal::inline boards
