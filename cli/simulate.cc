#include "tuner/search/simulate.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/csv.h"
#include "base/files.h"
#include "base/json.h"
#include "cli/commands.h"
#include "cli/output.h"

namespace lwstune::cli {
namespace {

using namespace internal;

struct SimulateFlags {
  std::string file;
  int64_t evaluations = 220;
  int64_t seeds = 10;
  bool json = false;
  bool trace = false;
};

// Rows are counted from 1, below the header.
Json trace_of(const Simulation& result, const Landscape& landscape) {
  Json trace = Json::array();
  for (size_t seed = 0; seed < result.traces.size(); ++seed) {
    for (const size_t row : result.traces[seed]) {
      const std::optional<double>& time = landscape.times_ms[row];
      trace.push_back({{"seed", seed},
                       {"row", row + 1},
                       {"params", landscape.candidates[row].params},
                       {"time_ms", time ? Json(*time) : Json("failed")}});
    }
  }
  return trace;
}

int run_simulation(const SimulateFlags& options) {
  const Landscape landscape = parse_landscape(read_file(options.file, kMaxCsvBytes), options.file);
  const Simulation result = simulate(landscape, options.evaluations, options.seeds);
  const Json trace = options.trace ? trace_of(result, landscape) : Json();
  if (options.json) {
    Json answer = {{"of_optimum", result.of_optimum},
                   {"random_of_optimum", result.random_of_optimum}};
    if (options.trace) answer["trace"] = trace;
    print(compact_json(answer));
    return kDone;
  }
  for (const Json& step : trace) {
    print(fmt::format("seed {} row {} {} {}", compact_json(step["seed"]), compact_json(step["row"]),
                      compact_json(step["params"]), compact_json(step["time_ms"])));
  }
  print(fmt::format(
      "{} evaluations of {} candidates, {} seeds: {:.3f} of the optimum (random search {:.3f})",
      result.traces.front().size(), landscape.candidates.size(), options.seeds, result.of_optimum,
      result.random_of_optimum));
  return kDone;
}

}  // namespace

void add_simulate(Command& root) {
  static SimulateFlags options;
  Command command = root.subcommand("simulate", "Run the search on recorded times",
                                    "lwstune simulate landscape.csv --evaluations 220 --seeds 50");
  command.option("landscape", options.file, "CSV", "a column for each parameter, then time_ms");
  command.integer("--evaluations", options.evaluations, 1, 1000000, "for each seed (220)");
  command.integer("--seeds", options.seeds, 1, 100000, "how many searches to average (10)");
  command.flag("--json", options.json, "print JSON");
  command.flag("--trace", options.trace, "list every evaluation");
  command.action([] { return run_simulation(options); });
}

}  // namespace lwstune::cli
