#include "workloads/ops/op_case.h"

#include <nlohmann/json.hpp>

#include "workloads/ops/op_workloads.h"
#include "workloads/target.h"

namespace lwstune::internal {

OpCase::OpCase(CaseFields fields, std::string origin)
    : Case("", std::move(origin)), fields_(std::move(fields)) {
  const Problem parsed = problem();
  config_id = parsed.config_id;
  op_ = parsed.def;
}

CasePtr OpCase::from_json(const Json& value) {
  return std::make_shared<OpCase>(value.at("fields").get<CaseFields>(), value.at("origin"));
}

Json OpCase::to_json() const { return {{"kind", kKind}, {"fields", fields_}, {"origin", origin}}; }

std::string OpCase::source_hash(const std::string& backend) const {
  return internal::source_hash(*op_, backend);
}

bool OpCase::is_worth_borrowing(const LaunchConfig& config) const {
  return op_->is_worth_borrowing(problem(), config);
}

CasePtr OpCase::relocated(const std::string& /*root*/) const {
  return std::make_shared<OpCase>(*this);
}

std::unique_ptr<Workload> OpCase::open(Target& target) const {
  if (ClRunner* runner = target.opencl()) return make_cl_workload(problem(), *runner);
  return make_cpu_workload(problem(), target.hooks());
}

std::optional<ProgramSource> OpCase::default_program(const ClLimits& limits) const {
  const ClSpace space = op_->cl_space(problem(), limits);
  return plan_for(space, space.front().preferred).program;
}

std::vector<ProgramSource> OpCase::first_programs(const ClLimits& limits, const SearchStart& start,
                                                  size_t most) const {
  const ClSpace space = op_->cl_space(problem(), limits);
  const std::vector<LaunchConfig> candidates = cl_candidates(space, limits);
  std::vector<ProgramSource> programs;
  for (const size_t i : initial_design(candidates, start).order) {
    ProgramSource program = plan_for(space, candidates[i]).program;
    if (std::ranges::count(programs, program) == 0) programs.push_back(std::move(program));
    if (programs.size() == most) break;
  }
  return programs;
}

}  // namespace lwstune::internal
