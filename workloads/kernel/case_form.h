#pragma once

#include "runtime/database/search.h"
#include "spec/kernel/kernel_description.h"

namespace lwstune::internal::inline workloads {

// `work` is the case's item without what is no part of its work, and `data` stands for its files of
// data.
CaseForm form_of_case(Json work, const KernelDescription& description, const std::string& data);

}  // namespace lwstune::internal::inline workloads
