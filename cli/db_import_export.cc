#include <nlohmann/json.hpp>

#include "base/csv.h"
#include "base/error.h"
#include "base/read_text.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/overwrite_guard.h"
#include "formats/acl/acl_file.h"
#include "formats/c_header/c_header.h"
#include "runtime/database/store.h"

namespace lwstune::cli {
namespace {

using namespace internal;

int import_rows(const std::string& csv, const std::string& database) {
  const std::string text = read_text(csv, kMaxCsvBytes);
  open_for_writing(database);
  ImportReport report;
  rewrite_database(database,
                   [&](Json& document) { report = import_acl_file(document, text, csv); });
  for (const std::string& warning : report.warnings) say("warning: " + warning);
  warn_of_orphans(database, warn);
  say(fmt::format("Imported {} rows into {}{}", report.rows, database,
                  report.changed == 0
                      ? ""
                      : fmt::format("; {} of them replaced other values", report.changed)));
  return kDone;
}

int export_rows(const std::string& database, const std::string& csv) {
  const Json document = load_document(database);
  check_output(csv, FileKind::kAclRows, {database});
  if (member(document, "imported").empty()) {
    reject(
        "{}: it has no imported rows, and lwstune's own entries mean nothing to Arm Compute "
        "Library's kernels",
        database);
  }
  if (would_replace_data(csv)) check_rows_are_kept(document, read_text(csv, kMaxCsvBytes), csv);
  replace_file(csv, in_context(database, [&] { return export_acl_file(document); }));
  say(fmt::format("Exported {} rows to {}", document["imported"].size(), csv));
  return kDone;
}

int export_header(const std::string& database, const std::string& header) {
  const Json document = load_with_warnings(database, warn);
  check_output(header, FileKind::kCHeader, {database});
  replace_file(header, in_context(database, [&] { return format_c_header(document, warn); }));
  say("Wrote " + header);
  return kDone;
}

}  // namespace

void add_db_import_export(Command& db) {
  static std::string csv;
  static std::string database;
  Command in = db.subcommand("import", "Keep the rows of an Arm Compute Library tuning file",
                             "lwstune db import acl_tuner.csv --db tuning.json");
  in.option("csv", csv, "CSV", "the tuning file");
  in.option("--db", database, "FILE", "the database to add to", true);
  in.action([] { return import_rows(csv, database); });

  static std::string format = "acl";
  static std::string output;
  Command out = db.subcommand("export", "Write a C header, or the rows that were imported",
                              "lwstune db export tuning.json --format c --out tuned.h");
  out.option("file", database, "FILE", "the database");
  out.option("--format", format, "FORMAT",
             "c, or acl for an Arm Compute Library tuning file (acl)");
  out.option("--out", output, "FILE", "the file to write", true);
  out.action([] {
    if (lowercase(format) == "c") return export_header(database, output);
    if (lowercase(format) != "acl") reject("--format: '{}' is not one of c, acl", format);
    return export_rows(database, output);
  });
}

}  // namespace lwstune::cli
