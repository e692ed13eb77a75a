#include "workloads/worker/case_kinds.h"

#include <nlohmann/json.hpp>

#include "workloads/kernel/kernel_case.h"
#include "workloads/op/op_case.h"

namespace lwstune::internal::inline workloads {

CasePtr case_from_json(const Json& value) {
  static const std::map<std::string, CasePtr (*)(const Json&)> kReaders{
      {OpCase::kKind, OpCase::from_json}, {KernelCase::kKind, KernelCase::from_json}};
  return kReaders.at(value.at("kind"))(value);
}

}  // namespace lwstune::internal::inline workloads
