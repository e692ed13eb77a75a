// A case of a built-in op.
#pragma once

#include "kernels/problem.h"
#include "workloads/case.h"

namespace lwstune::internal::inline workloads {

class OpCase final : public Case, KnownPrograms {
 public:
  static constexpr const char* kKind = "op";

  // A failure names the field.
  OpCase(CaseFields fields, std::string place);
  static CasePtr from_json(const Json& value);
  Json to_json() const override;

  Problem problem() const { return parse_problem(fields_); }

  std::string source_hash(const std::string& backend) const override;
  bool is_worth_borrowing(const LaunchConfig& config) const override;
  bool runs_on(const std::string& /*backend*/) const override { return true; }
  const KnownPrograms* known_programs() const override { return this; }
  Space::Size check(Target& target) const override;
  std::unique_ptr<Workload> open(Target& target) const override;

 private:
  ProgramSource default_program(const DeviceLimits& limits) const override;
  std::vector<ProgramSource> first_programs(const DeviceLimits& limits, const SearchStart& start,
                                            size_t most) const override;

  CaseFields fields_;
  const OpDef* op_;
};

}  // namespace lwstune::internal::inline workloads
