#include "analysis/history/history.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/history/levels.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/history_options.h"
#include "cli/options.h"
#include "cli/output.h"

namespace lwstune::cli {
namespace {

using namespace internal;

using SeriesChange = std::pair<const HistoryChange*, const HistorySeries*>;

std::vector<SeriesChange> in_order(const DeviceHistory& history,
                                   std::vector<HistoryChange> HistorySeries::*kind) {
  std::vector<SeriesChange> changes;
  for (const HistorySeries& series : history.series) {
    for (const HistoryChange& change : series.*kind) changes.emplace_back(&change, &series);
  }
  std::ranges::stable_sort(changes, {}, [](const auto& found) { return found.first->run; });
  return changes;
}

std::string percent_of(const HistoryChange& change) {
  return fmt::format("{:+.1f}%", 100 * (change.ratio() - 1));
}

std::string first_given(const std::string& text, const std::string& otherwise) {
  return text.empty() ? otherwise : text;
}

void print_steps(const DeviceHistory& history, const std::vector<SeriesChange>& steps) {
  Table table(
      {"date", "commit", "benchmark", ">before", ">after", ">change", "step", "file", "notes"});
  for (const auto& [step, series] : steps) {
    const HistoryRun& run = history.runs[step->run];
    table.add({first_given(run.date, "-"),
               step->has_other_processor ? "-" : first_given(run.commit, "-"), series->name,
               format_ns(step->before_ns), format_ns(step->after_ns), percent_of(*step),
               step->direction(), run.file, join(step->notes, "; ")});
  }
  table.print();
}

void print_creeps(const DeviceHistory& history, const std::vector<SeriesChange>& creeps) {
  const auto label = [&](size_t run) {
    return first_given(history.runs[run].commit, history.runs[run].file);
  };
  Table table(
      {"from", "to", ">runs", "benchmark", ">before", ">after", ">change", "creep", "notes"});
  for (const auto& [creep, series] : creeps) {
    table.add({label(creep->last_run), label(creep->run),
               std::to_string(creep->run - creep->last_run), series->name,
               format_ns(creep->before_ns), format_ns(creep->after_ns), percent_of(*creep),
               creep->direction(), join(creep->notes, "; ")});
  }
  table.print();
}

void print_history(const DeviceHistory& history, RunOrder order) {
  const std::vector<SeriesChange> steps = in_order(history, &HistorySeries::steps);
  const std::vector<SeriesChange> creeps = in_order(history, &HistorySeries::creeps);
  const auto key = order == RunOrder::kDate   ? &HistoryRun::date
                   : order == RunOrder::kName ? &HistoryRun::file
                                              : &HistoryRun::commit;
  std::string found = counted(steps.size(), "step", "steps");
  if (!creeps.empty()) found += ", " + counted(creeps.size(), "creep", "creeps");
  if (history.runs.size() < kFewestForAChange) found = "too few runs to find a step";
  print(one_line(fmt::format("{}: {} from {} to {}, {}, {}", history.device,
                             counted(history.runs.size(), "run", "runs"), history.runs.front().*key,
                             history.runs.back().*key,
                             counted(history.series.size(), "benchmark", "benchmarks"), found)));
  if (!steps.empty()) print_steps(history, steps);
  if (!creeps.empty()) print_creeps(history, creeps);
}

}  // namespace

void add_history(Command& root) {
  static std::string folder;
  static std::string format = "text";
  static HistoryFlags flags;
  Command command =
      root.subcommand("history", "Find the run and commit at which each benchmark's time changed",
                      "lwstune history results/history");
  command.option("dir", folder, "DIR", "a folder of results, at any depth");
  flags.add_to(command);
  command.option("--format", format, "FORMAT", "text or json (text)");
  command.action([] {
    const bool json = parse_choice(format, "--format", {"text", "json"}) == "json";
    const HistoryOptions options = flags.parsed();
    const std::vector<DeviceHistory> devices = load_history(folder, options, warn);
    if (json) print_document(history_json(devices));
    for (size_t i = 0; !json && i < devices.size(); ++i) {
      if (i > 0) print("");
      print_history(devices[i], options.order);
    }
    return kDone;
  });
}

}  // namespace lwstune::cli
