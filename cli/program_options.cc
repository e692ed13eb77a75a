#include "cli/program_options.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/output.h"
#include "runtime/database/store.h"

namespace lwstune::cli {
namespace {

using namespace internal;

std::vector<std::string>& program_set_aside() {
  static std::vector<std::string> command;
  return command;
}

}  // namespace

int set_program_aside(int argc, char** argv) {
  const std::string_view name = argc > 1 ? argv[1] : "";
  if (name != "profile" && name != "capture" && name != "apply") return argc;
  char** const mark = std::find(argv, argv + argc, std::string_view("--"));
  if (mark != argv + argc) program_set_aside().assign(mark + 1, argv + argc);
  return static_cast<int>(mark - argv);
}

void ProgramOptions::add_to(Command& command) {
  command.option("--via", via, "WAY", "auto, layer, stand-in or preload: the way into the program");
  command.leftovers(leftovers);
}

const std::vector<std::string>& ProgramOptions::command() const {
  if (!leftovers.empty())
    reject("'{}' is no option of this command; the program goes after -- (see --help)",
           leftovers[0]);
  if (program_set_aside().empty()) reject("name the program to run, after -- (see --help)");
  return program_set_aside();
}

Via ProgramOptions::parsed_via() const {
  const std::vector<std::string> names{"auto", "layer", "stand-in", "preload"};
  return static_cast<Via>(std::ranges::find(names, parse_choice(via, "--via", names)) -
                          names.begin());
}

int after_program(const Observation& seen, const std::function<void()>& conclude) {
  // Whoever read the program's output may have gone.
  std::signal(SIGPIPE, SIG_IGN);
  const Status status = to_status([&] {
    if (seen.sites.empty())
      fail(StatusCode::kDeviceError, "no launch was seen: {}", seen.why_no_launch);
    conclude();
  });
  if (!status.ok()) say("error: " + status.message());
  if (status.ok() || seen.has_failed()) return seen.status.as_shell_code();
  return status.code() == StatusCode::kInvalidArgument ? kBadInput : kDeviceFailed;
}

void warn_of_gaps(const Observation& seen) {
  for (const std::string& gap : seen.gaps) warn(gap);
}

TunedSizes load_tuned_sizes(const std::string& database) {
  TunedSizes sizes(load_with_warnings(database, warn));
  if (!sizes.has_captured_cases())
    warn(database + " has no entry from a captured suite, so no launch will be changed");
  return sizes;
}

void report_hits(const TunedSizes& sizes, const Observation& seen) {
  constexpr size_t kMostRows = 100;
  Table table({"kernel", "global", "local", ">launches", "outcome"});
  uint64_t launches = 0;
  uint64_t hits = 0;
  size_t rows = 0;
  for (const SeenSite& one : seen.sites) {
    const LaunchShape& shape = one.site.shape;
    launches += one.launches;
    hits += one.hits;
    if (++rows > kMostRows) continue;
    table.add({one.site.kernel, extent_text(shape.global, shape.axes),
               extent_text(shape.local, shape.axes), std::to_string(one.launches),
               sizes.outcome(one)});
  }
  table.print(say);
  if (rows > kMostRows) say(fmt::format("... and {} more", rows - kMostRows));
  say(fmt::format("{}: {}, {}.", counted(launches, "launch", "launches"),
                  counted(hits, "hit", "hits"), counted(launches - hits, "miss", "misses")));
}

}  // namespace lwstune::cli
