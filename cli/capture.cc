#include <re2/re2.h>

#include <filesystem>

#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"
#include "capture/suite/write_capture.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/program_options.h"

namespace lwstune::cli {
namespace {

using namespace internal;

struct CaptureFlags {
  ProgramOptions program;
  std::string out;
  std::string filter;
  std::string max_size = "1G";
  bool rebuild = false;
};

uint64_t parse_max_size(const std::string& text) {
  static const RE2 kForm(R"( *([0-9]{1,12}(?:\.[0-9]+)?) *(?:([kmgt])i?b?|b) *)");
  double number = 0;
  std::string unit;
  if (!RE2::FullMatch(lowercase(text), kForm, &number, &unit) || number <= 0)
    reject("--max-size: '{}' is not a size with a unit, such as 500K, 200M or 2G", text);
  const auto powers = unit.empty() ? 0 : static_cast<int>(std::string("kmgt").find(unit)) + 1;
  return static_cast<uint64_t>(std::min(number * std::pow(kKiB, powers), 1e18));
}

void print_capture(const CaptureReport& report, const CaptureFolder& folder) {
  Table table({"kernel", "global", "local", ">launches", "local size"});
  size_t cases = 0;
  size_t searched = 0;
  for (const auto& [seen, is_case, reason] : report.rows) {
    const LaunchShape& shape = seen->site.shape;
    cases += is_case ? 1 : 0;
    searched += is_case && reason.empty() ? 1 : 0;
    table.add({seen->site.kernel, extent_text(shape.global, shape.axes),
               extent_text(shape.local, shape.axes), std::to_string(seen->launches),
               reason.empty() ? "searched" : (is_case ? "kept: " : "not captured: ") + reason});
  }
  table.print(say);
  for (const std::string& warning : report.warnings) warn(warning);
  if (cases == 0)
    fail(StatusCode::kDeviceError, "no launch could be captured, so no suite was written");
  say(fmt::format("Wrote {}: {}, {} with a local size to search; {} not captured.",
                  folder.suite_path(), counted(cases, "case", "cases"), searched,
                  report.rows.size() - cases));
  say(fmt::format("{} holds the program's data and kernels ({} KiB), and only you can read them.",
                  folder.path(), ceil_div(report.bytes, kKiB)));
}

int run_capture(const CaptureFlags& flags) {
  const std::vector<std::string>& command = flags.program.command();
  const RE2 filter(flags.filter, RE2::Quiet);
  if (!filter.ok()) reject("--filter: {}", filter.error());
  SiteFilter is_wanted;
  if (!flags.filter.empty())
    is_wanted = [&](const Site& site) { return RE2::PartialMatch(site.kernel, filter); };
  Orders orders{.max_data_bytes = parse_max_size(flags.max_size),
                .refuses_unknown_binaries = flags.rebuild ? 1U : 0U};

  Observer observer(command, flags.program.parsed_via(), warn);
  CaptureFolder folder(flags.out);
  orders.data_folder = folder.incoming_data();
  const Observation seen = observer.run(orders, is_wanted);
  return after_program(seen, [&] {
    warn_of_gaps(seen);
    if (seen.has_failed() && folder.has_capture())
      return warn(
          fmt::format("{}, so the earlier capture in {} is kept", seen.failure(), folder.path()));
    if (std::ranges::none_of(seen.sites, &SeenSite::is_wanted)) {
      reject("--filter: '{}' matches no kernel's name, such as {}, so no suite was written",
             flags.filter, seen.sites[0].site.kernel);
    }
    say("Building each captured kernel, and running it on the captured data.");
    const auto is_interrupted = [&, before = observer.signals_seen()] {
      return observer.signals_seen() > before;
    };
    const std::string name = std::filesystem::path(command[0]).filename();
    print_capture(write_capture(seen, name, folder, is_interrupted), folder);
  });
}

}  // namespace

void add_capture(Command& root) {
  static CaptureFlags flags;
  Command command =
      root.subcommand("capture", "Write a suite of any OpenCL program's launches, with their data",
                      "lwstune capture --out edges -- python3 edges.py");
  command.option("--out", flags.out, "DIR", "the folder for suite.json and its files", true);
  command.option("--filter", flags.filter, "REGEX", "only kernels whose name matches");
  command.option("--max-size", flags.max_size, "SIZE", "the most data to write (1G)");
  command.flag("--rebuild", flags.rebuild,
               "refuse cached binaries of unknown source, so that the program compiles again");
  flags.program.add_to(command);
  command.action([] { return run_capture(flags); });
}

}  // namespace lwstune::cli
