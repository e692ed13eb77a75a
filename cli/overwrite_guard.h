// Keeps a command's output from taking the place of a file that matters. A slip such as
// `--out *.json` is enough for that.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "cli/file_kind.h"
#include "cli/options.h"

namespace lwstune::cli {

// Not so for a new or empty file, a pipe, a device, or an open descriptor such as /dev/stdout.
bool would_replace_data(const std::string& output);

class OverwriteGuard {
 public:
  // The files that the command reads, or will make. Empty names are passed over.
  explicit OverwriteGuard(const std::vector<std::string>& inputs);

  // An output replaces only an empty file, or one of its own `kind`. It never takes the place of an
  // input under any name, or of a database's journal.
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
