#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "workloads/case.h"

namespace lwstune::internal {

constexpr int64_t kMaxSuiteBytes = int64_t{16} << 20;
constexpr size_t kMaxCases = 100000;

// Expands the lists in each case. A failure names `file`, the case and the field.
std::vector<CasePtr> parse_suite(std::string_view text, const std::string& file);

}  // namespace lwstune::internal
