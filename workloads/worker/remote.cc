#include "workloads/worker/remote.h"

#include "base/error.h"
#include "workloads/worker/wire.h"

namespace lwstune::internal {
namespace {

// For a build, or for preparing and comparing a large case. The worker times launches itself.
constexpr double kReplyTimeoutSeconds = 300;

[[noreturn]] void fail_with(const WorkerDied& death, const char* doing) {
  fail(StatusCode::kDeviceError, "while {}, the worker {}", doing, death.how.reason());
}

}  // namespace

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
    options_.device = found.selector;
    advice_ = reply.at("advice");
    if (on_device) on_device(device_);
    exchange({{"do", "open device"}, {"timeout", options_.timeout}});
    if (!cores_.empty()) exchange({{"do", "pin"}, {"cores", cores_}});
  } catch (const WorkerDied& death) {
    fail_with(death, "opening the device");
  } catch (const Error&) {
    process_.reset();
    throw;
  }
}

Json RemoteWorkload::exchange(const Json& request) {
  try {
    process_->send(request);
    return process_->receive(Deadline(kReplyTimeoutSeconds + 3 * options_.timeout), options_.stop);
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
      if (attempt > 0) fail_with(death, "listing the candidates");
    }
  }
}

void RemoteWorkload::validate(const Case& one) {
  if (!one.needs_validation()) return;
  in_context(fmt::format("{} ({})", one.origin, one.config_id), [&] {
    if (!process_) start();
    try {
      exchange({{"do", "validate"}, {"case", one.to_json()}});
    } catch (const WorkerDied& death) {
      fail_with(death, "compiling");
    }
  });
}

void RemoteWorkload::open(const CasePtr& one) {
  case_ = one;
  case_is_open_ = false;
  while (!case_is_open_) {
    if (!process_) start();
    try {
      speed_bound_ = exchange({{"do", "open"}, {"case", case_->to_json()}}).at("speed_bound");
      case_is_open_ = true;
    } catch (const WorkerDied& death) {
      if (launched_.empty()) fail_with(death, "preparing the case and its reference output");
    }
  }
}

std::vector<ProgramSource> RemoteWorkload::unbuilt_programs(
    const std::vector<LaunchConfig>& configs) {
  return ask_about_case({{"do", "unbuilt"}, {"configs", to_wire(configs)}}).at("programs");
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

SearchSpace RemoteWorkload::space() {
  const Json reply = ask_about_case({{"do", "space"}});
  return {configs_from_wire(reply.at("candidates")), configs_from_wire(reply.at("copies")),
          reply.at("parallel_builds")};
}

LaunchConfig RemoteWorkload::default_candidate() {
  return config_from_wire(ask_about_case({{"do", "default"}}));
}

std::vector<Trial> RemoteWorkload::build(const std::vector<LaunchConfig>& configs) {
  std::vector<Trial> trials;
  try {
    const Json reply = ask({{"do", "build"}, {"configs", to_wire(configs)}});
    for (const Json& trial : reply.at("trials")) trials.push_back(trial_from_wire(trial));
  } catch (const WorkerDied& death) {
    if (configs.size() == 1 && launched_.empty()) {
      return {{Fault::kBuild, "the compiler " + death.how.reason()}};
    }
    for (const LaunchConfig& config : configs) trials.push_back(build({config}).front());
  }
  return trials;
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

Trial RemoteWorkload::launch(const LaunchConfig& config, Json request) {
  request["config"] = to_json(config);
  while (true) {
    Trial trial;
    try {
      trial = trial_from_wire(ask(request).at("trial"));
    } catch (const WorkerDied& death) {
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

}  // namespace lwstune::internal
