#include "cli/overwrite_guard.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "runtime/database/journal.h"

namespace lwstune::cli {
namespace {

using namespace internal;

// The same for every name of a file, even of one that is yet to be made. Empty for a pipe or a
// device, where nothing can be lost.
std::string file_identity(const std::string& path) {
  if (path.empty() || is_special_file(path)) return "";
  if (struct stat info{}; stat(path.c_str(), &info) == 0)
    return fmt::format("{}:{}", info.st_dev, info.st_ino);
  std::error_code error;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(real_path(path), error),
                                           error);
}

}  // namespace

bool would_replace_data(const std::string& output) {
  std::error_code missing;
  return std::filesystem::is_regular_file(output, missing) && file_size(output) > 0 &&
         descriptor_named(output) < 0;
}

OverwriteGuard::OverwriteGuard(const std::vector<std::string>& inputs) {
  for (const std::string& input : std::set(inputs.begin(), inputs.end()))
    inputs_.insert(file_identity(input));
  inputs_.erase("");
}

void OverwriteGuard::check(const std::string& output, FileKind kind) const {
  if (inputs_.contains(file_identity(output)))
    reject("{}: it is an input too, and would be overwritten", output);
  if (const std::string owner = journal_owner(output);
      !owner.empty() && kind_of_file(owner) == FileKind::kDatabase) {
    reject("{}: it is the journal of {}, and would be overwritten", output, owner);
  }
  if (!would_replace_data(output)) return;
  const FileKind found = kind_of_file(output);
  if (found == kind) return;
  if (found != FileKind::kOther)
    reject("{}: it is {}, and would be overwritten", output, kind_text(found));
  reject("{}: it is not {}, and would be overwritten; name another file, or delete this one",
         output, kind_text(kind));
}

std::vector<std::string> inputs_of(const WorkOptions& work, const std::vector<CasePtr>& cases) {
  std::vector<std::string> inputs{work.farm.value_or(""), work.ssh_config, work.bundle};
  const auto add_files_of = [&](const std::vector<CasePtr>& some) {
    for (const CasePtr& one : some) std::ranges::copy(paths_of(*one), std::back_inserter(inputs));
  };
  for (const std::string& suite : work.selection.suites) {
    if (is_built_in_suite(suite)) continue;
    inputs.push_back(suite);
    // The files of the cases that are left out are the user's too. A pipe cannot be read again.
    const bool leaves_some_out = !work.selection.filter.empty() || !work.selection.shard.empty();
    if (std::error_code error; leaves_some_out && std::filesystem::is_regular_file(suite, error))
      add_files_of(select_cases({.suites = {suite}}));
  }
  add_files_of(cases);
  return inputs;
}

void check_output(const std::string& output, FileKind kind,
                  const std::vector<std::string>& inputs) {
  OverwriteGuard(inputs).check(output, kind);
  check_writable(output);
}

}  // namespace lwstune::cli
