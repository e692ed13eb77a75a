#include "bench/boards/job.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace lwstune::internal {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkerOptions, device, timeout, jobs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostOptions, cores, max_temperature, sysfs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SiteOptions, worker, host)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Case, config_id, origin, spec, kernel_hash, case_hash, files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SuiteOptions, database, mode, seed, force, record_dir)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BenchPlan, repetitions, processes, min_time, warm_up, cold,
                                   wanted, done)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RoleTiming, ns, launches, launch, source, failure)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CaseTiming, config_id, repetition, process, roles, bad_output,
                                   too_large, host_clock, throttled, temperature, host)

std::string how_to_continue(const Job& job) {
  return job.suite.force ? "the same command without --force continues."
                         : "the same command continues.";
}

Json job_to_json(const Job& job) {
  Json value{{"kind", job.kind},
             {"site", job.site},
             {"cases", job.cases},
             {"suite", job.suite},
             {"plan", job.plan}};
  if (const double left = job.suite.budget.left(); std::isfinite(left)) value["budget"] = left;
  return value;
}

Job job_from_json(const Json& value) {
  Job job{value.at("kind"), value.at("site"), value.at("cases"), value.at("suite"),
          value.at("plan")};
  if (value.contains("budget")) job.suite.budget = Deadline(value["budget"]);
  for (Case& one : job.cases) {
    if (one.kernel_hash.empty()) one = op_case(parse_json(one.spec, one.origin), one.origin);
  }
  return job;
}

Json setting_to_json(const Setting& setting) {
  return {{"device", to_json(setting.device)},
          {"description", setting.description},
          {"notes", setting.notes},
          {"facts", setting.facts}};
}

Setting setting_from_json(const Json& value) {
  return {device_from(value.at("device")).value_or(DeviceId{}), value.at("description"),
          value.at("notes"), value.at("facts")};
}

Json outcome_to_json(const CaseOutcome& outcome) {
  return {{"config_id", outcome.config_id},
          {"state", outcome.state},
          {"entry", outcome.entry ? to_json(*outcome.entry, DeviceId{}) : Json()},
          {"reason", outcome.reason},
          {"seconds", outcome.seconds}};
}

CaseOutcome outcome_from_json(const Json& value) {
  return {value.at("config_id"), value.at("state"), entry_from(value.at("entry")),
          value.at("reason"), value.at("seconds")};
}

Json timing_to_json(const CaseTiming& timing) { return timing; }

CaseTiming timing_from_json(const Json& value) { return value; }

}  // namespace lwstune::internal
