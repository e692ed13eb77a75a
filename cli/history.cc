#include "bench/history/history.h"

#include <fmt/format.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"

namespace lwstune::cli {
namespace {

using namespace internal;

std::string count_of(size_t count, const char* thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

void print_history(const DeviceHistory& history) {
  std::vector<std::pair<const HistoryStep*, const HistorySeries*>> steps;
  for (const HistorySeries& series : history.series) {
    for (const HistoryStep& step : series.steps) steps.emplace_back(&step, &series);
  }
  std::ranges::stable_sort(steps, {}, [](const auto& found) { return found.first->run; });
  print(one_line(fmt::format("{}: {} from {} to {}, {}, {}", history.device,
                             count_of(history.runs.size(), "run"), history.runs.front().date,
                             history.runs.back().date, count_of(history.series.size(), "benchmark"),
                             count_of(steps.size(), "step"))));
  if (steps.empty()) return;
  Table table(
      {"date", "commit", "benchmark", ">before", ">after", ">change", "step", "file", "notes"});
  for (const auto& [step, series] : steps) {
    const HistoryRun& run = history.runs[step->run];
    table.add({run.date, run.commit.empty() ? "-" : run.commit, series->name,
               format_ns(step->before_ns), format_ns(step->after_ns),
               fmt::format("{:+.1f}%", 100 * (step->after_ns / step->before_ns - 1)),
               step->after_ns > step->before_ns ? "slower" : "faster", run.file,
               join(step->notes, "; ")});
  }
  table.print();
}

}  // namespace

void add_history(Command& root) {
  static std::string folder;
  static std::string format = "text";
  static std::optional<std::string> threshold;
  Command command =
      root.subcommand("history", "Find the run and commit at which each benchmark's time changed",
                      "lwstune history results/history");
  command.option("dir", folder, "DIR", "a folder of results, at any depth");
  command.option("--threshold", threshold, "PERCENT", "the least step that counts (5%)");
  command.option("--format", format, "FORMAT", "text or json (text)");
  command.action([] {
    const bool json = parse_choice(format, "--format", {"text", "json"}) == "json";
    const std::vector<DeviceHistory> devices =
        load_history(folder, parse_threshold(threshold), warn);
    if (json) print_document(history_json(devices));
    for (size_t i = 0; !json && i < devices.size(); ++i) {
      if (i > 0) print("");
      print_history(devices[i]);
    }
    return kDone;
  });
}

}  // namespace lwstune::cli
