#include "analysis/git/past_tree.h"

#include "analysis/git/checkout.h"
#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal::inline analysis {
namespace {

namespace fs = std::filesystem;

std::string resolve_revision(const std::string& top, const std::string& revision) {
  if (trimmed(revision).empty()) reject("it needs a commit, such as HEAD or origin/main");
  // Through the standard input, where git cannot take it for an option.
  const auto object = [&](const std::string& name) {
    const std::string answer(
        trimmed(ask_git(top, {"cat-file", "--batch-check=%(objectname)"}, name + "\n")));
    return answer.find_first_of(" \n") == std::string::npos ? answer : "";
  };
  const std::string named = object(std::string(trimmed(revision)));
  if (std::string commit = named.empty() ? "" : object(named + "^{commit}"); !commit.empty())
    return commit;
  if (trimmed(ask_git(top, {"rev-parse", "--is-shallow-repository"})) == "true") {
    reject(
        "{} is a shallow clone, and has no commit '{}'. Fetch it, as `git fetch --unshallow` does; "
        "in GitHub's checkout step, set fetch-depth: 0",
        top, revision);
  }
  reject("{} has no commit '{}'. Check the name, or fetch it", top, revision);
}

bool is_there(const fs::path& path) {
  std::error_code missing;
  return fs::exists(fs::symlink_status(path, missing));
}

bool differ(const std::string& one, const std::string& other) {
  return file_size(one) != file_size(other) ||
         read_file(one, INT64_MAX) != read_file(other, INT64_MAX);
}

}  // namespace

PastTree::PastTree(std::string top, const std::string& revision)
    : top_(std::move(top)),
      commit_(resolve_revision(top_, revision)),
      root_(fs::canonical(folder_.path()) / "root") {
  fs::create_directories(mirror(top_));
  write_files(top_, commit_);
  for (fs::path folder = top_; folder != folder.parent_path();) link(folder = folder.parent_path());
}

fs::path PastTree::mirror(const fs::path& today) const { return root_ / today.relative_path(); }

void PastTree::write_files(const std::string& checkout, const std::string& commit) {
  // With an index of its own. `git archive` would leave out what is marked export-ignore.
  const std::string index = folder_.path() + "/index";
  const auto with_index = [&](std::vector<std::string> arguments) {
    arguments.insert(
        arguments.begin(),
        {"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c",
         "core.fsmonitor=", "-c", "core.hooksPath=/dev/null", "-c", "submodule.recurse=false"});
    return ask_git(checkout, arguments, "", index);
  };
  fs::remove(index);
  with_index({"read-tree", commit});
  with_index({"checkout-index", "--all", "--prefix=" + mirror(checkout).string() + "/"});
  const std::string listed = with_index({"ls-files", "--stage", "-z"});
  for (std::string_view rest = listed; !rest.empty();) {
    std::string_view entry = take_until(rest, '\0');
    const std::vector<std::string_view> fields = split(take_until(entry, '\t'), " ");
    const std::string path = fs::path(checkout) / entry;
    files_by_name_.try_emplace(fs::path(entry).filename(), path);
    if (fields.at(0) != "160000" || !is_there(path + "/.git")) continue;
    // It stays empty, which matters only to a suite that needs it.
    const Status written =
        to_status([&] { write_files(path, resolve_revision(path, std::string(fields.at(1)))); });
    if (!written.ok()) gaps_.push_back("the submodule " + written.message());
  }
  const std::string others = ask_git(checkout, {"ls-files", "--others", "--directory", "-z"});
  for (std::string_view rest = others; !rest.empty();) {
    std::string_view name = take_until(rest, '\0');
    if (name.ends_with('/')) name.remove_suffix(1);
    link(fs::path(checkout) / name);
  }
  const std::string unignored =
      ask_git(checkout, {"ls-files", "--others", "--exclude-standard", "-z"});
  for (std::string_view rest = unignored; !rest.empty();)
    new_files_.insert(fs::path(checkout) / take_until(rest, '\0'));
}

// What the tree has already stays. If that is a folder, it gets links to what it lacks.
void PastTree::link(const fs::path& today) {
  const fs::path place = mirror(today);
  std::error_code error;
  // A link that the commit has may lead anywhere, and nothing is to be written there.
  if (leads_out(place.parent_path() / ".") && today.has_relative_path()) return;
  if (!is_there(place)) {
    fs::create_directories(place.parent_path(), error);
    fs::create_symlink(today, place, error);
  } else if (fs::is_directory(fs::symlink_status(place))) {
    for (const fs::directory_entry& entry : fs::directory_iterator(today, error)) {
      if (!is_there(mirror(entry))) fs::create_symlink(entry, mirror(entry), error);
    }
  }
}

std::string PastTree::enter(const std::string& folder) {
  fs::path today;
  for (const fs::path& name : fs::weakly_canonical(fs::absolute(folder))) {
    const fs::path place = mirror(today /= name);
    std::error_code no_link;
    if (fs::read_symlink(place, no_link) == today) {
      fs::remove(place);
      fs::create_directory(place);
      link(today);
    } else if (!is_there(place) && !leads_out(place)) {
      fs::create_directory(place, no_link);
    }
  }
  return mirror(today);
}

std::string PastTree::place_of(const std::string& file) {
  const fs::path path = fs::absolute(file);
  return fs::path(enter(path.parent_path())) / path.filename();
}

bool PastTree::leads_out(const std::string& path) const {
  std::error_code error;
  return !(fs::weakly_canonical(fs::absolute(path), error) / "").string().starts_with(root_ + "/");
}

bool PastTree::has_changed(const std::string& path) const {
  const fs::path today = fs::weakly_canonical(fs::absolute(path));
  const fs::path then = mirror(today);
  return is_there(then) && !leads_out(then) && differ(today, then);
}

std::string PastTree::namesake_of_new_file(const std::string& file) const {
  const fs::path today = fs::weakly_canonical(fs::absolute(file));
  const auto found = files_by_name_.find(today.filename());
  const bool is_new = leads_out(file) && new_files_.contains(today);
  return is_new && found != files_by_name_.end() ? found->second : "";
}

std::string PastTree::former_name(const std::string& file) const {
  const fs::path today = fs::weakly_canonical(fs::absolute(file));
  const std::string renames = ask_git(
      top_, {"diff-index", "--find-renames", "--diff-filter=R", "--name-status", "-z", commit_});
  for (std::string_view rest = renames; !rest.empty();) {
    take_until(rest, '\0');
    const fs::path then = fs::path(top_) / take_until(rest, '\0');
    if (fs::path(top_) / take_until(rest, '\0') == today) return then;
  }
  return file;
}

}  // namespace lwstune::internal::inline analysis
