// Builds a board's functions on this machine. The board only names each build, and its source and
// options come from the suite here, so a board cannot choose what this machine reads or runs.
#pragma once

#include "boards/job.h"
#include "boards/link.h"
#include "workloads/worker/compiler_pool.h"

namespace lwstune::internal::inline boards {

class CrossCompilers final : public Relay {
 public:
  explicit CrossCompilers(const Job& job) : job_(job) {}

  void heard(const std::string& event, const Json& value) override;
  std::vector<Json> to_tell() override;

 private:
  // The builds of one version of the suite.
  struct Builds {
    std::optional<CompilerPool> pool;             // once the board has named its processor
    std::map<std::string, ProgramSource> wanted;  // by the board's id
  };

  void collect(Builds& builds, std::vector<Json>& messages) const;

  const Job& job_;
  std::map<std::string, Builds> by_folder_;  // the working folder; empty for this process's
};

}  // namespace lwstune::internal::inline boards
