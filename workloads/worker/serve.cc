#include "workloads/worker/serve.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <cfloat>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "backends/host/runner/host_compiler.h"
#include "backends/opencl/runner/cl_compiler.h"
#include "base/cores.h"
#include "workloads/target.h"
#include "workloads/worker/case_kinds.h"
#include "workloads/worker/process.h"
#include "workloads/worker/wire.h"

namespace lwstune::internal::inline workloads {
namespace {

// SIGALRM ends the process, which is the only way to end a kernel. A driver's own compiler may have
// taken the signal over.
void set_alarm(double seconds) {
  std::signal(SIGALRM, SIG_DFL);
  const auto micros = static_cast<int64_t>(std::ceil(std::min(seconds, 1e9) * 1e6));
  const itimerval timer{{}, {micros / 1000000, micros % 1000000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

// It asks the parent, which has a link to the machine that has the compiler.
class ParentsCompiler final : public Compiler {
 public:
  std::string compile(const ProgramSource& program) override {
    send_message(kWorkerSocket, {{"needs", program}});
    const std::optional<Json> reply = receive_message(kWorkerSocket);
    if (!reply) _exit(0);
    std::string binary = reply->at("binary");
    if (binary.empty()) fail_to_compile(reply->at("log").get<std::string>());
    return binary;
  }
};

FunctionBuilds function_builds(const Json& setup) {
  if (setup.is_null()) return {};
  const Toolchain toolchain = setup.at("toolchain");
  if (toolchain.is_elsewhere) return {std::make_unique<ParentsCompiler>(), setup.at("folder")};
  return {std::make_unique<HostCompiler>(toolchain, setup.at("processor"), setup.at("folder")),
          setup.at("folder")};
}

class Server {
 public:
  Json answer(const Json& request) {
    static const std::map<std::string, Json (Server::*)(const Json&)> kActions{
        {"find device", &Server::find_device},
        {"open device", &Server::open_device},
        {"pin", &Server::pin},
        {"work in", &Server::work_in},
        {"validate", &Server::validate},
        {"check case", &Server::check_case},
        {"open", &Server::open},
        {"review", &Server::review},
        {"space", &Server::space},
        {"copies", &Server::copies},
        {"release", &Server::release},
        {"default", &Server::default_candidate},
        {"unbuilt", &Server::unbuilt},
        {"adopt", &Server::adopt},
        {"build", &Server::build},
        {"check", &Server::check},
        {"check successor", &Server::check_successor},
        {"stress test", &Server::stress_test},
        {"time", &Server::time},
        {"start compiler", &Server::start_compiler},
        {"compile", &Server::compile}};
    warnings_.clear();
    Json reply = (this->*kActions.at(request.at("do")))(request);
    if (!warnings_.empty()) reply["warnings"] = warnings_;
    return reply;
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
                    .cold = [this] { return cold_; },
                    .warn = [this](const Diagnostic& one) { warnings_.push_back(one); }},
        function_builds(request.at("functions")));
    return Json::object();
  }

  Json pin(const Json& request) {
    pin_to(request.at("cores"));
    return Json::object();
  }

  Json work_in(const Json& request) {
    std::filesystem::current_path(request.at("folder").get<std::string>());
    return Json::object();
  }

  Json validate(const Json& request) {
    case_from_json(request.at("case"))->validate(*target_, request.at("scope"));
    return Json::object();
  }

  Json check_case(const Json& request) {
    workload_.reset();
    const Space::Size size = case_from_json(request.at("case"))->check(*target_);
    // JSON has no infinity.
    return {{"candidates", std::min(size.candidates, DBL_MAX)}, {"is_exact", size.is_exact}};
  }

  Json open(const Json& request) {
    workload_.reset();
    workload_ = target_->open(*case_from_json(request.at("case")), request.at("keeps_programs"));
    return {{"speed_bound", workload_->speed_bound()}, {"builds", workload_->compilers() > 0}};
  }

  Json review(const Json& /*request*/) { return {{"review", workload_->review()}}; }

  Json space(const Json& /*request*/) { return {{"space", workload_->space()->to_json()}}; }

  Json copies(const Json& /*request*/) { return {{"copies", to_wire(workload_->copies())}}; }

  Json default_candidate(const Json& /*request*/) {
    return to_json(workload_->default_candidate());
  }

  Json unbuilt(const Json& request) {
    const std::optional<ProgramSource> program =
        request.contains("config") ? workload_->unbuilt_program(config_from_wire(request["config"]))
        : target_->opencl() != nullptr ? target_->opencl()->unbuilt_copy_program()
                                       : std::nullopt;
    return program ? Json{{"program", *program}} : Json::object();
  }

  // If the driver refuses the binary, the program is built from its source when it is needed.
  Json adopt(const Json& request) {
    std::ignore =
        to_status([&] { target_->backend().load(request.at("program"), request.at("binary")); });
    return Json::object();
  }

  Json build(const Json& request) {
    return {{"trial", to_wire(workload_->build(config_from_wire(request.at("config"))))}};
  }

  Json release(const Json& request) {
    workload_->release(config_from_wire(request.at("config")));
    return Json::object();
  }

  Json check(const Json& request) {
    cold_ = false;
    return {{"trial", to_wire(workload_->check(config_from_wire(request.at("config"))))}};
  }

  Json check_successor(const Json& request) {
    cold_ = false;
    const WorkingFolder folder(request.at("folder"));
    const Trial trial =
        case_from_json(request.at("case"))
            ->check_against(*workload_, *target_, config_from_wire(request.at("config")));
    return {{"trial", to_wire(trial)}};
  }

  Json stress_test(const Json& request) {
    cold_ = false;
    return {{"trial", to_wire(workload_->stress_test(config_from_wire(request.at("config")),
                                                     request.at("seconds")))}};
  }

  Json time(const Json& request) {
    cold_ = request.contains("cold");
    return {{"trial", to_wire(workload_->time(config_from_wire(request.at("config")),
                                              request.at("launches"), request.at("clock")))}};
  }

  Json start_compiler(const Json& request) {
    if (const Cores cores = request.at("cores"); !cores.empty()) pin_to(cores);
    // If memory runs out, the system should end a compiler and nothing else.
    std::ofstream("/proc/self/oom_score_adj") << 1000;
    // A compiler launches nothing, and NVIDIA's contexts take thrice as long with the usual eight.
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 1);
    const std::optional<ClDevice> opencl =
        choose_device(request.at("device")).devices.front().opencl;
    compiler_ = opencl ? std::make_unique<ClCompiler>(opencl->handle)
                       : function_builds(request.at("functions")).compiler;
    return Json::object();
  }

  Json compile(const Json& request) {
    const Stopwatch watch;
    Json reply;
    try {
      reply["binary"] = compiler_->compile(request.at("program"));
    } catch (const Error& error) {
      if (error.code() != StatusCode::kBuildFailed) throw;
      reply["log"] = error.what();
    }
    reply["seconds"] = watch.seconds();
    return reply;
  }

  Device device_;
  std::unique_ptr<Target> target_;
  std::unique_ptr<Workload> workload_;
  std::unique_ptr<Compiler> compiler_;

  bool cold_ = false;
  std::vector<Diagnostic> warnings_;  // for the next reply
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
    if (const std::optional<Error> failure = failure_of([&] { reply = server.answer(*request); }))
      reply = {{"error", failure->diagnostic()}, {"code", failure->code()}};
    if (!send_message(kWorkerSocket, reply)) break;
  }
  _exit(0);
}

}  // namespace lwstune::internal::inline workloads
