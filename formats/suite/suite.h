#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "workloads/case.h"

namespace lwstune::internal::inline formats {

constexpr int64_t kMaxSuiteBytes = int64_t{16} << 20;
constexpr size_t kMaxCases = 100000;

// Hears of a mistake, which then costs only the case or the file that has it.
using OnMistake = std::function<void(const std::string&)>;
// Runs `action`, whose failure goes to `on_mistake` if there is one.
void reporting_to(const OnMistake& on_mistake, const std::function<void()>& action);

using SuiteWarnings = std::function<void(const std::string&)>;

// Expands the lists in each case. It also takes a T1 problem. A failure names `file`, the case and
// the field. A case with `covers` gets `draws` more sizes, which are the same every time.
std::vector<CasePtr> parse_suite(std::string_view text, const std::string& file,
                                 const OnMistake& on_mistake = {}, const SuiteWarnings& warn = {},
                                 size_t draws = 0);

// Of the suite of a recording: its one case at each size, which cannot run. It needs no source.
std::vector<CasePtr> parse_recorded_suite(std::string_view text, const std::string& file);

// The suite that parse_suite() reads a T1 problem as.
Json suite_from_t1(std::string_view text, const std::string& file, const SuiteWarnings& warn);

}  // namespace lwstune::internal::inline formats
