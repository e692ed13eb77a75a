// Keeps a command's output from taking the place of a file that matters. A slip such as
// `--out *.json` is enough for that.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "cli/options.h"

namespace lwstune::cli {

enum class FileKind { kOther, kDatabase, kSuite, kResults, kLandscape, kT4, kTunerCache };

class OverwriteGuard {
 public:
  // The files that the command reads, or will make. Empty names are passed over.
  explicit OverwriteGuard(const std::vector<std::string>& inputs);

  // Fails if `output` is an input under any name, is a database's journal, or holds a format
  // that lwstune reads, whole or not, other than the `kind` that is to be written.
  void check(const std::string& output, FileKind kind) const;

 private:
  std::set<std::string> inputs_;
};

// The files that `tune` or `bench` reads for these cases, but for its databases.
std::vector<std::string> inputs_of(const WorkOptions& work,
                                   const std::vector<internal::CasePtr>& cases);

// Guards one file, which must also be writable.
void check_output(const std::string& output, FileKind kind, const std::vector<std::string>& inputs);

}  // namespace lwstune::cli
