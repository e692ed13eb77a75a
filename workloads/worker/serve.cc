#include "workloads/worker/serve.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstdlib>

#include "base/cores.h"
#include "workloads/suite/case_kinds.h"
#include "workloads/target.h"
#include "workloads/worker/wire.h"

namespace lwstune::internal {
namespace {

// SIGALRM ends the process, which is the only way to end a kernel. A driver's own compiler may have
// taken the signal over.
void set_alarm(double seconds) {
  std::signal(SIGALRM, SIG_DFL);
  const auto micros = static_cast<int64_t>(std::ceil(std::min(seconds, 1e9) * 1e6));
  const itimerval timer{{}, {micros / 1000000, micros % 1000000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

class Server {
 public:
  Json answer(const Json& request) {
    static const std::map<std::string, Json (Server::*)(const Json&)> kActions{
        {"find device", &Server::find_device},
        {"open device", &Server::open_device},
        {"pin", &Server::pin},
        {"validate", &Server::validate},
        {"open", &Server::open},
        {"space", &Server::space},
        {"default", &Server::default_candidate},
        {"unbuilt", &Server::unbuilt},
        {"adopt", &Server::adopt},
        {"build", &Server::build},
        {"check", &Server::check},
        {"time", &Server::time},
        {"start compiler", &Server::start_compiler},
        {"compile", &Server::compile}};
    return (this->*kActions.at(request.at("do")))(request);
  }

 private:
  Json find_device(const Json& request) {
    const DeviceList chosen = choose_device(request.at("device"));
    device_ = chosen.devices.front();
    return {{"device", to_wire(device_)}, {"advice", chosen.advice}};
  }

  Json open_device(const Json& request) {
    const double timeout = request.at("timeout");
    // Launches are batched only when they are very short, so one timeout covers a batch.
    target_ = std::make_unique<Target>(
        device_,
        RunnerHooks{.watch = [timeout](int launches) { set_alarm(launches > 0 ? timeout : 0); },
                    .cold = [this] { return cold_; }});
    return Json::object();
  }

  Json pin(const Json& request) {
    pin_to(request.at("cores"));
    return Json::object();
  }

  Json validate(const Json& request) {
    case_from_json(request.at("case"))->validate(*target_);
    return Json::object();
  }

  Json open(const Json& request) {
    workload_.reset();
    workload_ = target_->open(*case_from_json(request.at("case")));
    return {{"speed_bound", workload_->speed_bound()}};
  }

  Json space(const Json& /*request*/) {
    const SearchSpace space = workload_->space();
    return {{"candidates", to_wire(space.candidates)},
            {"copies", to_wire(space.copies)},
            {"parallel_builds", space.parallel_builds}};
  }

  Json default_candidate(const Json& /*request*/) {
    return to_json(workload_->default_candidate());
  }

  Json unbuilt(const Json& request) {
    ClRunner& runner = *target_->opencl();
    std::vector<ProgramSource> programs;
    for (const LaunchConfig& config : configs_from_wire(request.at("configs"))) {
      const std::optional<ProgramSource> program = workload_->program(config);
      if (program && !runner.programs().contains(*program)) programs.push_back(*program);
    }
    // It is wanted next, and would otherwise be compiled on its own.
    if (const auto copy = runner.unbuilt_copy_program()) programs.push_back(*copy);
    return {{"programs", programs}};
  }

  // If the driver refuses the binary, the program is built from its source when it is needed.
  Json adopt(const Json& request) {
    std::ignore = to_status([&] {
      target_->opencl()->programs().adopt_binary(request.at("program"), request.at("binary"));
    });
    return Json::object();
  }

  Json build(const Json& request) {
    Json trials = Json::array();
    for (const Trial& trial : workload_->build(configs_from_wire(request.at("configs")))) {
      trials.push_back(to_wire(trial));
    }
    return {{"trials", trials}};
  }

  Json check(const Json& request) {
    cold_ = false;
    return {{"trial", to_wire(workload_->check(config_from_wire(request.at("config"))))}};
  }

  Json time(const Json& request) {
    cold_ = request.contains("cold");
    return {{"trial", to_wire(workload_->time(config_from_wire(request.at("config")),
                                              request.at("launches"), request.at("clock")))}};
  }

  Json start_compiler(const Json& request) {
    compiler_for(request);
    return Json::object();
  }

  ProgramCache& compiler_for(const Json& request) {
    if (!compiled_) {
      if (const Cores cores = request.at("cores"); !cores.empty()) pin_to(cores);
      // A compiler launches nothing, and NVIDIA's contexts take thrice as long with the usual
      // eight.
      setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 1);
      cl_device_id device =
          choose_device(request.at("device")).devices.front().opencl.value_or(ClDevice{}).handle;
      compiled_ = std::make_unique<ProgramCache>(create_context(device).get(), device);
    }
    compiled_->clear();
    return *compiled_;
  }

  Json compile(const Json& request) {
    return {{"binary", compiler_for(request).binary(request.at("program"))}};
  }

  Device device_;
  std::unique_ptr<Target> target_;
  std::unique_ptr<Workload> workload_;
  std::unique_ptr<ProgramCache> compiled_;

  bool cold_ = false;
};

}  // namespace

void serve_as_worker() {
  // If the parent has died already, the socket is closed and the loop ends at once.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "lwstune-worker");
  fcntl(kWorkerSocket, F_SETFD, FD_CLOEXEC);
  // Crashes are expected, and a core file would hold every buffer.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);

  Server server;
  while (const std::optional<Json> request = receive_message(kWorkerSocket)) {
    Json reply;
    const Status status = to_status([&] { reply = server.answer(*request); });
    if (!status.ok()) reply = {{"error", status.message()}, {"code", status.code()}};
    if (!send_message(kWorkerSocket, reply)) break;
  }
  _exit(0);
}

}  // namespace lwstune::internal
