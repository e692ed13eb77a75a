// The cases that a command works on, from built-in suites and users' files.
#pragma once

#include "formats/suite/suite.h"

namespace lwstune::internal::inline bench {

struct BuiltInSuite {
  std::string_view name;
  std::string_view text;
};

const std::vector<BuiltInSuite>& built_in_suites();
bool is_built_in_suite(const std::string& name);

struct Selection {
  std::vector<std::string> suites;  // built-in names or files
  std::string filter;               // a regular expression, to be found in the config_id
  std::string shard;                // "I/N"
  SuiteWarnings warn{};
  int64_t draws = 0;                            // covered sizes to add to each family
  std::function<bool(const Case&)> is_whole{};  // its family then goes into one shard
};

// A case that appears twice counts once. Fails if the filter leaves none.
std::vector<CasePtr> select_cases(const Selection& selection, const OnMistake& on_mistake = {});

// The suites that are files, and then the cases' sources and data, each once.
std::vector<std::string> files_of(const std::vector<std::string>& suites,
                                  const std::vector<CasePtr>& cases);

}  // namespace lwstune::internal::inline bench
