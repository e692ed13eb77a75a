#include "cli/past_suite.h"

#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <filesystem>
#include <set>

#include "analysis/git/checkout.h"
#include "base/read_text.h"
#include "base/text.h"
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
  const std::string gaps = warnings_.empty() ? "" : " (" + join(warnings_, "; ") + ")";
  in_context("at commit " + commit() + gaps, [&] {
    if (const std::string& database = today.suite.database; !database.empty()) {
      version_.database =
          database.starts_with("/proc/") ? database : tree_.place_of(name_then(database));
      if (file_size(version_.database) < 0) {
        warnings_.push_back(
            fmt::format("commit {} has no {}, so it runs untuned", commit(), database));
        version_.database.clear();
      } else {
        in_context(database, [&] { load_document(version_.database); });
      }
    }
    select(work, today);
  });
}

std::string PastSuite::name_then(const std::string& file) {
  return file_size(tree_.place_of(file)) < 0 ? tree_.former_name(file) : file;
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
    } else if (const std::string name = name_then(suite); file_size(tree_.place_of(name)) < 0) {
      warnings_.push_back(
          fmt::format("commit {} has no {}, so its cases are new", commit(), suite));
    } else {
      selection.suites.push_back(past_path(name));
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
  for (const std::string& file : files_of({}, version_.cases)) refuse_if_it_may_hide(file);
  std::vector<std::string> files = files_of(selection.suites, version_.cases);
  if (!version_.database.empty() && !version_.database.starts_with("/proc/"))
    files.push_back(version_.database);
  check_files(std::move(files));
}

// A header or library is found by its name, so the commit's side would get the change too.
void PastSuite::refuse_if_it_may_hide(const std::string& file) const {
  const std::string namesake = tree_.namesake_of_new_file(file);
  if (namesake.empty()) return;
  reject(
      "git does not track {}, which may hide that commit's {}. If it is a part of your change, "
      "`git add` it; if it is generated, have git ignore it",
      std::filesystem::relative(file, tree_.top()).string(),
      std::filesystem::path(namesake).lexically_relative(tree_.top()).string());
}

void PastSuite::check_files(std::vector<std::string> files) {
  constexpr size_t kMostNamed = 5;
  const auto whole = [](const std::string& file) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(file)).string();
  };
  for (const std::string& file : files) {
    if (!file.ends_with(".so") || tree_.leads_out(file)) continue;
    // A process loads a library of one name once.
    const std::string today = boost::replace_first_copy(whole(file), tree_.past_top(), tree_.top());
    if (file_size(today) >= 0 && tree_.has_changed(today)) {
      reject(
          "{} has changed, and both sides' functions would get one version of it; link it "
          "statically, or compare two runs",
          today);
    }
  }
  std::erase_if(files, [&](const std::string& file) { return !tree_.leads_out(file); });
  for (std::string& file : files) {
    file = whole(file);
    if (tree_.has_changed(file)) {
      reject(
          "a link or an absolute path leads to today's {}, which has changed; name it by a "
          "relative path",
          file);
    }
    file = std::filesystem::path(file).lexically_relative(tree_.top());
  }
  if (files.empty()) return;
  const size_t named = std::min(files.size(), kMostNamed);
  warnings_.push_back(
      fmt::format("both sides use today's {}{}, which this repository does not track, so a change "
                  "there is not seen",
                  join(std::span(files).first(named), ", "),
                  named < files.size() ? fmt::format(" and {} more", files.size() - named) : ""));
}

}  // namespace lwstune::cli
