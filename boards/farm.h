// Many boards at once. GNU Parallel hands out the shards and retries them; each of its jobs is this
// program, doing for one shard what --on does.
#pragma once

#include "boards/board.h"
#include "boards/journal.h"

namespace lwstune::internal::inline boards {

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

// Names the journal of a benchmark job. It is asked for every kind before any work begins.
using JournalNamer = std::function<std::string(const BoardKind&)>;

// Runs all of `job` on each kind of board. Boards that cannot be reached are left out. Fails if
// none can, or the job itself is at fault.
std::vector<BoardKind> run_on_farm(const std::vector<std::string>& hosts,
                                   const BoardOptions& options, const Job& job,
                                   const JournalNamer& journal_for,
                                   const std::function<void(const std::string&)>& say);

}  // namespace lwstune::internal::inline boards
