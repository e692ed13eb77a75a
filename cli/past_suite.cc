#include "cli/past_suite.h"

#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <filesystem>
#include <set>

#include "analysis/git/checkout.h"
#include "base/read_text.h"
#include "base/text.h"
#include "cli/output.h"
#include "runtime/database/store.h"

namespace lwstune::cli {
namespace {

using namespace internal;

std::string checkout_of(const WorkOptions& work, const Job& today) {
  std::vector<std::string> files = files_of(work.selection.suites, today.cases);
  files.push_back(today.suite.database);
  if (std::string top = checkout_tracking(files); !top.empty()) return top;
  // Git's own reason may be another, such as a checkout that belongs to another user.
  ask_git(".", {"rev-parse", "--show-toplevel"});
  reject(
      "git tracks none of this run's suites, sources and database, so they have no past. To "
      "compare two builds of lwstune, use --against");
}

std::set<std::string> ids_of(const std::vector<CasePtr>& cases) {
  std::set<std::string> ids;
  for (const CasePtr& one : cases) ids.insert(one->config_id);
  return ids;
}

}  // namespace

PastSuite::PastSuite(const std::string& revision, const WorkOptions& work, const Job& today)
    : tree_(checkout_of(work, today), revision) {
  version_.working_folder = tree_.enter(".");
  in_context("at commit " + commit(), [&] {
    if (const std::string& database = today.suite.database; !database.empty()) {
      version_.database = database.starts_with("/proc/") ? database : tree_.place_of(database);
      if (file_size(version_.database) < 0) {
        say(fmt::format("note: commit {} has no {}, so it runs untuned", commit(), database));
        version_.database.clear();
      } else {
        in_context(database, [&] { load_document(version_.database); });
      }
    }
    select(work, today);
  });
}

// A relative path stays as it is, so that messages have the user's own names.
std::string PastSuite::past_path(const std::string& file) {
  const std::string place = tree_.place_of(file);
  const std::filesystem::path relative = std::filesystem::path(version_.working_folder) / file;
  std::error_code missing;
  return std::filesystem::equivalent(relative, place, missing) && !file.starts_with('/') ? file
                                                                                         : place;
}

// A build system writes such paths into the suites that it makes.
void PastSuite::move_absolute_paths(const std::string& suite) const {
  const std::string text = read_text(suite, kMaxSuiteBytes);
  std::string moved = text;
  for (const std::string start : {"\"", " ", "-I", "-L"}) {
    for (const char* end : {"/", "\"", " "})
      boost::replace_all(moved, start + tree_.top() + end, start + tree_.past_top() + end);
  }
  if (moved == text || tree_.leads_out(std::filesystem::path(suite).parent_path() / ".")) return;
  // It may be a link to today's file.
  std::filesystem::remove(suite);
  replace_file(suite, moved);
}

void PastSuite::select(const WorkOptions& work, const Job& today) {
  Selection selection{.filter = work.selection.filter,
                      .warn = [](const std::string&) {},
                      .draws = work.selection.draws};
  for (const std::string& suite : work.selection.suites) {
    if (is_built_in_suite(suite)) {
      selection.suites.push_back(suite);
    } else if (is_special_file(suite)) {
      reject("{}: a pipe has no past; name a file", suite);
    } else if (file_size(tree_.place_of(suite)) < 0) {
      say(fmt::format("note: commit {} has no {}, so its cases are new", commit(), suite));
    } else {
      selection.suites.push_back(past_path(suite));
    }
  }
  if (selection.suites.empty())
    reject("there is no such suite, so there is nothing to compare with");
  // Not by --shard itself: a case that was added moves the others to other shards.
  Selection whole = selection;
  whole.suites = work.selection.suites;
  std::set<std::string> left_out = ids_of(select_cases(whole));
  for (const CasePtr& one : today.cases) left_out.erase(one->config_id);
  const WorkingFolder folder(version_.working_folder);
  for (const std::string& suite : selection.suites) {
    if (!is_built_in_suite(suite)) move_absolute_paths(suite);
  }
  version_.cases = select_cases(selection);
  std::erase_if(version_.cases,
                [&](const CasePtr& one) { return left_out.contains(one->config_id); });
  std::vector<std::string> files = files_of(selection.suites, version_.cases);
  if (!version_.database.empty() && !version_.database.starts_with("/proc/"))
    files.push_back(version_.database);
  check_files(std::move(files));
}

void PastSuite::check_files(std::vector<std::string> files) const {
  constexpr size_t kMostNamed = 5;
  std::erase_if(files, [&](const std::string& file) { return !tree_.leads_out(file); });
  std::vector<std::string> shared;
  for (const std::string& file : files) {
    const std::string today = std::filesystem::weakly_canonical(std::filesystem::absolute(file));
    if (tree_.has_changed(today)) {
      reject(
          "a link or an absolute path leads to today's {}, which has changed; name it by a "
          "relative path",
          today);
    }
    if (today.starts_with(tree_.top() + "/"))
      shared.push_back(today.substr(tree_.top().size() + 1));
  }
  if (!shared.empty()) {
    const size_t named = std::min(shared.size(), kMostNamed);
    say(fmt::format(
        "note: both sides use today's {}{}, which git does not track",
        join(std::span(shared).first(named), ", "),
        named < shared.size() ? fmt::format(" and {} more", shared.size() - named) : ""));
  }
  // A process loads a library of one name once.
  if (std::ranges::none_of(version_.cases, &Case::is_function)) return;
  if (const std::vector<std::string> changed = tree_.changed_libraries(); !changed.empty()) {
    reject(
        "{} has changed, and both sides' functions would get one version of it; link it "
        "statically, or compare two runs",
        changed.front());
  }
}

}  // namespace lwstune::cli
