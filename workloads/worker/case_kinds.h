#pragma once

#include "workloads/case.h"

namespace lwstune::internal::inline workloads {

// The inverse of Case::to_json(), for every kind of case.
CasePtr case_from_json(const Json& value);

}  // namespace lwstune::internal::inline workloads
