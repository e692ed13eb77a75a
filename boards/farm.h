// Many boards at once. GNU Parallel hands out the shards and retries them; each of its jobs is this
// program, doing for one shard what --on does.
#pragma once

#include "boards/board.h"
#include "boards/journal.h"

namespace lwstune::internal {

// A name to a line, with # before a comment. A failure begins with `name`.
std::vector<std::string> parse_hosts(std::string_view text, const std::string& name);

// Boards with the same device and driver.
struct BoardKind {
  RunContext context;
  std::string name;                       // fit for a file's
  std::vector<size_t> boards;             // places in the list of hosts
  std::vector<CaseOutcome> outcomes{};    // of a tuning job
  std::optional<BenchJournal> journal{};  // of a benchmark job
  size_t failed_shards = 0;
};

// Runs all of `job` on each kind of board. A benchmark job's journals go in `journal_dir`. Boards
// that cannot be reached are left out. Fails if none can, or the job itself is at fault.
std::vector<BoardKind> run_on_farm(const std::vector<std::string>& hosts,
                                   const BoardOptions& options, const Job& job,
                                   const std::string& journal_dir,
                                   const std::function<void(const std::string&)>& say);

}  // namespace lwstune::internal
