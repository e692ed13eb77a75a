#include "bench/suites/selection.h"

#include <re2/re2.h>

#include <set>
#include <unordered_map>

#include "base/error.h"
#include "base/files.h"
#include "base/read_text.h"
#include "base/text.h"

namespace lwstune::internal::inline bench {
namespace {

constexpr std::string_view kQuickSuite =
#include "bench/suites/quick.json.inc"
    ;
constexpr std::string_view kNetworksSuite =
#include "bench/suites/networks.json.inc"
    ;
constexpr std::string_view kLargeSuite =
#include "bench/suites/large.json.inc"
    ;
constexpr std::string_view kAwkwardSuite =
#include "bench/suites/awkward.json.inc"
    ;
constexpr std::string_view kPermuteSuite =
#include "bench/suites/permute.json.inc"
    ;

std::vector<CasePtr> load_suite(const std::string& name, const OnMistake& on_mistake,
                                const Selection& selection) {
  for (const BuiltInSuite& suite : built_in_suites()) {
    if (suite.name == name) return parse_suite(suite.text, name);
  }
  if (file_size(name) < 0) {
    reject(
        "{}: there is no such file, and the built-in suites are quick, networks, large, "
        "awkward and permute",
        name);
  }
  return parse_suite(read_text(name, kMaxSuiteBytes), name, on_mistake, selection.warn,
                     selection.draws);
}

std::vector<CasePtr> distinct_cases(const Selection& selection, const OnMistake& on_mistake) {
  std::vector<CasePtr> cases;
  std::unordered_map<std::string, size_t> places;
  for (const std::string& suite : selection.suites) {
    std::vector<CasePtr> loaded;
    reporting_to(on_mistake, [&] { loaded = load_suite(suite, on_mistake, selection); });
    for (CasePtr& one : loaded) {
      const auto [place, fresh] = places.emplace(one->config_id, cases.size());
      if (fresh) {
        cases.push_back(std::move(one));
      } else if (const Case& first = *cases[place->second];
                 first.case_hash != one->case_hash ||
                 first.source_hash("opencl") != one->source_hash("opencl")) {
        reporting_to(on_mistake, [&] {
          reject(
              "{}: field 'name': it has the id {}, as {} does, but does other work; give one a "
              "name of its own",
              one->origin, one->config_id, first.origin);
        });
      }
    }
  }
  return cases;
}

// A lookup finds a selector by its name.
void require_one_selector_for_a_name(const std::vector<CasePtr>& cases) {
  std::map<std::string, std::pair<const Case*, const Covers*>> firsts;
  for (const CasePtr& one : cases) {
    if (covers_of(*one) == nullptr) continue;
    auto& [first, last_seen] =
        firsts.try_emplace(one->name, one.get(), covers_of(*one)).first->second;
    if (std::exchange(last_seen, covers_of(*one)) != covers_of(*one) &&
        first->rules()->selector_hash(first->family_hash) !=
            one->rules()->selector_hash(one->family_hash)) {
      reject(
          "{}: field 'covers': {} has the same name and covers sizes too; join them, or give one a "
          "name of its own",
          one->origin, first->origin);
    }
  }
}

std::vector<CasePtr> shard_of(const std::vector<CasePtr>& cases, const Selection& selection) {
  const std::string& shard = selection.shard;
  const std::vector<std::string_view> parts = split(shard, "/");
  if (parts.size() != 2) reject("'{}' is not of the form I/N", shard);
  const int64_t index = parse_integer(parts[0]);
  const int64_t count = parse_integer(parts[1]);
  if (index < 1 || index > count) reject("in I/N, I must be from 1 to N");
  auto dealt = deal_cases(cases, count, selection.is_whole);
  return index <= std::ssize(dealt) ? std::move(dealt[index - 1]) : std::vector<CasePtr>();
}

}  // namespace

const std::vector<BuiltInSuite>& built_in_suites() {
  static const std::vector<BuiltInSuite> suites{{"quick", kQuickSuite},
                                                {"networks", kNetworksSuite},
                                                {"large", kLargeSuite},
                                                {"awkward", kAwkwardSuite},
                                                {"permute", kPermuteSuite}};
  return suites;
}

bool is_built_in_suite(const std::string& name) {
  return std::ranges::count(built_in_suites(), name, &BuiltInSuite::name) > 0;
}

std::vector<std::string> files_of(const std::vector<std::string>& suites,
                                  const std::vector<CasePtr>& cases) {
  std::vector<std::string> files = suites;
  std::erase_if(files, is_built_in_suite);
  std::set<std::string> seen;
  for (const CasePtr& one : cases) {
    for (const std::string& path : paths_of(*one)) {
      if (seen.insert(path).second) files.push_back(path);
    }
  }
  return files;
}

std::vector<CasePtr> select_cases(const Selection& selection, const OnMistake& on_mistake) {
  const RE2 filter(selection.filter, RE2::Quiet);
  if (!filter.ok()) reject("--filter: {}", filter.error());
  std::vector<CasePtr> cases = distinct_cases(selection, on_mistake);
  if (cases.empty() && on_mistake) return cases;
  reporting_to(on_mistake, [&] { require_one_selector_for_a_name(cases); });
  if (selection.draws > 0 && std::ranges::none_of(cases, [](auto& one) { return covers_of(*one); }))
    reject("--draw: no case has 'covers'");
  const std::string example = cases.empty() ? "" : cases.front()->config_id;
  std::erase_if(cases,
                [&](const CasePtr& one) { return !RE2::PartialMatch(one->config_id, filter); });
  if (cases.empty()) {
    reporting_to(on_mistake, [&] {
      reject("--filter: '{}' matches no config_id, such as {}", selection.filter, example);
    });
  }
  if (selection.shard.empty()) return cases;
  return in_context("--shard", [&] { return shard_of(cases, selection); });
}

}  // namespace lwstune::internal::inline bench
