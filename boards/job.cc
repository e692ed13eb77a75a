#include "boards/job.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "workloads/worker/case_kinds.h"
#include "workloads/worker/wire.h"

namespace lwstune::internal::inline boards {

using runtime::to_json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkerOptions, device, timeout, build_timeout, jobs, toolchain)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostOptions, cores, max_temperature, sysfs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunOptions, worker, host, environment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RecordingFolders, folders)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SuiteOptions, database, mode, seed, force, recordings,
                                   budget_seconds, max_builds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BenchPlan, repetitions, processes, min_time, warm_up, cold,
                                   wanted, done, earlier_processes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RoleTiming, ns, launches, launch, source, failure)
// Partial results outlast a release, and may lack the later fields.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CaseTiming, config_id, repetition, process, roles,
                                                bad_output, too_large, host_clock, throttled,
                                                temperature, host, output_hash)

std::string how_to_continue(const Job& job) {
  return job.suite.force != Force::kNo ? "the same command without --force continues."
                                       : "the same command continues.";
}

Json job_to_json(const Job& job) {
  Json value{{"kind", job.kind},   {"run", job.run},   {"cases", Json::array()},
             {"suite", job.suite}, {"plan", job.plan}, {"has_helpers", job.has_helpers}};
  for (const CasePtr& one : job.cases) value["cases"].push_back(one->to_json());
  if (job.past) {
    Json& past = value["past"] = Json::array();
    for (const CasePtr& one : job.past->cases) past.push_back(one->to_json());
  }
  if (const double left = job.suite.budget.left(); std::isfinite(left)) value["budget"] = left;
  return value;
}

Job job_from_json(const Json& value) {
  Job job{value.at("kind"),  value.at("run"),  {},
          value.at("suite"), value.at("plan"), value.at("has_helpers").get<bool>()};
  if (value.contains("budget")) job.suite.budget = Deadline(value["budget"]);
  for (const Json& one : value.at("cases")) job.cases.push_back(case_from_json(one));
  // Its database and its working folder come with the files.
  if (value.contains("past")) {
    std::ranges::transform(value["past"], std::back_inserter(job.past.emplace().cases),
                           case_from_json);
  }
  return job;
}

Json context_to_json(const RunContext& context) {
  return {{"device", to_json(context.device)},
          {"description", context.description},
          {"notes", context.notes},
          {"facts", context.facts},
          {"warnings", context.warnings}};
}

RunContext context_from_json(const Json& value) {
  return {device_from(value.at("device")).value_or(DeviceId{}), value.at("description"),
          value.at("notes"), value.at("facts"),
          value.value("warnings", std::vector<std::string>())};
}

Json outcome_to_json(const CaseOutcome& outcome) {
  return {{"config_id", outcome.config_id},
          {"state", outcome.state},
          {"entry", outcome.entry ? to_json(*outcome.entry, DeviceId{}) : Json()},
          {"reason", outcome.reason},
          {"seconds", outcome.seconds},
          {"summary", outcome.family_summary},
          {"selector", {outcome.selector_failure.code(), outcome.selector_failure.message()}},
          {"search",
           {outcome.count_is_exact, outcome.evaluations_at_gain, outcome.seconds_at_gain,
            outcome.can_go_on}}};
}

CaseOutcome outcome_from_json(const Json& value) {
  const Json& search = value.at("search");
  return {.config_id = value.at("config_id"),
          .state = value.at("state"),
          .entry = entry_from(value.at("entry")),
          .reason = value.at("reason"),
          .seconds = value.at("seconds"),
          .count_is_exact = search.at(0),
          .evaluations_at_gain = search.at(1),
          .seconds_at_gain = search.at(2),
          .can_go_on = search.at(3),
          .family_summary = value.at("summary"),
          .selector_failure = {value.at("selector").at(0), value.at("selector").at(1)}};
}

Json timing_to_json(const CaseTiming& timing) { return timing; }

CaseTiming timing_from_json(const Json& value) { return value; }

}  // namespace lwstune::internal::inline boards
