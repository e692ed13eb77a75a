#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "workloads/worker/remote.h"

namespace lwstune::cli {
namespace {

using namespace internal;

struct CheckFlags {
  Selection selection;
  std::string device;
  std::string compiler;
  bool json = false;
};

class CheckCommand {
 public:
  explicit CheckCommand(const CheckFlags& flags) : flags_(flags) {}

  int run() {
    const std::vector<CasePtr> cases =
        select_cases(flags_.selection, [this](const std::string& text) { add_error(text); });
    const WorkerOptions options{.device = flags_.device,
                                .warn = [](const Diagnostic& one) { warn(one.message()); }};
    for (const DeviceWork& part : work_by_device({options, cases}, flags_.compiler, false)) {
      if (part.cases.empty()) continue;
      RemoteWorkload worker(part.worker);
      announce_device(worker.description(), worker.advice());
      for (const CasePtr& one : part.cases) check(*one, worker);
    }
    if (flags_.json) {
      print(compact_json({{"cases", passed_}, {"skipped", skipped_}, {"errors", errors_}}));
    } else if (!passed_.empty() || !skipped_.empty()) {
      if (skipped_.empty()) table_.remove_column("note");
      table_.print();
    }
    say(fmt::format("{} passed, {} skipped, {}.", passed_.size(), skipped_.size(),
                    counted(errors_.size(), "error", "errors")));
    return errors_.empty() ? kDone : kBadInput;
  }

 private:
  void check(const Case& one, RemoteWorkload& worker) {
    if (covers_of(one) != nullptr && covered_.insert(one.family_hash).second) {
      const Status fits = to_status([&] { worker.validate(one, Case::Scope::kCovers); });
      if (!fits.ok()) add_error(fits.message());
    }
    const Status status = to_status([&] { add_size(one, worker.check_case(one)); });
    if (status.code() == StatusCode::kOutOfMemory) {
      skipped_.push_back({{"config_id", one.config_id}, {"reason", status.message()}});
      table_.add({one.config_id, "-", "skipped: " + status.message()});
    } else if (!status.ok()) {
      add_error(fmt::format("{} ({}): {}", one.origin, one.config_id, status.message()));
    }
  }

  void add_size(const Case& one, const Space::Size& size) {
    constexpr double kLargestWhole = 9e18;
    const Json count = size.candidates < kLargestWhole ? Json(std::llround(size.candidates))
                                                       : Json(size.candidates);
    passed_.push_back(
        {{"config_id", one.config_id}, {"candidates", count}, {"exact", size.is_exact}});
    table_.add({one.config_id, (size.is_exact ? "" : "about ") + compact_json(count), ""});
  }

  void add_error(const std::string& message) {
    errors_.push_back(message);
    say("error: " + message);
  }

  const CheckFlags& flags_;
  Table table_{{"case", ">candidates", "note"}};
  std::set<std::string> covered_;  // the families whose ranges have been checked
  Json passed_ = Json::array();
  Json skipped_ = Json::array();
  Json errors_ = Json::array();
};

}  // namespace

void add_check(Command& root) {
  static CheckFlags flags;
  Command command = root.subcommand(
      "check", "Compile each case's baseline and count its candidates; time nothing",
      "lwstune check saxpy.json");
  flags.selection.warn = warn;
  command.option("suite", flags.selection.suites, "SUITE",
                 "quick, networks, large, awkward, permute, or a JSON file");
  add_device_option(command, flags.device);
  add_compiler_option(command, flags.compiler);
  command.option("--filter", flags.selection.filter, "REGEX", "only cases whose config_id matches");
  command.flag("--json", flags.json, "print JSON");
  command.action([] { return CheckCommand(flags).run(); });
}

}  // namespace lwstune::cli
