#include "tuner/simulate/simulate.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/json.h"
#include "base/read_text.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "formats/suite/suite.h"
#include "formats/tuners/landscape_file.h"
#include "runtime/database/store.h"
#include "tuner/simulate/simulate_family.h"

namespace lwstune::cli {
namespace {

using namespace internal;

struct SimulateFlags {
  std::string file;
  std::optional<std::string> suite;
  std::vector<std::string> after;
  std::string database;
  int64_t max_builds = 0;
  std::string mode = "normal";
  int64_t jobs = 1;
  int64_t boards = 1;
  std::optional<std::string> budget;
  int64_t evaluations = 0;
  int64_t seeds = 10;
  bool json = false;
  bool trace = false;
};

// Rows are counted from 1, below the header.
Json trace_of(const Simulation& result, const Landscape& landscape) {
  Json trace = Json::array();
  for (size_t seed = 0; seed < result.traces.size(); ++seed) {
    for (const auto& [row, seconds] : result.traces[seed]) {
      const std::optional<double>& time = landscape.times_ms[row];
      trace.push_back({{"seed", seed},
                       {"row", row + 1},
                       {"seconds", seconds},
                       {"params", landscape.candidates[row].params},
                       {"time_ms", time ? Json(*time) : Json("failed")}});
    }
  }
  return trace;
}

void note_missing_build_times(const Landscape& landscape) {
  if (landscape.builds_ms.empty())
    say("The landscape has no compile times (compile_ms), so builds take no time.");
}

int simulate_sizes(const SimulateFlags& options, const std::string& suite,
                   const SimulationOptions& how) {
  if (options.trace || how.evaluations || !options.after.empty() || how.mode == Mode::kExhaustive)
    reject("--suite does not go with --trace, --evaluations, --after or --mode exhaustive");
  const std::vector<CasePtr> cases = parse_recorded_suite(read_text(suite, kMaxSuiteBytes), suite);
  if (!options.database.empty()) open_for_writing(options.database);
  const Landscape landscape = load_landscape(options.file, warn);
  const FamilySimulation result = in_context(
      options.file, [&] { return simulate_family(landscape, cases, how, options.max_builds); });
  if (!options.database.empty()) store_simulation(options.database, result, cases, landscape.about);
  const SelectorQuality& selected = result.selected;
  if (options.json) {
    Json answer{{"of_optimum", result.of_optimum},
                {"default_of_optimum", result.default_of_optimum},
                {"seconds", result.seconds},
                {"builds", result.builds},
                {"builds_in_use", result.builds_in_use}};
    if (selected.sizes > 0) {
      answer["untuned"] = {{"sizes", selected.sizes},
                           {"of_optimum", selected.share},
                           {"fifth_percentile", selected.low_share},
                           {"default_of_optimum", selected.default_share},
                           {"misses", result.misses},
                           {"failures", result.failures}};
    }
    print(compact_json(answer));
    return kDone;
  }
  note_missing_build_times(landscape);
  print(
      fmt::format("{:.0f} builds for {} sizes in {}, {}: {:.3f} of the optimum (the "
                  "default {:.3f}), with {:.0f} in use",
                  result.builds, cases.size(), format_seconds(result.seconds),
                  counted(options.seeds, "seed", "seeds"), result.of_optimum,
                  result.default_of_optimum, result.builds_in_use));
  if (selected.sizes == 0) return kDone;
  print(
      fmt::format("the selector at {} untuned sizes: {:.3f} of the optimum, {:.3f} at the 5th "
                  "percentile (the default {:.3f})",
                  selected.sizes, selected.share, selected.low_share, selected.default_share));
  if (result.misses + result.failures > 0) {
    print(fmt::format(
        "{:g} were misses, and {:g} got a launch with no time; those count as the default",
        result.misses, result.failures));
  }
  return kDone;
}

int run_simulation(const SimulateFlags& options) {
  SimulationOptions how{
      .mode = parse_mode(options.mode),
      .compilers = {static_cast<size_t>(options.jobs), static_cast<size_t>(options.boards)},
      .seeds = static_cast<size_t>(options.seeds)};
  if (options.budget) how.budget_seconds = parse_seconds(*options.budget, "--budget");
  if (options.evaluations > 0) how.evaluations = options.evaluations;
  if (options.suite) return simulate_sizes(options, *options.suite, how);
  if (!options.database.empty() || options.max_builds > 0)
    reject("--db and --max-builds go with --suite");
  const Landscape landscape = load_landscape(options.file, warn);
  std::vector<Landscape> before;
  before.reserve(options.after.size());
  for (const std::string& file : options.after) {
    const ParamValues own = all_params(landscape.candidates.front());
    const ParamValues other =
        all_params(before.emplace_back(load_landscape(file, warn)).candidates.front());
    if (!own.empty() &&
        std::ranges::none_of(other, [&](const auto& one) { return own.contains(one.first); }))
      reject("--after {}: it has none of the parameters of {}", file, options.file);
  }
  const Simulation result = simulate(landscape, how, before);
  const Json trace = options.trace ? trace_of(result, landscape) : Json();
  if (options.json) {
    Json answer = {{"of_optimum", result.of_optimum},
                   {"random_of_optimum", result.random_of_optimum},
                   {"seconds", result.seconds},
                   {"evaluations", result.evaluations}};
    if (options.trace) answer["trace"] = trace;
    print(compact_json(answer));
    return kDone;
  }
  for (const Json& step : trace) {
    print(fmt::format("seed {} row {} {} {}", compact_json(step["seed"]), compact_json(step["row"]),
                      compact_json(step["params"]), compact_json(step["time_ms"])));
  }
  note_missing_build_times(landscape);
  print(
      fmt::format("{:.0f} evaluations of {} candidates in {}, {} seeds: {:.3f} of the optimum "
                  "(random search {:.3f})",
                  result.evaluations, landscape.candidates.size(), format_seconds(result.seconds),
                  options.seeds, result.of_optimum, result.random_of_optimum));
  return kDone;
}

}  // namespace

void add_simulate(Command& root) {
  static SimulateFlags options;
  Command command =
      root.subcommand("simulate", "Run the tuner on recorded times, by a simulated clock",
                      "lwstune simulate landscape.csv --budget 5m --jobs 8 --seeds 50");
  command.option("landscape", options.file, "FILE",
                 "a CSV landscape, T4 results or a Kernel Tuner cache, plain or gzipped");
  command.option("--suite", options.suite, "FILE",
                 "tune its sizes together; the landscape has a column for each size");
  command.option("--after", options.after, "FILE",
                 "first tune this landscape as another device, at no charge");
  command.integer("--max-builds", options.max_builds, 1, 1000,
                  "serve the suite's sizes with this many builds");
  command.option("--db", options.database, "FILE", "store the first seed's result for the suite");
  command.option("--mode", options.mode, "MODE", "rapid, normal or exhaustive (normal)");
  command.integer("--jobs", options.jobs, 1, 64, "programs to compile at once (1)");
  command.integer("--boards", options.boards, 1, 1000,
                  "boards of one kind that share the search (1)");
  command.option("--budget", options.budget, "TIME", "search for this long, such as 90s or 2h");
  command.integer("--evaluations", options.evaluations, 1, 1000000, "try this many candidates");
  command.integer("--seeds", options.seeds, 1, 100000, "how many searches to average (10)");
  command.flag("--json", options.json, "print JSON");
  command.flag("--trace", options.trace, "list every evaluation");
  command.action([] { return run_simulation(options); });
}

}  // namespace lwstune::cli
