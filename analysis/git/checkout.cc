#include "analysis/git/checkout.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace lwstune::internal::inline analysis {
namespace {

// Its one line, or nothing if it fails.
std::string line_from_git(const std::string& folder, const std::vector<std::string>& arguments) {
  std::string answer;
  std::ignore = to_status([&] { answer = ask_git(folder, arguments); });
  if (answer.ends_with('\n')) answer.pop_back();
  return answer;
}

std::string top_of(const std::string& folder) {
  return line_from_git(folder, {"rev-parse", "--show-toplevel"});
}

}  // namespace

std::string ask_git(const std::string& folder, const std::vector<std::string>& arguments,
                    const std::string& input, const std::string& index_file) {
  std::vector<std::string> command{"env",           "-u", "GIT_DIR",       "-u",
                                   "GIT_WORK_TREE", "-u", "GIT_INDEX_FILE"};
  if (!index_file.empty()) command.push_back("GIT_INDEX_FILE=" + index_file);
  command.insert(command.end(), {"git", "--literal-pathspecs", "-C", folder});
  command.insert(command.end(), arguments.begin(), arguments.end());
  const Finished git = run_to_end(std::move(command), input);
  if (git.code == 127) reject("git is not installed");
  if (git.code != 0) reject("git says: {}", trimmed(git.err));
  return git.out;
}

std::string checkout_tracking(const std::vector<std::string>& files) {
  // A few files tell, and each folder costs a process or two.
  constexpr size_t kMostFolders = 16;
  constexpr size_t kMostFiles = 100;
  std::map<std::string, std::vector<std::string>> by_folder;
  std::vector<std::string> folders;
  for (const std::string& file : files) {
    std::error_code missing;
    const std::filesystem::path path = std::filesystem::canonical(file, missing);
    if (missing || !std::filesystem::is_regular_file(path, missing)) continue;
    std::vector<std::string>& names = by_folder[path.parent_path()];
    if (names.empty() && folders.size() < kMostFolders) folders.push_back(path.parent_path());
    if (names.size() < kMostFiles) names.push_back(path);
  }
  const auto is_tracked = [&](const std::string& top, const std::string& folder) {
    std::vector<std::string> command{"ls-files", "--recurse-submodules", "--"};
    command.insert(command.end(), by_folder[folder].begin(), by_folder[folder].end());
    return !top.empty() && !line_from_git(top, command).empty();
  };
  std::string here = top_of(".");
  if (std::ranges::any_of(folders, [&](auto& folder) { return is_tracked(here, folder); }))
    return here;
  for (const std::string& folder : folders) {
    if (std::string top = top_of(folder); top != here && is_tracked(top, folder)) return top;
  }
  return "";
}

std::string commit_in(const std::string& folder) {
  std::string commit =
      line_from_git(folder, {"describe", "--always", "--abbrev=12", "--exclude=*"});
  // `describe --dirty` would write the index.
  const std::string edits =
      line_from_git(folder, {"--no-optional-locks", "status", "--porcelain", "-uno"});
  return commit.empty() || edits.empty() ? commit : commit + "-dirty";
}

std::string commit_of_files(const std::vector<std::string>& files) {
  if (const std::string top = checkout_tracking(files); !top.empty()) return commit_in(top);
  const std::string here = top_of(".");
  const bool is_lwstune = file_size(here + "/include/lwstune/lookup.h") >= 0;
  return here.empty() || is_lwstune ? "" : commit_in(here);
}

}  // namespace lwstune::internal::inline analysis
