#include "analysis/history/commits.h"

#include <algorithm>

#include "base/error.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace lwstune::internal::inline analysis {
namespace {

// Names go through the standard input, where git cannot take one for an option.
std::string ask_git(const std::string& folder, std::vector<std::string> arguments,
                    const std::string& input) {
  arguments.insert(arguments.begin(), {"git", "-C", folder});
  const Finished git = run_to_end(std::move(arguments), input);
  if (git.code != 0) reject("git says: {}", trimmed(git.err));
  return git.out;
}

// Each commit's full hash, to the names that runs give it.
std::multimap<std::string, std::string, std::less<>> resolve(const std::set<std::string>& commits,
                                                             const std::string& folder) {
  std::vector<std::string> asked;
  std::string input;
  for (const std::string& commit : commits) {
    std::string_view name = trimmed(commit);
    if (name.ends_with("-dirty")) name.remove_suffix(std::string_view("-dirty").size());
    if (std::ranges::any_of(name, [](unsigned char c) { return c <= ' '; })) continue;
    asked.push_back(commit);
    input += fmt::format("{}^{{commit}}\n", name);
  }
  const std::string answer = ask_git(folder, {"cat-file", "--batch-check=%(objectname)"}, input);
  std::string_view lines = answer;
  std::multimap<std::string, std::string, std::less<>> names;
  for (const std::string& commit : asked) {
    // Otherwise it is "NAME missing" or "NAME ambiguous".
    const std::string_view hash = take_until(lines, '\n');
    if (!hash.empty() && hash.find(' ') == std::string_view::npos) names.emplace(hash, commit);
  }
  return names;
}

}  // namespace

std::string commit_of(const Results& results) {
  for (const char* field : kCommitFields) {
    if (std::string commit = results.fact(field); !commit.empty()) return commit;
  }
  return "";
}

std::map<std::string, size_t> places_in_git(const std::set<std::string>& commits,
                                            const std::string& folder) {
  const auto names = resolve(commits, folder);
  if (names.empty()) return {};
  std::string input;
  for (const auto& [hash, commit] : names) input += hash + "\n";
  // This order keeps a branch's commits together, where their dates would mix two branches.
  const std::string answer =
      ask_git(folder, {"rev-list", "--topo-order", "--reverse", "--stdin"}, input);
  std::map<std::string, size_t> places;
  size_t place = 0;
  for (std::string_view lines = answer; !lines.empty(); ++place) {
    for (auto [name, end] = names.equal_range(take_until(lines, '\n')); name != end; ++name)
      places[name->second] = place;
  }
  return places;
}

}  // namespace lwstune::internal::inline analysis
