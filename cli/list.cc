#include <nlohmann/json.hpp>

#include "base/text.h"
#include "bench/suites/selection.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "kernels/problem.h"
#include "runtime/database/entry.h"
#include "spec/values/data_type.h"

namespace lwstune::cli {
namespace {

using namespace internal;

int show_list() {
  Table ops({"op", "OpenCL variants", "CPU variants", "result"});
  for (const OpDef* def : all_ops()) {
    ops.add({def->summary().name, join(def->variant_names("opencl"), " "),
             join(def->variant_names("cpu"), " "), def->summary().description});
  }
  ops.print();

  std::string types = "\ntypes:";
  for (const TypeTraits& type : all_types()) types.append(" ").append(type.name);
  print(types + "\n");

  Table suites({"suite", ">cases", "description"});
  for (const BuiltInSuite& suite : built_in_suites()) {
    const std::string name(suite.name);
    suites.add({name, std::to_string(select_cases({{name}}).size()),
                text_of(parse_json(suite.text, name), "description")});
  }
  suites.print();
  return kDone;
}

}  // namespace

void add_list(Command& root) {
  root.subcommand("list", "List the ops, their variants and the built-in suites", "lwstune list")
      .action(show_list);
}

}  // namespace lwstune::cli
