#include "tuner/worker/remote.h"

#include "kernels/core/error.h"
#include "tuner/worker/wire.h"

namespace lwstune::internal {
namespace {

// For a build, or for preparing and comparing a large case. The worker times launches itself.
constexpr double kPatienceSeconds = 300;

[[noreturn]] void fail_with(const WorkerDied& death, const char* doing) {
  fail(StatusCode::kDeviceError, "while {}, the worker {}", doing, death.how.reason());
}

}  // namespace

RemoteWorkload::RemoteWorkload(WorkerOptions options) : options_(std::move(options)) { start(); }

void RemoteWorkload::start() {
  process_ = std::make_unique<WorkerProcess>();
  launched_.clear();
  case_is_open_ = false;
  try {
    const Json reply = exchange({{"do", "start"},
                                 {"device", options_.device},
                                 {"timeout", options_.timeout},
                                 {"jobs", options_.jobs},
                                 {"first", description_.empty()}});
    const DeviceId device = device_from(reply.at("id")).value_or(DeviceId{});
    if (!description_.empty() && device != device_) {
      fail(StatusCode::kDeviceError, "the device has gone: {}", description_);
    }
    device_ = device;
    options_.device = reply.at("selector");
    description_ = reply.at("description");
    advice_ = reply.at("advice");
    compilers_ = reply.at("compilers");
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
    return process_->receive(Deadline(kPatienceSeconds + 3 * options_.timeout), options_.stop);
  } catch (const Error&) {
    throw;
  } catch (...) {
    process_.reset();
    throw;
  }
}

Json RemoteWorkload::ask(const Json& request) {
  if (!process_ || !case_is_open_) open(spec_);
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
  if (one.op != nullptr) return;
  in_context(fmt::format("{} ({})", one.origin, one.config_id), [&] {
    if (!process_) start();
    try {
      exchange({{"do", "validate"}, {"spec", one.spec}});
    } catch (const WorkerDied& death) {
      fail_with(death, "compiling");
    }
  });
}

void RemoteWorkload::open(const std::string& spec) {
  spec_ = spec;
  case_is_open_ = false;
  while (!case_is_open_) {
    if (!process_) start();
    try {
      exchange({{"do", "open"}, {"spec", spec_}});
      case_is_open_ = true;
    } catch (const WorkerDied& death) {
      if (launched_.empty()) fail_with(death, "preparing the case and its reference output");
    }
  }
}

void RemoteWorkload::expect(const std::vector<std::string>& specs) {
  ask_about_case({{"do", "expect"}, {"specs", specs}});
}

void RemoteWorkload::compile_ahead(const std::string& spec, const std::vector<LaunchConfig>& hints,
                                   uint64_t seed) {
  ask_about_case(
      {{"do", "compile ahead"}, {"spec", spec}, {"hints", to_wire(hints)}, {"seed", seed}});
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
