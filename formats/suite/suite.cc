#include "formats/suite/suite.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <filesystem>
#include <ranges>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "formats/suite/covered_case.h"
#include "formats/t1/t1.h"
#include "spec/kernel/kernel_description.h"
#include "workloads/kernel/kernel_case.h"
#include "workloads/op/op_case.h"

namespace lwstune::internal::inline formats {
namespace {

std::string field_text(const Json& value) {
  if (value.is_string()) return value;
  // One spelling for 4, 4.0 and 4e0, since a user's sizes are hashed as text.
  if (value.is_number_float() && std::abs(value.get<double>()) < 1e15 &&
      value == std::trunc(value.get<double>())) {
    return std::to_string(value.get<int64_t>());
  }
  if (value.is_number() || value.is_boolean()) return compact_json(value);
  reject("it must be text, a number, true or false, or a list of them to sweep, not {}",
         value.type_name());
}

size_t sweep_size(const Json& lists) {
  size_t count = 1;
  for (const Json& value : lists) {
    if (value.is_array()) count = std::min(count * value.size(), kMaxCases + 1);
  }
  return count;
}

// A list of objects is swept one by one.
size_t count_of_sizes(const Json& sizes) {
  if (!sizes.is_array()) return sweep_size(sizes);
  size_t count = 0;
  for (const Json& one : sizes) count += sweep_size(one);
  return count;
}

bool is_kernel_case(const Json& item) {
  return item.contains("source") || item.contains("variants") || item.contains("stages");
}

std::vector<CaseFields> sweep(const Json& item) {
  std::vector<CaseFields> combinations(1);
  // Backwards, so that the first field in the alphabet varies fastest.
  for (auto field = item.rbegin(); field != item.rend(); ++field) {
    in_context(field_step(field.key()), [&] {
      const Json values = field->is_array() ? *field : Json::array({*field});
      if (values.empty()) reject("the list is empty");
      std::vector<CaseFields> extended;
      for (const CaseFields& fields : combinations) {
        for (const Json& value : values)
          extended.emplace_back(fields)[field.key()] = field_text(value);
      }
      combinations = std::move(extended);
    });
  }
  return combinations;
}

void add_op_cases(const Json& item, const std::string& origin, std::vector<CasePtr>& cases) {
  for (const char* name :
       {"shape", "order", "kernel", "stride", "pad", "dilation", "in_strides", "out_strides"}) {
    const Json& value = member(item, name);
    if (value.is_array() && !value.empty() && value.front().is_number()) {
      reject(
          "field '{}': a list is swept, so write one value as text, such as \"3x3\" or \"1,1,0,0\"",
          name);
    }
  }
  for (const CaseFields& fields : sweep(item))
    cases.push_back(std::make_shared<OpCase>(fields, origin));
}

std::vector<CaseFields> swept_sizes(const Json& item) {
  const Json& sizes = member(item, "sizes");
  if (sizes.is_array() && sizes.empty()) reject_field("sizes", "the list is empty");
  std::vector<CaseFields> swept;
  for (const Json& lists : sizes.is_array() ? sizes : Json::array({sizes})) {
    if (!lists.is_object() && !sizes.is_null())
      reject_field("sizes", "it must give each name its values, or be a list of objects that do");
    std::ranges::move(in_context(field_step("sizes"), [&] { return sweep(lists); }),
                      std::back_inserter(swept));
  }
  return swept;
}

void add_kernel_cases(Json item, const ReadOptions& options, const std::string& origin,
                      size_t draws, std::vector<CasePtr>& cases) {
  std::vector<CaseFields> all = swept_sizes(item);
  std::shared_ptr<const Covers> covers;
  if (item.contains("covers")) {
    const CoveredCase covered(item, all);
    covers = std::make_shared<Covers>(covered.covers());
    all = covered.sizes(draws);
  }
  for (const CaseFields& values : all) {
    item["sizes"] = values;
    cases.push_back(std::make_shared<KernelCase>(item, options, origin, covers));
  }
}

ReadOptions beside(const std::string& file) { return {std::filesystem::path(file).parent_path()}; }

const Json& listed_cases(const Json& suite) {
  const Json& cases = member(suite, "cases");
  if (!cases.is_array() || cases.empty()) reject_field("cases", "a suite needs a list of cases");
  for (const auto& [name, value] : suite.items()) {
    if (name != "name" && name != "description" && name != "cases" && name != "$schema") {
      reject("field '{}': a suite has no such field; it has name, description and cases", name);
    }
  }
  size_t count = 0;
  for (const Json& item : cases) {
    count += item.contains("sizes") ? count_of_sizes(item["sizes"])
             : is_kernel_case(item) ? 1
                                    : sweep_size(item);
    if (count > kMaxCases) reject("it expands to more than the limit of {} cases", kMaxCases);
  }
  return cases;
}

Json translated_case(const Json& problem, const std::string& file, const SuiteWarnings& warn) {
  return in_context(file, [&] {
    return case_from_t1(problem, std::filesystem::path(file).parent_path(),
                        [&](const std::string& message) {
                          if (warn) warn(file + ": " + message);
                        });
  });
}

std::vector<CasePtr> t1_cases(const Json& item, const std::string& file) {
  std::vector<CasePtr> cases;
  try {
    add_kernel_cases(item, beside(file), file, 0, cases);
  } catch (const Error& error) {
    throw Error(error.code(), in_terms_of_t1(error.diagnostic()).within({file}));
  }
  return cases;
}

}  // namespace

void reporting_to(const OnMistake& on_mistake, const std::function<void()>& action) {
  if (!on_mistake) return action();
  if (const Status status = to_status(action); !status.ok()) on_mistake(status.message());
}

Json suite_from_t1(std::string_view text, const std::string& file, const SuiteWarnings& warn) {
  const Json problem = parse_json(text, file);
  if (!is_t1_problem(problem))
    reject("{}: it is not a T1 problem: it has no KernelSpecification", file);
  const Json item = translated_case(problem, file, warn);
  t1_cases(item, file);
  return {{"cases", Json::array({item})}};
}

std::vector<CasePtr> parse_recorded_suite(std::string_view text, const std::string& file) {
  const Json suite = parse_json(text, file);
  return in_context(file, [&] {
    const Json& items = listed_cases(suite);
    if (items.size() > 1) reject("it has {} cases, and a recording is of one", items.size());
    if (!items[0].contains("sizes")) reject_field("sizes", "it is needed, to choose the rows");
    Json item = items[0];
    item.emplace("source", "kernel.cl");
    item.emplace("args", Json::array({{{"type", "u8"}, {"count", 1}, {"role", "out"}}}));
    if (!item.contains("stages")) {
      item.emplace("kernel", "kernel");
      item.emplace("global", 1);
    }
    std::vector<CasePtr> cases;
    add_kernel_cases(item, {.reads_files = false}, file, 0, cases);
    std::set<Params> seen;
    std::erase_if(cases, [&](const CasePtr& one) { return !seen.insert(one->sizes).second; });
    for (const CasePtr& one : cases) {
      if (!std::ranges::equal(std::views::keys(one->sizes), std::views::keys(cases[0]->sizes)))
        reject_field("sizes", "each must have the same names");
    }
    return cases;
  });
}

std::vector<CasePtr> parse_suite(std::string_view text, const std::string& file,
                                 const OnMistake& on_mistake, const SuiteWarnings& warn,
                                 size_t draws) {
  const Json suite = parse_json(text, file);
  if (is_t1_problem(suite)) return t1_cases(translated_case(suite, file, warn), file);
  const Json* items = in_context(file, [&] { return &listed_cases(suite); });
  std::vector<CasePtr> cases;
  for (size_t i = 0; i < items->size(); ++i) {
    const Json& item = (*items)[i];
    const std::string origin = fmt::format("{}: case {}", file, i + 1);
    const auto add = [&] {
      if (!item.is_object()) reject("a case must be an object, not {}", item.type_name());
      if (is_kernel_case(item)) return add_kernel_cases(item, beside(file), origin, draws, cases);
      add_op_cases(item, origin, cases);
    };
    reporting_to(on_mistake, [&] { in_context(origin, add); });
  }
  return cases;
}

}  // namespace lwstune::internal::inline formats
