#include "cli/device_work.h"

#include <algorithm>

#include "base/text.h"
#include "cli/output.h"

namespace lwstune::cli {

using namespace internal;  // NOLINT(google-build-using-namespace)

namespace {

WorkerOptions with_toolchain(WorkerOptions worker, const std::string& compiler,
                             bool is_for_boards) {
  worker.device = "cpu";
  worker.toolchain.program = compiler.empty() ? kUsualCompiler : compiler;
  if (is_for_boards && compiler.empty()) return worker;
  worker.toolchain = find_toolchain(worker.toolchain.program);
  worker.toolchain.is_elsewhere = is_for_boards;
  if (is_for_boards && worker.jobs == 0) worker.jobs = static_cast<int>(allowed_cores().size());
  return worker;
}

}  // namespace

void add_compiler_option(Command& command, std::string& compiler) {
  command.option("--compiler", compiler, "PROGRAM",
                 "GCC or Clang, for C and C++ functions; it builds here for a board too (cc)");
}

std::vector<DeviceWork> work_by_device(const DeviceWork& all, const std::string& compiler,
                                       bool is_for_boards) {
  if (std::ranges::none_of(all.cases, &Case::is_function)) return {all};
  const std::string device = lowercase(trimmed(all.worker.device));
  DeviceWork on_cpu{all.worker, {}};
  DeviceWork others{all.worker, {}};
  for (const CasePtr& one : all.cases)
    ((device == "cpu" ? one->runs_on(device) : one->is_function) ? on_cpu : others)
        .cases.push_back(one);
  const bool wants_cpu = device.empty() || device == "cpu";
  if (wants_cpu) on_cpu.worker = with_toolchain(all.worker, compiler, is_for_boards);
  if (others.cases.empty()) {
    if (!wants_cpu) reject({"a C or C++ function runs only on cpu", {flag_step("--device")}});
    return {on_cpu};
  }
  if (device.empty()) return {others, on_cpu};
  say(fmt::format("note: left out {}, since {}",
                  counted((wants_cpu ? others : on_cpu).cases.size(), "case", "cases"),
                  wants_cpu ? "kernels need an OpenCL device" : "functions run only on cpu"));
  return {wants_cpu ? on_cpu : others};
}

}  // namespace lwstune::cli
