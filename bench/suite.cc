#include "bench/suite.h"

#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include <cmath>
#include <filesystem>
#include <unordered_map>

#include "kernels/core/error.h"
#include "kernels/core/text.h"
#include "tuner/io/files.h"
#include "tuner/io/json.h"

namespace lwstune::internal {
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

std::vector<CaseFields> sweep(const Json& item) {
  std::vector<CaseFields> combinations(1);
  // Backwards, so that the first field in the alphabet varies fastest.
  for (auto field = item.rbegin(); field != item.rend(); ++field) {
    in_context(fmt::format("field '{}'", field.key()), [&] {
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

void add_op_cases(const Json& item, const std::string& origin, std::vector<Case>& cases) {
  for (const char* name :
       {"shape", "kernel", "stride", "pad", "dilation", "in_strides", "out_strides"}) {
    const Json& value = member(item, name);
    if (value.is_array() && !value.empty() && value.front().is_number()) {
      reject(
          "field '{}': a list is swept, so write one value as text, such as \"3x3\" or \"1,1,0,0\"",
          name);
    }
  }
  for (const CaseFields& fields : sweep(item)) cases.push_back(op_case(fields, origin));
}

void add_kernel_cases(const Json& item, const std::string& file, const std::string& origin,
                      std::vector<Case>& cases) {
  const Json& sizes = member(item, "sizes");
  if (!sizes.is_object() && !sizes.is_null())
    reject("field 'sizes': it must give each name its values");
  const std::string folder = std::filesystem::path(file).parent_path();
  for (const CaseFields& values : in_context("field 'sizes'", [&] { return sweep(sizes); })) {
    Json one = item;
    one["sizes"] = values;
    cases.push_back(kernel_case(one, folder, origin));
  }
}

const Json& listed_cases(const Json& suite) {
  const Json& cases = member(suite, "cases");
  if (!cases.is_array() || cases.empty()) reject("field 'cases': a suite needs a list of cases");
  for (const auto& [name, value] : suite.items()) {
    if (name != "name" && name != "description" && name != "cases" && name != "$schema") {
      reject("field '{}': a suite has no such field; it has name, description and cases", name);
    }
  }
  size_t count = 0;
  for (const Json& item : cases) {
    count += sweep_size(item.contains("source") ? member(item, "sizes") : item);
    if (count > kMaxCases) reject("it expands to more than the limit of {} cases", kMaxCases);
  }
  return cases;
}

std::vector<Case> load_suite(const std::string& name) {
  for (const BuiltInSuite& suite : built_in_suites()) {
    if (suite.name == name) return parse_suite(suite.text, name);
  }
  if (file_size(name) < 0) {
    reject("{}: there is no such file, and the built-in suites are quick, networks and large",
           name);
  }
  return parse_suite(read_file(name, kMaxSuiteBytes), name);
}

std::vector<Case> distinct_cases(const std::vector<std::string>& suites) {
  std::vector<Case> cases;
  std::unordered_map<std::string, size_t> places;
  for (const std::string& suite : suites) {
    for (Case& one : load_suite(suite)) {
      const auto [place, fresh] = places.emplace(one.config_id, cases.size());
      if (fresh) {
        cases.push_back(std::move(one));
      } else if (const Case& first = cases[place->second];
                 std::tie(first.op, first.kernel_hash, first.case_hash) !=
                 std::tie(one.op, one.kernel_hash, one.case_hash)) {
        reject(
            "{}: field 'name': it has the id {}, as {} does, but does other work; give one a "
            "name of its own",
            one.origin, one.config_id, first.origin);
      }
    }
  }
  return cases;
}

std::vector<Case> shard_of(std::vector<Case> cases, const std::string& shard) {
  const std::vector<std::string_view> parts = split(shard, "/");
  if (parts.size() != 2) reject("'{}' is not of the form I/N", shard);
  const int64_t index = parse_integer(parts[0]);
  const int64_t count = parse_integer(parts[1]);
  if (index < 1 || index > count) reject("in I/N, I must be from 1 to N");
  std::vector<Case> own;
  for (int64_t i = 0; i < std::ssize(cases); ++i) {
    if (i % count == index - 1) own.push_back(std::move(cases[i]));
  }
  return own;
}

}  // namespace

const std::vector<BuiltInSuite>& built_in_suites() {
  static const std::vector<BuiltInSuite> suites{{
                                                    "quick",
#include "bench/suites/quick.json.inc"
                                                },
                                                {
                                                    "networks",
#include "bench/suites/networks.json.inc"
                                                },
                                                {
                                                    "large",
#include "bench/suites/large.json.inc"
                                                }};
  return suites;
}

std::vector<Case> parse_suite(std::string_view text, const std::string& file) {
  const Json suite = parse_json(text, file);
  const Json* items = in_context(file, [&] { return &listed_cases(suite); });
  std::vector<Case> cases;
  for (size_t i = 0; i < items->size(); ++i) {
    const Json& item = (*items)[i];
    const std::string origin = fmt::format("{}: case {}", file, i + 1);
    in_context(origin, [&] {
      if (!item.is_object()) reject("a case must be an object, not {}", item.type_name());
      if (item.contains("source")) return add_kernel_cases(item, file, origin, cases);
      add_op_cases(item, origin, cases);
    });
  }
  return cases;
}

std::vector<Case> select_cases(const Selection& selection) {
  const RE2 filter(selection.filter, RE2::Quiet);
  if (!filter.ok()) reject("--filter: {}", filter.error());
  std::vector<Case> cases = distinct_cases(selection.suites);
  const std::string example = cases.empty() ? "" : cases.front().config_id;
  std::erase_if(cases, [&](const Case& one) { return !RE2::PartialMatch(one.config_id, filter); });
  if (cases.empty())
    reject("--filter: '{}' matches no config_id, such as {}", selection.filter, example);
  if (selection.shard.empty()) return cases;
  return in_context("--shard", [&] { return shard_of(std::move(cases), selection.shard); });
}

}  // namespace lwstune::internal
