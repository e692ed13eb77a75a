#include "cli/commands.h"
#include "cli/verdict.h"

namespace lwstune::cli {

void add_compare(Command& root) {
  static std::string base;
  static std::string fresh;
  static VerdictOptions verdict;
  Command command = root.subcommand("compare", "Say which benchmarks got slower between two runs",
                                    "lwstune compare base.json new.json --format markdown");
  command.option("base", base, "BASE", "Google Benchmark's JSON, from lwstune or any project");
  command.option("new", fresh, "NEW", "the same, from the run to be judged");
  verdict.add_to(command);
  command.action([] {
    verdict.check();
    const internal::Results first = internal::load_results(base, verdict.counter_name());
    const internal::Results second = internal::load_results(fresh, verdict.counter_name());
    return verdict.give(compare_results(first, second, verdict.compare_options()));
  });
}

}  // namespace lwstune::cli
