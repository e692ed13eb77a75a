#include "cli/python_calls.h"

#include <nlohmann/json.hpp>

#include "backends/device_version.h"
#include "base/diagnostic_json.h"
#include "base/text.h"
#include "boards/host/sysfs_host.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "formats/tuners/t4_writer.h"
#include "runtime/database/json_fields.h"
#include "runtime/database/lookup_access.h"
#include "runtime/database/store.h"
#include "runtime/database/stored_recipe.h"
#include "workloads/devices.h"

namespace lwstune::cli {
namespace {

using namespace internal;

void send_event(const char* name, const Json& value) {
  print_document(compact_json({{name, value}}) + "\n");
  std::fflush(stdout);
}

Json launch_json(const LaunchConfig& winner, const Recipe& recipe) {
  Json launch = to_json(recipe);
  launch["variant"] = winner.variant;
  launch["params"] = to_json(winner)["params"];
  return launch;
}

Json trials_json(const SearchProgress& search, const CaseOutcome& outcome) {
  const auto nanoseconds = [](std::optional<double> amount, double scale) {
    return amount ? Json(std::llround(*amount * scale)) : Json();
  };
  Json trials = Json::array();
  for (const auto& [config, trial] : search.trials_in_order()) {
    const auto full = outcome.full_reasons.find(config);
    trials.push_back({{"configuration", configuration_of(config, search)},
                      {"time_ns", nanoseconds(search.time_ns_of(trial), 1)},
                      {"build_ns", nanoseconds(search.build_seconds_of(config), 1e9)},
                      {"status", invalidity_of(trial)},
                      {"reason", trial.ok() || full == outcome.full_reasons.end() ? trial.reason
                                                                                  : full->second}});
  }
  return trials;
}

class EventSender final : public TuneObserver {
 public:
  void started(const RunContext& context) override {
    device_ = context.device;
    send_event("device", {{"description", context.description}, {"notes", context.notes}});
    for (const std::string& warning : context.warnings) warn(warning);
  }

  void warn(const std::string& message) override { warn_of({message}); }
  void warn_of(const Diagnostic& doubt) override { send_event("warning", doubt); }
  // A notebook's kernel is edited all the time.
  void displaced(const std::string& /*config_id*/, const Entry& /*entry*/) override {}
  bool wants_answers() const override { return true; }

  void progress(const std::string& config_id, double done, size_t total) override {
    send_event("progress", {{"config_id", config_id}, {"share", done / total}});
  }

  void case_ended(const CaseOutcome& outcome) override {
    if (outcome.entry && outcome.entry->throttled)
      warn(outcome.config_id + ": the machine was throttled during the search");
  }

  void answered(const Case& one, const CaseOutcome& outcome, const std::optional<Entry>& entry,
                const SearchProgress& search) override {
    static const std::map<CaseState, const char*> kStates{{CaseState::kNotReached, "not reached"},
                                                          {CaseState::kKept, "kept"},
                                                          {CaseState::kTuned, "tuned"},
                                                          {CaseState::kSkipped, "skipped"},
                                                          {CaseState::kOnlyWrong, "wrong"},
                                                          {CaseState::kNoneRan, "none ran"}};
    Json result{{"config_id", one.config_id},
                {"state", kStates.at(outcome.state)},
                {"reason", outcome.reason},
                {"summary", outcome.family_summary},
                {"selector_failure", outcome.selector_failure.message()},
                {"selector_is_wrong", outcome.selector_failure.code() == StatusCode::kWrongOutput}};
    if (entry && entry->recipe) {
      result.update({{"launch", launch_json(entry->config, *entry->recipe)},
                     {"sizes", one.sizes},
                     {"label", to_string(entry->config)},
                     {"device", device_.name},
                     {"time_ns", entry->time_ns},
                     {"default_time_ns", entry->default_time_ns},
                     {"candidates", entry->candidates},
                     {"evaluated", entry->evaluated},
                     {"finished", entry->finished},
                     {"trials", trials_json(search, outcome)}});
    }
    send_event("result", result);
  }

 private:
  DeviceId device_;
};

// By a selector, or by what pyopencl says of it, which needs no driver here.
DeviceId requested_device(const Json& wanted) {
  if (wanted.is_string()) return choose_device(wanted).devices.front().id;
  const DeviceId device = device_from(wanted).value();
  note_device_version(device, wanted.at("version"));
  return device;
}

int look_up_for_python(const Json& request) {
  const Database database = LookupAccess::from_document(load_with_warnings(request.at("db"), warn));
  const std::string config_id = request.at("config_id");
  std::string hash;
  if (request.contains("source")) {
    require(
        kernel_sources_hash(request["source"], request.at("options"), request.at("include"), hash));
  }
  const AnswerDetails found =
      LookupAccess::best_for(database, requested_device(request.at("device")), config_id, hash);
  if (found.recipe != nullptr && !found.answer.source_changed) {
    Json launch = launch_json(*found.answer.config, *found.recipe);
    launch["selected"] = found.answer.match == Match::kSelected;
    send_event("launch", launch);
  }
  return kDone;
}

}  // namespace

void send_error(const Error& error) { send_event("error", error.diagnostic()); }

int tune_for_python(Job& job) {
  SuiteOptions& suite = job.suite;
  // A call returns the stored entry, and may be forced because that one is wrong.
  if (suite.force != Force::kNo) suite.force = Force::kReplace;
  // A notebook's cell is run again and again as it is.
  suite.has_had_enough = [&suite](const SearchProgress& search) {
    return suite.budget_seconds > 0 && search.budget_seconds >= suite.budget_seconds;
  };
  std::set<std::string> files;
  for (const CasePtr& one : job.cases) {
    for (const std::string& file : paths_of(*one)) files.insert(file);
  }
  send_event("files", files);
  EventSender sender;
  SysfsHost host(job.run.host);
  try {
    tune_suite(job.cases, suite, job.run.worker, host, sender);
  } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): no case has an answer
  }
  return kDone;
}

void add_python_lookup(Command& root) {
  static std::string request;
  Command command = root.subcommand("python-lookup", "", "");
  command.option("request", request, "JSON", "");
  command.action([] { return look_up_for_python(parse_json(request, "the request")); });
}

}  // namespace lwstune::cli
