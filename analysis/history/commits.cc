#include "analysis/history/commits.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "analysis/git/checkout.h"
#include "base/text.h"

namespace lwstune::internal::inline analysis {
namespace {

// In lower case, and without marks between the words. The first that a run has counts.
constexpr std::array kCommitFields{
    "commit", "gitcommit", "gitsha", "githash", "revision", "commithash", "commitsha", "commitid",
    "gitrevision", "sha", "gitcommithash", "gitcommitsha", "gitcommitid", "gitsha1", "gitrev",
    // The variables of CI services.
    "githubsha", "cicommitsha", "cicommitshortsha", "circlesha1", "traviscommit", "buildkitecommit",
    "buildsourceversion", "bitbucketcommit", "dronecommitsha", "dronecommit", "appveyorrepocommit",
    "cirruschangeinrepo", "semaphoregitsha", "buildvcsnumber", "codebuildresolvedsourceversion",
    "shortsha", "gitdescribe"};

size_t rank_of(std::string_view field) {
  std::string name = lowercase(field);
  std::erase_if(name, [](unsigned char c) { return std::isalnum(c) == 0; });
  return std::ranges::find(kCommitFields, name) - kCommitFields.begin();
}

// Each commit's full hash, to the names that runs give it. Those go through the standard input,
// where git cannot take one for an option.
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

std::string commit_field_of(const Results& results) {
  std::pair<size_t, std::string> best{kCommitFields.size(), ""};
  for (const auto& [field, value] : results.context) {
    if (const size_t rank = rank_of(field); rank < best.first && !trimmed(value).empty())
      best = {rank, field};
  }
  return best.second;
}

bool is_commit_field(std::string_view field) { return rank_of(field) < kCommitFields.size(); }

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
