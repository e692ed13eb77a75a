#include <csignal>
#include <string_view>

#include "cli/commands.h"
#include "tuner/worker/serve.h"

int main(int argc, char** argv) {
  using namespace lwstune::cli;
  if (argc == 2 && std::string_view(argv[1]) == "worker") lwstune::internal::serve_as_worker();
  // A file that may grow no further is then an error to report, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  return run_program(argc, argv, [](Command& root) {
    for (const auto add : {add_devices, add_list, add_run, add_tune, add_bench, add_simulate})
      add(root);
    Command db = root.subcommand("db", "Inspect and combine tuning databases",
                                 "lwstune db show tuning.json");
    for (const auto add :
         {add_db_show, add_db_lookup, add_db_merge, add_db_diff, add_db_import_export})
      add(db);
  });
}
