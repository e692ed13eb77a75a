#pragma once

#include "cli/command.h"

namespace lwstune::cli {

void add_devices(Command& root);
void add_list(Command& root);
void add_run(Command& root);
void add_check(Command& root);
void add_tune(Command& root);
void add_python_tune(Command& root);
void add_bench(Command& root);
void add_convert(Command& root);
void add_simulate(Command& root);
void add_compare(Command& root);
void add_history(Command& root);
void add_report(Command& root);
void add_profile(Command& root);
void add_capture(Command& root);
void add_apply(Command& root);
void add_python_lookup(Command& root);

// These go under `db`.
void add_db_show(Command& db);
void add_db_lookup(Command& db);
void add_db_merge(Command& db);
void add_db_prune(Command& db);
void add_db_diff(Command& db);
void add_db_import_export(Command& db);

}  // namespace lwstune::cli
