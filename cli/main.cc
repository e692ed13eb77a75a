#include <csignal>
#include <string_view>

#include "base/subprocess.h"
#include "boards/farm_step.h"
#include "boards/serve.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/program_options.h"
#include "cli/python_calls.h"
#include "workloads/worker/serve.h"

int main(int argc, char** argv) {
  using namespace lwstune::cli;
  lwstune::internal::own_program();
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (argc == 2 && first == "worker") lwstune::internal::serve_as_worker();
  // A file that may grow no further is then an error to report, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  if (argc == 3 && first == "board") return lwstune::internal::serve_as_board(argv[2]);
  return run_program(
      set_program_aside(argc, argv), argv,
      [](Command& root) {
        for (const auto add : {add_devices, add_list, add_run, add_check, add_tune, add_bench,
                               add_compare, add_history, add_report, add_simulate, add_convert,
                               add_profile, add_capture, add_apply})
          add(root);
        Command db = root.subcommand("db", "Inspect and combine tuning databases",
                                     "lwstune db show tuning.json");
        for (const auto add : {add_db_show, add_db_lookup, add_db_merge, add_db_prune, add_db_diff,
                               add_db_import_export})
          add(db);

        add_python_tune(root);
        add_python_lookup(root);
        static std::string task;
        Command step = root.subcommand("farm-step", "", "");
        step.option("task", task, "TASK", "");
        step.action([] { return lwstune::internal::run_farm_step(task, say); });
      },
      first.starts_with("python-") ? send_error : nullptr);
}
