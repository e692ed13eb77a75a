#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/overwrite_guard.h"
#include "runtime/database/packed.h"
#include "runtime/database/store.h"
#include "tuner/upkeep/prune.h"

namespace lwstune::cli {
namespace {

using namespace internal;

struct PruneOptions {
  std::string file;
  std::vector<std::string> suites;
  bool for_shipping = false;
  std::string out;
};

int prune_file(const PruneOptions& options) {
  const SuiteIndex suites(select_cases({.suites = options.suites, .warn = warn}));
  Json pruned = load_with_warnings(options.file, warn);
  check_output(options.out, FileKind::kDatabase, {options.file});
  const PruneReport report = prune(pruned, suites);
  if (report.kept == 0)
    reject("{}: it has no entry for any case of {}", options.file, join(options.suites, ", "));
  if (options.for_shipping) strip_for_shipping(pruned);

  const auto check_replaceable = [&](const Json& document) {
    if (is_stripped(document)) return;
    reject("{}: it holds tuning that would be lost; delete it first, or name another file",
           options.out);
  };
  check_replaceable(open_for_writing(options.out));
  rewrite_database(
      options.out,
      [&](Json& document) {
        check_replaceable(document);
        document = std::move(pruned);
      },
      [&](Json document) {
        return options.for_shipping ? format_packed_document(document)
                                    : format_document(std::move(document));
      });
  say(fmt::format("Wrote {} to {}, and left out {}", counted(report.kept, "entry", "entries"),
                  options.out, report.dropped));
  if (report.stale > 0) {
    warn(fmt::format("it has {} for a source or a case that has changed since; `tune` renews those",
                     counted(report.stale, "entry", "entries")));
  }
  return kDone;
}

}  // namespace

void add_db_prune(Command& db) {
  static PruneOptions options;
  Command command =
      db.subcommand("prune", "Copy a database without what the suites no longer have",
                    "lwstune db prune tuning.json --suite suite.json --out pruned.json");
  command.option("file", options.file, "FILE", "the database");
  command.list("--suite", options.suites, "SUITE", "the suites whose cases stay", true);
  command.flag("--for-shipping", options.for_shipping, "keep only what lookups need");
  command.option("--out", options.out, "FILE", "the copy", true);
  command.action([] { return prune_file(options); });
}

}  // namespace lwstune::cli
