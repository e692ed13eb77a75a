#include "analysis/report/report.h"

#include <filesystem>

#include "analysis/history/history.h"
#include "cli/commands.h"
#include "cli/history_options.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/overwrite_guard.h"

namespace lwstune::cli {

void add_report(Command& root) {
  static std::vector<std::string> paths;
  static std::string out;
  static HistoryFlags history;
  Command command =
      root.subcommand("report", "Write one HTML file that shows results, databases and landscapes",
                      "lwstune report tuning.json results/history --out report.html");
  command.option("path", paths, "FILE_OR_DIR",
                 "databases, results, landscapes, or folders of them");
  command.option("--out", out, "FILE", "the HTML file", true);
  history.add_to(command);
  command.action([] {
    std::vector<std::string> inputs = paths;
    for (const std::string& path : paths) {
      if (std::error_code missing; !std::filesystem::is_directory(path, missing)) continue;
      for (const std::string& file : internal::files_under(path, {".json", ".csv", ".gz"}))
        inputs.push_back(file);
    }
    check_output(out, FileKind::kReport, inputs);
    internal::replace_file(out, internal::make_report(paths, history.parsed(), warn));
    say("Wrote " + out);
    return kDone;
  });
}

}  // namespace lwstune::cli
