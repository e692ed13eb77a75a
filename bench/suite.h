#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tuner/workload/case.h"

namespace lwstune::internal {

constexpr int64_t kMaxSuiteBytes = int64_t{16} << 20;
constexpr size_t kMaxCases = 100000;

struct BuiltInSuite {
  std::string_view name;
  std::string_view text;
};

const std::vector<BuiltInSuite>& built_in_suites();

// Expands the lists in each case. A failure names `file`, the case and the field.
std::vector<Case> parse_suite(std::string_view text, const std::string& file);

struct Selection {
  std::vector<std::string> suites;  // built-in names or files
  std::string filter;               // a regular expression, to be found in the config_id
  std::string shard;                // "I/N"
};

// A case that stands twice counts once. Fails if the filter leaves none.
std::vector<Case> select_cases(const Selection& selection);

}  // namespace lwstune::internal
