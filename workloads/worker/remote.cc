#include "workloads/worker/remote.h"

#include "base/error.h"
#include "workloads/worker/wire.h"

namespace lwstune::internal::inline workloads {
namespace {

// For the baseline's build, or for preparing and comparing a large case. The worker times launches
// itself.
constexpr double kReplyTimeoutSeconds = 300;

[[noreturn]] void fail_with(const WorkerDied& death, const char* doing) {
  fail(StatusCode::kDeviceError, "while {}, the worker {}", doing, death.how.reason());
}

std::optional<ProgramSource> program_in(const Json& reply) {
  if (!reply.contains("program")) return std::nullopt;
  return reply["program"].get<ProgramSource>();
}

}  // namespace

Trial timed_out_build(double timeout_seconds) {
  return {Fault::kBuild,
          fmt::format("given up after {:g} s; --build-timeout sets that", timeout_seconds)};
}

RemoteWorkload::RemoteWorkload(WorkerOptions options,
                               const std::function<void(const Device&)>& on_device)
    : options_(std::move(options)) {
  start(on_device);
}

void RemoteWorkload::start(const std::function<void(const Device&)>& on_device) {
  process_ = std::make_unique<WorkerProcess>();
  launched_.clear();
  case_is_open_ = false;
  try {
    const Json reply = exchange({{"do", "find device"}, {"device", options_.device}});
    const Device found = device_from_wire(reply.at("device"));
    if (!device_.selector.empty() && found.id != device_.id) {
      fail(StatusCode::kDeviceError, "the device has gone: {}", description());
    }
    device_ = found;
    if (found.opencl) options_.toolchain = {};
    if (!compiler().empty()) {
      require_builds_for(options_.toolchain, options_.processor);
      note_device_version(found.id, version_for(options_.toolchain, options_.processor));
    }
    options_.device = found.selector;
    advice_ = reply.at("advice");
    if (on_device) on_device(device_);
    exchange({{"do", "open device"},
              {"timeout", options_.timeout},
              {"functions", function_setup(options_.toolchain, options_.processor)}});
    if (!cores_.empty()) exchange({{"do", "pin"}, {"cores", cores_}});
    if (!folder_.empty()) exchange({{"do", "work in"}, {"folder", folder_}});
  } catch (const WorkerDied& death) {
    fail_with(death, "opening the device");
  } catch (const Error&) {
    process_.reset();
    throw;
  }
}

Json RemoteWorkload::exchange(const Json& request, std::optional<Deadline> deadline) {
  const Deadline usual(std::max(kReplyTimeoutSeconds, options_.build_timeout) +
                       3 * options_.timeout);
  try {
    process_->send(request);
    Json reply = process_->receive(deadline.value_or(usual), options_.stop);
    for (; reply.contains("needs");
         reply = process_->receive(deadline.value_or(usual), options_.stop)) {
      const OtherCompilers::Answer built =
          options_.other_compilers->build(reply["needs"], options_.stop);
      process_->send({{"binary", built.binary}, {"log", built.log}});
    }
    for (const Diagnostic one : member(reply, "warnings")) {
      if (options_.warn && warned_.insert(one.message()).second) options_.warn(one);
    }
    return reply;
  } catch (const Error&) {
    throw;
  } catch (...) {
    process_.reset();
    throw;
  }
}

Json RemoteWorkload::ask(const Json& request) {
  if (!process_ || !case_is_open_) open(case_);
  return exchange(request);
}

// For requests that launch no candidate. A death here is the late effect of an earlier one.
Json RemoteWorkload::ask_about_case(const Json& request) {
  for (int attempt = 0;; ++attempt) {
    try {
      return ask(request);
    } catch (const WorkerDied& death) {
      if (attempt > 0) fail_with(death, "describing the case");
    }
  }
}

Json RemoteWorkload::ask_compiler(const Json& request) {
  if (!process_) start();
  try {
    return exchange(request);
  } catch (const WorkerDied& death) {
    fail_with(death, "compiling");
  }
}

void RemoteWorkload::validate(const Case& one, Case::Scope scope) {
  if (one.rules() == nullptr) return;
  const std::optional<Error> failure = failure_of([&] {
    const std::string& label = scope == Case::Scope::kCovers ? one.name : one.config_id;
    in_context(fmt::format("{} ({})", one.origin, label), [&] {
      ask_compiler({{"do", "validate"}, {"case", one.to_json()}, {"scope", scope}});
    });
  });
  if (failure && failure->code() != StatusCode::kOutOfMemory) throw Error(*failure);
}

Space::Size RemoteWorkload::check_case(const Case& one) {
  case_is_open_ = false;
  const Json reply = ask_compiler({{"do", "check case"}, {"case", one.to_json()}});
  return {reply.at("candidates"), reply.at("is_exact")};
}

void RemoteWorkload::open(const CasePtr& one) {
  case_ = one;
  const Status first = to_status([this] { open_as_is(); });
  // The device has refused the default's launch, or that has ended the worker.
  for (Status last = first; !last.ok(); last = to_status([this] { open_as_is(); })) {
    const bool could_not_run =
        last.code() == StatusCode::kDeviceError || last.code() == StatusCode::kIllegalLaunch;
    const CasePtr next = could_not_run ? case_->with_next_default(first.message()) : nullptr;
    if (!next) require(last.code() == StatusCode::kWrongOutput ? last : first);
    case_ = next;
    process_.reset();
  }
}

BaselineReview RemoteWorkload::review() { return ask_about_case({{"do", "review"}}).at("review"); }

void RemoteWorkload::open_as_is() {
  case_is_open_ = false;
  while (!case_is_open_) {
    if (!process_) start();
    try {
      const Json reply = exchange(
          {{"do", "open"}, {"case", case_->to_json()}, {"keeps_programs", keeps_programs_}});
      speed_bound_ = reply.at("speed_bound");
      builds_ = reply.at("builds");
      case_is_open_ = true;
    } catch (const WorkerDied& death) {
      if (launched_.empty()) fail_with(death, "preparing the case and its reference output");
    }
  }
}

std::optional<ProgramSource> RemoteWorkload::unbuilt_program(const LaunchConfig& config) {
  return program_in(ask_about_case({{"do", "unbuilt"}, {"config", to_json(config)}}));
}

std::optional<ProgramSource> RemoteWorkload::unbuilt_copy_program() {
  return program_in(ask_about_case({{"do", "unbuilt"}}));
}

// For a request that only a running worker needs to hear.
void RemoteWorkload::tell(const Json& request) {
  try {
    if (process_) exchange(request);
  } catch (const WorkerDied&) {
    return;  // The next call starts another.
  }
}

void RemoteWorkload::adopt(const ProgramSource& program, const std::string& binary) {
  tell({{"do", "adopt"}, {"program", program}, {"binary", binary}});
}

void RemoteWorkload::pin(const Cores& cores) {
  cores_ = cores;
  tell({{"do", "pin"}, {"cores", cores}});
}

void RemoteWorkload::work_in(const std::string& folder) {
  folder_ = folder;
  tell({{"do", "work in"}, {"folder", folder}});
}

Trial RemoteWorkload::check_successor_in(const std::string& folder, const Case& later,
                                         const LaunchConfig& config) {
  return launch(config, {{"do", "check successor"}, {"case", later.to_json()}, {"folder", folder}});
}

void RemoteWorkload::release(const LaunchConfig& config) {
  if (case_is_open_) tell({{"do", "release"}, {"config", to_json(config)}});
}

SpacePtr RemoteWorkload::space() {
  return case_->space_from_json(ask_about_case({{"do", "space"}}).at("space"));
}

std::vector<LaunchConfig> RemoteWorkload::copies() {
  return configs_from_wire(ask_about_case({{"do", "copies"}}).at("copies"));
}

LaunchConfig RemoteWorkload::default_candidate() {
  return config_from_wire(ask_about_case({{"do", "default"}}));
}

std::optional<Trial> RemoteWorkload::build_by(const LaunchConfig& config,
                                              const Deadline& deadline) {
  while (!deadline.passed()) {
    if (!process_ || !case_is_open_) open(case_);
    const Deadline timeout(options_.build_timeout);
    try {
      return trial_from_wire(exchange({{"do", "build"}, {"config", to_json(config)}},
                                      Deadline(std::min(timeout.left(), deadline.left())))
                                 .at("trial"));
    } catch (const WorkerDied& death) {
      if (timeout.passed()) return timed_out_build(options_.build_timeout);
      // An earlier launch may have done the damage.
      if (!deadline.passed() && launched_.empty())
        return Trial{Fault::kBuild, "the compiler " + death.how.reason()};
    }
  }
  return std::nullopt;
}

Trial RemoteWorkload::time(const LaunchConfig& config, int launches, Clock clock) {
  return launch(config, {{"do", "time"}, {"launches", launches}, {"clock", clock}});
}

Trial RemoteWorkload::time_cold(const LaunchConfig& config, Clock clock) {
  return launch(config, {{"do", "time"}, {"launches", 1}, {"clock", clock}, {"cold", true}});
}

Trial RemoteWorkload::check(const LaunchConfig& config) {
  return launch(config, {{"do", "check"}});
}

Trial RemoteWorkload::stress_test(const LaunchConfig& config, double seconds) {
  return launch(config, {{"do", "stress test"}, {"seconds", seconds}});
}

Trial RemoteWorkload::launch(const LaunchConfig& config, Json request) {
  request["config"] = to_json(config);
  for (bool is_repeated = false;;) {
    Trial trial;
    try {
      trial = trial_from_wire(ask(request).at("trial"));
    } catch (const WorkerDied& death) {
      if (death.is_to_be_repeated && !std::exchange(is_repeated, true)) continue;
      trial = death.how;
    }
    if (launched_.size() < 2 && std::ranges::count(launched_, config) == 0)
      launched_.push_back(config);
    // After a stray write or a device's error, nothing in that process can be trusted.
    if (trial.fault == Fault::kOverrun || trial.fault == Fault::kRefused) process_.reset();
    // An earlier candidate may have done the damage, so blame needs a worker that ran no other.
    const bool in_doubt = trial.fault == Fault::kCrash || trial.fault == Fault::kExit;
    if (!in_doubt || launched_.size() == 1) return trial;
  }
}

}  // namespace lwstune::internal::inline workloads
