#include "workloads/worker/compiler_pool.h"

#include <unistd.h>

#include <algorithm>

#include "base/numbers.h"
#include "workloads/worker/wire.h"

namespace lwstune::internal {
namespace {

// Each compiler holds a driver context of a few hundred MiB, on the host and on the device.
constexpr int64_t kMemoryGiBForACompiler = 4;
// A round waits for its slowest build, so more gain little.
constexpr int64_t kMostUsualCompilers = 8;
// A compiler that takes longer has hung.
constexpr double kRoundTimeoutSeconds = 120;
// Binaries that nobody asked for are dropped after this many rounds.
constexpr size_t kRoundsKept = 5;

// A driver for the CPU does most of its compiling at the first launch, where no other process can
// help.
size_t usual_compilers(const Device& device) {
  if (!device.opencl || !device.opencl->limits.gpu) return 1;
  const int64_t bytes = std::min<int64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                                          device.opencl->memory_bytes);
  const int64_t by_memory = bytes / (kKiB * kMiB) / kMemoryGiBForACompiler;
  return std::clamp<int64_t>(std::min<int64_t>(std::ssize(allowed_cores()), by_memory), 1,
                             kMostUsualCompilers);
}

// Where the device has the host's memory or is its processor, a compiler on any core slows it.
Cores spare_cores_for(const Device& device, size_t compilers) {
  if (compilers < 2 || !device.opencl->limits.gpu || device.opencl->shares_host_memory) return {};
  const Cores rest = cores_apart_from_two(allowed_cores(), "/sys");
  return rest.size() >= compilers ? rest : Cores{};
}

}  // namespace

CompilerPool::CompilerPool(const Device& device, int jobs, std::function<bool()> stop)
    : selector_(device.selector),
      stop_(std::move(stop)),
      processes_(jobs > 0 && device.opencl ? jobs : usual_compilers(device)),
      spare_(spare_cores_for(device, size())),
      starting_(size() > 1) {
  if (!starting_) return;
  for (std::unique_ptr<WorkerProcess>& process : processes_) {
    process = std::make_unique<WorkerProcess>();
    process->send({{"do", "start compiler"}, {"device", selector_}, {"cores", spare_}});
  }
}

void CompilerPool::start(std::vector<ProgramSource> round) {
  running_ = std::move(round);
  for (size_t i = 0; i < running_.size(); ++i) {
    if (!processes_[i]) processes_[i] = std::make_unique<WorkerProcess>();
    processes_[i]->send(
        {{"do", "compile"}, {"device", selector_}, {"cores", spare_}, {"program", running_[i]}});
  }
}

void CompilerPool::wait() {
  if (std::exchange(starting_, false)) collect(size(), [](size_t, const Json&) {});
  const size_t first = compiled_.size();
  for (ProgramSource& source : running_) compiled_.push_back({std::move(source), ""});
  collect(running_.size(),
          [&](size_t i, const Json& reply) { compiled_[first + i].binary = reply.at("binary"); });
  running_.clear();
  while (compiled_.size() > kRoundsKept * size()) compiled_.pop_front();
}

bool CompilerPool::has_tried(const ProgramSource& program) const {
  return std::ranges::count(compiled_, program, &Compiled::source) > 0;
}

std::string CompilerPool::take_binary(const ProgramSource& program) {
  const auto found = std::ranges::find(compiled_, program, &Compiled::source);
  if (found == compiled_.end()) return "";
  std::string binary = std::move(found->binary);
  compiled_.erase(found);
  return binary;
}

void CompilerPool::collect(size_t count, const std::function<void(size_t, const Json&)>& take) {
  const Deadline deadline(kRoundTimeoutSeconds);
  for (size_t i = 0; i < count; ++i) {
    try {
      // One that hangs must not cost the others their replies.
      take(i, processes_[i]->receive(Deadline(std::max(deadline.left(), 1.0)), stop_));
    } catch (const WorkerDied&) {
      processes_[i].reset();
    } catch (const Error&) {
      continue;
    }
  }
}

}  // namespace lwstune::internal
