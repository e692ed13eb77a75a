#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/output.h"
#include "runtime/database/record.h"
#include "runtime/database/store.h"

namespace lwstune::cli {
namespace {

using namespace internal;

int merge(const std::vector<std::string>& files, const std::string& out) {
  open_for_writing(out);
  std::vector<Json> documents;
  documents.reserve(files.size() + 1);
  for (const std::string& file : files)
    documents.push_back(file == out ? load_document(file) : load_with_warnings(file, warn));
  size_t entries = 0;
  size_t with_others = 0;
  bool imported = false;
  rewrite_database(out, [&](Json& document) {
    documents.push_back(std::move(document));
    document = merge_documents(std::move(documents));
    for (const Json& record : document["devices"]) {
      entries += record["entries"].size();
      for (const auto& item : member(record, kOtherEntries).items())
        with_others += entries_of_other_origin(record, item.key()).empty() ? 0 : 1;
    }
    imported = !member(document, "imported").empty();
  });
  say(fmt::format("{} now has {} entries{}", out, entries, imported ? ", and imported rows" : ""));
  if (with_others > 0) {
    say(
        fmt::format("{} of them had winners for several sources or drivers. All are kept, and the "
                    "one that was tuned last comes first.",
                    with_others));
  }
  warn_of_orphans(out, warn);
  return kDone;
}

}  // namespace

void add_db_merge(Command& db) {
  static std::vector<std::string> files;
  static std::string out;
  Command command =
      db.subcommand("merge", "Join databases; for one source, the deeper search wins a conflict",
                    "lwstune db merge board1.json board2.json --out all.json");
  command.option("file", files, "FILE", "the databases");
  command.option("--out", out, "FILE", "the result; if it exists, what it holds is merged too",
                 true);
  command.action([] { return merge(files, out); });
}

}  // namespace lwstune::cli
