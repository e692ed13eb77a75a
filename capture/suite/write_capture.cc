#include "capture/suite/write_capture.h"

#include <nlohmann/json.hpp>

#include "backends/opencl/program_cache.h"
#include "base/error.h"
#include "capture/case_name.h"
#include "capture/suite/captured_args.h"
#include "capture/suite/captured_sources.h"
#include "capture/suite/suite_text.h"
#include "capture/suite/unread_data.h"
#include "formats/suite/suite.h"
#include "spec/kernel/kernel_program.h"
#include "workloads/worker/remote.h"

namespace lwstune::internal::inline capture {
namespace {

constexpr size_t kMostCases = 1000;
// A race need not show at once.
constexpr int kReplays = 3;

Json& launch_in(Json& item) { return item.contains("stages") ? item["stages"][0] : item; }

// The program's own size is the baseline, so that a winner has beaten it.
void describe_launch(const Site& site, Json& item) {
  item["kernel"] = site.kernel;
  for (size_t axis = 0; axis < site.shape.axes; ++axis) {
    const std::string name = std::string("G") + "XYZ"[axis];
    item["sizes"][name] = site.shape.global[axis];
    item["global"].push_back(name);
    if (site.shape.local != Extent{})
      item["default"][std::string("LWS_") + "XYZ"[axis]] = site.shape.local[axis];
  }
}

void keep_local_size(const LaunchShape& shape, const std::string& reason, Json& item) {
  item.erase("default");
  item["captured"].emplace("keeps_local_size", reason);
  launch_in(item)["local"] =
      shape.local == Extent{}
          ? Json("auto")
          : Json(std::vector(shape.local.begin(), shape.local.begin() + shape.axes));
}

void drop_expected_outputs(const std::string& reason, Json& item) {
  item["captured"]["is_not_checked"] = reason;
  for (Json& arg : item["args"]) {
    if (arg.erase("expected") > 0) arg["check"] = "none";
  }
}

bool has_output(const Json& item) {
  return std::ranges::any_of(item["args"], [](const Json& arg) {
    return arg.contains("expected") || arg.contains("check");
  });
}

void add_data_files(const Json& item, std::set<std::string>& files) {
  for (const Json& arg : item["args"]) {
    for (const Json& file : {member(member(arg, "init"), "file"), member(arg, "expected")}) {
      if (file.is_string()) files.insert(file.get<std::string>());
    }
  }
}

// A device of this process, on which to build and run what the program ran on one of its own.
struct ReplayDevice {
  std::string selector;
  bool is_the_programs = false;
  std::optional<ProgramCache> programs{};
  std::optional<RemoteWorkload> worker{};
};

class SuiteWriter {
 public:
  SuiteWriter(const Observation& seen, CaptureFolder& folder, std::function<bool()> should_hurry)
      : seen_(seen), folder_(folder), sources_(folder), should_hurry_(std::move(should_hurry)) {}

  CaptureReport write(const std::string& program_name) {
    std::set<std::string> incoming;
    for (const SeenSite& site : seen_.sites) {
      for (const CapturedArg& arg : site.captured.args) incoming.insert({arg.before, arg.after});
    }
    folder_.keep_only(incoming);
    for (const SeenSite& site : seen_.sites) {
      if (!site.is_wanted || shapes_.contains(site.site.shape.key())) continue;
      CaptureReport::Row& row = report_.rows.emplace_back(CaptureReport::Row{&site});
      const Status status = to_status([&] { row.reason = add_case(site); });
      row.is_case = status.ok();
      if (!status.ok()) row.reason = status.message();
    }
    if (cases_.empty()) return report_;
    const std::string description = fmt::format(
        "Captured from {}. The files in data/ hold that program's data. `lwstune apply` uses only "
        "the cases that have not been edited.",
        program_name);
    report_.bytes = folder_.write_suite(suite_text(description, cases_), files_);
    return report_;
  }

 private:
  const ProgramText& program_of(const SeenSite& seen) const {
    if (seen.site.has_source == 0) {
      reject("its source is not known; if the program caches its binaries, try --rebuild");
    }
    if (seen.captured.evidence == Evidence::kNotCaptured) {
      reject("{}", seen.captured.failure.empty() ? "the program ended before the launch did"
                                                 : seen.captured.failure);
    }
    if (cases_.size() == kMostCases)
      reject("a capture has at most {} cases; use --filter", kMostCases);
    if (!seen_.programs.contains(seen.site.program)) reject("there was no room for its source");
    return seen_.programs.at(seen.site.program);
  }

  // Returns why it keeps its local size.
  std::string add_case(const SeenSite& seen) {
    const Site& site = seen.site;
    const ProgramText& program = program_of(seen);
    const KernelVerdict verdict = verdict_on(program, site, seen.facts);
    std::set<std::string> files;
    Json item = sources_.describe(program, site, files);
    // Headers that were not followed must be found where they are.
    if (verdict.readings.empty() && !program.folders.empty()) item["include"] = program.folders;
    item["captured"] = {{"launches", seen.launches}};
    describe_launch(site, item);
    item = with_data(seen, verdict, item);

    std::string reason = item["captured"].value("keeps_local_size", "");
    CaseName name{site.shape.key(), ""};
    const CasePtr parsed = parse(item);
    if (reason.empty()) {
      name.seal = seal_of(name.key, parsed->source_hash("opencl"), parsed->case_hash);
      name.values = digest_of_values(seen.captured.args, verdict.address_args);
    }
    item["name"] = name_of_case(site.kernel, name);

    add_data_files(item, files);
    files_.merge(files);
    shapes_.insert(name.key);
    cases_.push_back(std::move(item));
    return reason;
  }

  // The case with its arguments, proven by a replay where there can be one.
  Json with_data(const SeenSite& seen, const KernelVerdict& verdict, const Json& bare) {
    const Site& site = seen.site;
    ReplayDevice& device = device_for(site.device);
    const std::vector<DeclaredArg> declared = declarations(bare, site, verdict, device);
    CapturedLaunch launch = seen.captured;
    clear_padding(declared, verdict.readings, site.kernel, launch);
    bool is_guess = false;
    const auto case_for = [&](Written written) {
      Json item = bare;
      describe_args(without_unread_data(launch, verdict, written, folder_, is_guess), declared,
                    folder_, item);
      restrict_case(seen, verdict, item);
      return item;
    };
    const bool may_replay = device.is_the_programs && !should_hurry_();
    Json item = case_for(Written::kChanged);
    for (const Written written :
         {Written::kAll, Written::kFirstToLastChange, Written::kChangedWords}) {
      if (!is_guess || !may_replay || item["captured"].contains("is_not_checked")) break;
      if (Json guess = case_for(written); has_output(guess) && replay(device, guess).ok())
        return guess;
    }
    if (!has_output(item)) reject("it has no output");
    if (may_replay) {
      prove_by_replay(site, device, item);
    } else if (is_guess) {
      const std::string reason = "no replay has shown which bytes it writes";
      keep_local_size(site.shape, reason, item);
      drop_expected_outputs(reason, item);
    }
    return item;
  }

  static void restrict_case(const SeenSite& seen, const KernelVerdict& verdict, Json& item) {
    const LaunchShape& shape = seen.site.shape;
    const bool is_idle = seen.captured.evidence == Evidence::kNothingChanged;
    if (!verdict.reason.empty()) keep_local_size(shape, verdict.reason, item);
    if (is_idle)
      keep_local_size(shape, "its launches changed no data, so no check could fail", item);
    if (std::ranges::any_of(seen.captured.args, [](const CapturedArg& arg) {
          return arg.overlaps != 0 && arg.before != arg.after;
        })) {
      keep_local_size(shape, "an output overlaps another argument", item);
    }
    if (verdict.depends_on_order && !is_idle)
      drop_expected_outputs("it may depend on the order of atomic operations", item);
  }

  ReplayDevice& device_for(const DeviceNames& names) {
    const auto [place, is_new] = devices_.try_emplace(digest(names));
    ReplayDevice& device = place->second;
    if (!is_new) return device;
    const std::vector<Device> all = list_devices().devices;
    const auto same = std::ranges::find_if(all, [&](const Device& one) {
      return one.opencl && one.id.name == names.name && one.id.driver == names.driver;
    });
    device.is_the_programs = same != all.end();
    if (!device.is_the_programs) {
      report_.warnings.push_back(fmt::format(
          "lwstune does not see the program's device, {}, so its cases have not been run. Give "
          "`tune` the environment that the program has",
          names.name));
    }
    // Any compiler can give the arguments' names and types.
    const Device& chosen = device.is_the_programs ? *same : all.front();
    device.selector = chosen.selector;
    if (chosen.opencl)
      device.programs.emplace(create_context(chosen.opencl->handle).get(), *chosen.opencl);
    return device;
  }

  std::vector<DeclaredArg> declarations(const Json& item, const Site& site,
                                        const KernelVerdict& verdict, ReplayDevice& device) const {
    if (!device.programs) return {};
    const KernelProgram program = parse_kernel_program(item, {folder_.incoming()});
    Owned<cl_kernel> kernel;
    const Status built = to_status([&] {
      kernel = device.programs->create_kernel(
          {program.text, fmt::format("{} {} ", program.own_options, program.options),
           program.build_folder},
          site.kernel);
    });
    if (built.ok()) return declarations_of(kernel.get(), verdict.readings);
    if (device.is_the_programs)
      reject("it does not build apart from the program: {}", built.message());
    return {};
  }

  CasePtr parse(const Json& item) const {
    return parse_suite(suite_text("", {item}), folder_.incoming() + "/suite.json").front();
  }

  Trial replay(ReplayDevice& device, const Json& item) const {
    if (!device.worker)
      device.worker.emplace(WorkerOptions{.device = device.selector, .warn = [](auto&) {}});
    RemoteWorkload& worker = *device.worker;
    const CasePtr one = parse(item);
    worker.validate(*one, Case::Scope::kDefault);
    worker.open(one);
    Trial trial = worker.build(worker.default_candidate());
    for (int i = 0; i < kReplays && trial.ok(); ++i)
      trial = worker.check(worker.default_candidate());
    return trial;
  }

  void prove_by_replay(const Site& site, ReplayDevice& device, Json& item) {
    Trial trial = replay(device, item);
    if (trial.fault == Fault::kWrong) {
      const std::string reason = "a replay gave another output than the program had";
      keep_local_size(site.shape, reason, item);
      drop_expected_outputs(reason, item);
      trial = replay(device, item);
    }
    if (trial.fault == Fault::kHang) {
      report_.warnings.push_back(site.kernel +
                                 " is slow; give `tune` and `bench` a longer --timeout");
    } else if (!trial.ok()) {
      reject("its replay failed: {}", trial.reason());
    }
  }

  const Observation& seen_;
  CaptureFolder& folder_;
  CapturedSources sources_;
  std::function<bool()> should_hurry_;
  std::map<uint64_t, ReplayDevice> devices_;
  std::set<uint64_t> shapes_;
  std::vector<Json> cases_;
  std::set<std::string> files_;
  CaptureReport report_;
};

}  // namespace

CaptureReport write_capture(const Observation& seen, const std::string& program_name,
                            CaptureFolder& folder, const std::function<bool()>& should_hurry) {
  return SuiteWriter(seen, folder, should_hurry).write(program_name);
}

}  // namespace lwstune::internal::inline capture
