#include "tuner/worker/serve.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "kernels/core/numbers.h"
#include "kernels/cpu/plan.h"
#include "tuner/worker/compilers.h"
#include "tuner/worker/wire.h"
#include "tuner/workload/target.h"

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

// Each compiler holds a driver context of a few hundred MiB. A driver for the CPU does most of its
// compiling at the first launch, where no other process can help.
int usual_compilers(const Device& device) {
  if (!device.opencl || !device.opencl->limits.gpu) return 1;
  const int64_t gib = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / (kKiB * kMiB);
  const int64_t memory = std::min(gib, device.opencl->memory_bytes / (kKiB * kMiB));
  return static_cast<int>(
      std::clamp<int64_t>(std::min<int64_t>(available_cores(), memory / 4), 1, 8));
}

// Where the device has the host's memory or is its processor, a compiler on any core slows it.
Cores spare_cores(const Device& device, int compilers) {
  if (compilers < 2 || !device.opencl || !device.opencl->limits.gpu ||
      device.opencl->shares_host_memory)
    return {};
  const Cores rest = cores_apart_from_two(allowed_cores(), "/sys");
  return std::ssize(rest) >= compilers ? rest : Cores{};
}

class Server {
 public:
  Json answer(const Json& request) {
    const std::string action = request.at("do");
    if (action == "start") return start(request);
    if (action == "compile") return compile(request);
    if (action == "wake") {
      compiler_for(request);
      return Json::object();
    }
    if (action == "open") {
      compilers_->leave_case();
      coming_.clear();
      workload_.reset();
      workload_ = target_->open(request.at("spec"));
      return Json::object();
    }
    if (action == "expect") {
      request.at("specs").get_to(coming_);
      return Json::object();
    }
    if (action == "compile ahead") {
      if (!compilers_->has_spare_cores()) return Json::object();
      compilers_->compile_beside_launches(
          target_->first_programs(request.at("spec"), configs_from_wire(request.at("hints")),
                                  request.at("seed"), compilers_->count()));
      return Json::object();
    }
    if (action == "validate") {
      target_->validate(request.at("spec"));
      return Json::object();
    }
    if (action == "space") {
      const SearchSpace space = workload_->space();
      return {{"candidates", to_wire(space.candidates)},
              {"copies", to_wire(space.copies)},
              {"parallel_builds", space.parallel_builds}};
    }
    if (action == "default") return to_json(workload_->default_candidate());
    if (action == "build") {
      Json trials = Json::array();
      for (const Trial& trial : workload_->build(configs_from_wire(request.at("configs")))) {
        trials.push_back(to_wire(trial));
      }
      return {{"trials", trials}};
    }
    compilers_->make_way();
    cold_ = request.contains("cold");
    const LaunchConfig config = config_from_wire(request.at("config"));
    return {
        {"trial", to_wire(action == "check" ? workload_->check(config) : time(config, request))}};
  }

 private:
  Trial time(const LaunchConfig& config, const Json& request) {
    const auto once = [&] {
      return workload_->time(config, request.at("launches"), request.at("clock"));
    };
    Trial trial = once();
    // A candidate can be far shorter than the launches for which the compilers were let run.
    if (trial.ok() && trial.ns < kShortLaunchNs && compilers_->are_beside_launches()) {
      compilers_->settle();
      trial = once();
    }
    return trial;
  }

  Json start(const Json& request) {
    const DeviceList chosen = choose_device(request.at("device"));
    const Device& device = chosen.devices.front();
    const double timeout = request.at("timeout");
    RunnerHooks hooks{.watch = [timeout](int launches) {
      // Launches are batched only when they are very short, so one timeout covers a batch.
      set_alarm(launches > 0 ? timeout : 0);
    }};
    hooks.parallel_builds =
        request.at("jobs") > 0 ? request.at("jobs").get<int>() : usual_compilers(device);
    compilers_ = std::make_unique<Compilers>(device.selector, hooks.parallel_builds,
                                             spare_cores(device, hooks.parallel_builds),
                                             [this] { return target_->default_programs(coming_); });
    if (request.at("first") && hooks.parallel_builds > 1) compilers_->wake();
    hooks.cold = [this] { return cold_; };
    hooks.precompile = [this](ProgramCache& cache, const std::vector<ProgramSource>& sources) {
      compilers_->precompile(cache, sources);
    };
    target_ = std::make_unique<Target>(device, hooks);
    return {{"selector", device.selector},
            {"id", to_json(device.id)},
            {"description", describe(device)},
            {"advice", chosen.advice},
            {"compilers", device.opencl ? hooks.parallel_builds : 0}};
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
    return {{"binary", compiler_for(request).binary({request.at("text"), request.at("options")})}};
  }

  std::unique_ptr<Compilers> compilers_;
  std::unique_ptr<Target> target_;
  std::unique_ptr<Workload> workload_;
  std::unique_ptr<ProgramCache> compiled_;
  std::vector<std::string> coming_;  // the specs of the next cases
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
