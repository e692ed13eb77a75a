#include <nlohmann/json.hpp>

#include "base/read_text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "formats/suite/suite.h"

namespace lwstune::cli {

void add_convert(Command& root) {
  using namespace internal;
  static std::string file;
  Command command = root.subcommand("convert", "Print a T1 tuning problem as a suite",
                                    "lwstune convert problem.json > suite.json");
  command.option("problem", file, "FILE", "a T1 file of Kernel Tuner's or KTT's");
  command.action([] {
    print_document(pretty_json(suite_from_t1(read_text(file, kMaxSuiteBytes), file, warn)));
    return kDone;
  });
}

}  // namespace lwstune::cli
