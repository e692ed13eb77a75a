#include "workloads/op/op_case.h"

#include <nlohmann/json.hpp>

#include "workloads/op/op_workloads.h"
#include "workloads/target.h"

namespace lwstune::internal::inline workloads {

OpCase::OpCase(CaseFields fields, std::string place) : fields_(std::move(fields)) {
  const Problem parsed = problem();
  config_id = family_hash = parsed.config_id;
  origin = std::move(place);
  speed_bound = SpeedBound::kCopy;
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

Space::Size OpCase::check(Target& target) const {
  if (ClRunner* runner = target.opencl()) return check_cl_problem(problem(), *runner);
  return check_cpu_problem(problem());
}

std::unique_ptr<Workload> OpCase::open(Target& target) const {
  if (ClRunner* runner = target.opencl()) return make_cl_workload(problem(), *runner);
  return make_cpu_workload(problem(), target.hooks());
}

ProgramSource OpCase::default_program(const DeviceLimits& limits) const {
  const ClSpace space = op_->cl_space(problem(), limits);
  return plan_for(space, space.front().preferred).program;
}

std::vector<ProgramSource> OpCase::first_programs(const DeviceLimits& limits,
                                                  const SearchStart& start, size_t most) const {
  const ClSpace space = op_->cl_space(problem(), limits);
  const ListedSpace candidates(cl_candidates(space, limits));
  std::vector<Point> points = initial_design(candidates, start);
  std::ranges::copy(random_fill(candidates, points, start.seed, most), std::back_inserter(points));
  std::vector<ProgramSource> programs;
  programs.reserve(points.size());
  for (const Point& point : points) {
    programs.push_back(plan_for(space, candidates.config_of(point)).program);
  }
  return programs;
}

}  // namespace lwstune::internal::inline workloads
