#include <nlohmann/json.hpp>

#include "base/json.h"
#include "boards/journal.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_bench_journal(std::string_view input) {
  const BenchJournal journal(written("journal", input), "r");
  const BenchRecord record = journal.load();
  record.repetition_keys();
  record.summary("a");
  journal.begin(
      {.device = {"cpu", "name"}, .facts = {{"lwstune_version", "1"}, {"host_name", "h"}}});
}

Seeds bench_journal_seeds() {
  const RunContext context{.device = {"cpu", "name"},
                           .facts = {{"lwstune_version", "1"}, {"host_name", "h"}}};
  const CaseTiming timing{.config_id = "a", .roles = {{{.ns = 5, .launches = 2}}}};
  return {compact_json({{"run", "r"}, {"setting", context_to_json(context)}}) + "\n" +
          compact_json({{"run", "r"}, {"timing", timing_to_json(timing)}})};
}

const bool kHasBenchJournal = add_target(__FILE__, {fuzz_bench_journal, bench_journal_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
