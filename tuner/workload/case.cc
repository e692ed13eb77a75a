#include "tuner/workload/case.h"

#include <nlohmann/json.hpp>

#include "tuner/io/json.h"

namespace lwstune::internal {

Case op_case(const CaseFields& fields, std::string origin) {
  const Problem problem = parse_problem(fields);
  return {problem.config_id, std::move(origin), compact_json(fields), problem.def};
}

}  // namespace lwstune::internal
