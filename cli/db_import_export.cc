#include <nlohmann/json.hpp>

#include <filesystem>

#include "base/csv.h"
#include "base/error.h"
#include "base/read_text.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/device_work.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/overwrite_guard.h"
#include "formats/acl/acl_file.h"
#include "formats/c_header/c_header.h"
#include "formats/c_header/function_object.h"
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

struct ObjectFlags {
  std::string path;
  std::vector<std::string> suites;
  std::string compiler;
  std::string depfile;
};

// As Make and Ninja read it.
std::string dependency_rule(const std::string& target, const std::vector<std::string>& inputs) {
  const auto escaped = [](const std::string& path) {
    std::string text;
    for (const char c : std::filesystem::absolute(path).string())
      (text += c == '$' ? "$" : c == ' ' || c == '#' ? "\\" : "") += c;
    return text;
  };
  std::string rule = escaped(target) + ":";
  for (const std::string& input : inputs) rule += " " + escaped(input);
  return rule + "\n";
}

int export_header(const std::string& database, const std::string& header,
                  const ObjectFlags& flags) {
  const Json document = load_with_warnings(database, warn);
  std::optional<FunctionObject> object;
  std::vector<std::string> inputs;
  if (!flags.path.empty()) {
    WorkOptions work;
    work.selection = {.suites = flags.suites, .warn = warn};
    const std::vector<CasePtr> cases = select_cases(work.selection);
    inputs = inputs_of(work, cases);
    object.emplace(cases, find_toolchain(flags.compiler.empty() ? kUsualCompiler : flags.compiler),
                   warn);
  }
  inputs.push_back(database);
  std::erase_if(inputs, [](const std::string& file) { return file_size(file) < 0; });
  const std::string rule = dependency_rule(header, inputs);
  for (const auto& [file, kind] : {std::pair{header, FileKind::kCHeader},
                                   {flags.path, FileKind::kObject},
                                   {flags.depfile, FileKind::kOther}}) {
    if (file.empty()) continue;
    check_output(file, kind, inputs);
    inputs.push_back(file);
  }
  const std::string text = in_context(
      database, [&] { return format_c_header(document, warn, object ? &*object : nullptr); });
  if (object) object->write(flags.path);
  if (!flags.depfile.empty()) replace_file(flags.depfile, rule);
  replace_file(header, text);
  say("Wrote " + header + (object ? " and " + flags.path : ""));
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
  static ObjectFlags object;
  out.option("--object", object.path, "FILE",
             "with c: compile the chosen builds of functions into this");
  out.list("--suite", object.suites, "SUITE", "with --object: the suites that name their sources");
  add_compiler_option(out, object.compiler);
  out.option("--depfile", object.depfile, "FILE",
             "with c: write the files that were read, as a rule for Make");
  out.action([] {
    if (object.path.empty() != object.suites.empty()) reject("--object and --suite go together");
    if (!object.depfile.empty() && !object.depfile.ends_with(".d"))
      reject("--depfile: its name must end in .d, since it is overwritten");
    if (lowercase(format) == "c") return export_header(database, output, object);
    if (!(object.path + object.depfile).empty()) reject("--object and --depfile need --format c");
    if (lowercase(format) != "acl") reject("--format: '{}' is not one of c, acl", format);
    return export_rows(database, output);
  });
}

}  // namespace lwstune::cli
