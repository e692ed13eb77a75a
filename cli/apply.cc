#include "cli/commands.h"
#include "cli/output.h"
#include "cli/program_options.h"

namespace lwstune::cli {

void add_apply(Command& root) {
  static ProgramOptions program;
  static std::string database;
  Command command =
      root.subcommand("apply", "Run a program with the local sizes that were tuned for its capture",
                      "lwstune apply --db tuning.json -- python3 edges.py");
  command.option("--db", database, "FILE", "the database that `tune` made of the capture", true);
  program.add_to(command);
  command.action([] {
    const std::vector<std::string>& arguments = program.command();
    const internal::TunedSizes sizes = load_tuned_sizes(database);
    internal::Observer observer(arguments, program.parsed_via(), warn);
    const internal::Observation seen = observer.run({.tuned = sizes.usable(), .applies = 1});
    return after_program(seen, [&] {
      warn_of_gaps(seen);
      report_hits(sizes, seen);
    });
  });
}

}  // namespace lwstune::cli
