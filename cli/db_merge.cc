#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/output.h"
#include "runtime/database/store.h"

namespace lwstune::cli {
namespace {

using namespace internal;

int merge(const std::vector<std::string>& files, const std::string& out) {
  open_for_writing(out);
  Json merged = empty_document();
  for (const std::string& file : files) merge_into(merged, load_document(file));
  size_t entries = 0;
  bool imported = false;
  rewrite_database(out, [&](Json& document) {
    merge_into(document, merged);
    for (const Json& record : document["devices"]) entries += record["entries"].size();
    imported = !member(document, "imported").empty();
  });
  say(fmt::format("{} now has {} entries{}", out, entries, imported ? ", and imported rows" : ""));
  return kDone;
}

}  // namespace

void add_db_merge(Command& db) {
  static std::vector<std::string> files;
  static std::string out;
  Command command =
      db.subcommand("merge", "Join databases; the entry from the deeper search wins a conflict",
                    "lwstune db merge board1.json board2.json --out all.json");
  command.option("file", files, "FILE", "the databases");
  command.option("--out", out, "FILE", "the result; if it exists, what it holds is merged too",
                 true);
  command.action([] { return merge(files, out); });
}

}  // namespace lwstune::cli
