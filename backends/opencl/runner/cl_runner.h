// Times and checks launches on one OpenCL device, on a profiling queue of its own.
#pragma once

#include <span>

#include "backends/opencl/enqueue.h"
#include "backends/opencl/program_cache.h"
#include "backends/opencl/runner/clock_check.h"
#include "backends/runner.h"

namespace lwstune::internal {

struct KernelSource {
  ProgramSource program;
  std::string name;
};

class ClRunner {
 public:
  // What is timed as one: a command, or several in turn.
  struct Launch {
    using Command = std::function<void(cl_event* event)>;

    Launch() = default;
    template <std::invocable<cl_event*> Enqueue>
    Launch(Enqueue only) : commands{std::move(only)} {}  // NOLINT(google-explicit-constructor)

    std::vector<Command> commands;
    int64_t local_bytes = 0;  // the most that one of them uses
  };

  ClRunner(cl_context context, cl_device_id device, RunnerHooks hooks);
  ~ClRunner();
  ClRunner(const ClRunner&) = delete;
  ClRunner& operator=(const ClRunner&) = delete;

  ProgramCache& programs() { return programs_; }
  const ClDevice& device() const { return programs_.device(); }
  cl_command_queue queue() const { return queue_.get(); }

  // Fails with kOutOfMemory, and the reason, unless buffers of these sizes fit.
  void require_memory(const std::vector<int64_t>& buffers, int64_t host_bytes) const;

  Trial build(const KernelSource& kernel);
  std::optional<ProgramSource> unless_built(const ProgramSource& program) const;

  // These two fail with kDeviceError if the driver ends a launch.
  // One launch. Its nanoseconds, or 0 where the device's clock cannot be believed.
  double run(const Launch& launch);
  Trial time(const Launch& launch, int launches, Clock clock);

  // These three wait.
  void fill(cl_mem buffer, std::byte value, int64_t offset, int64_t bytes);
  void write(cl_mem buffer, int64_t offset, std::span<const std::byte> bytes);
  void read(cl_mem buffer, int64_t offset, int64_t bytes,
            const std::function<void(std::span<const std::byte>)>& each_piece);

  // These two do not.
  void start_fill(cl_mem buffer, std::byte value, int64_t offset, int64_t bytes);
  void copy_buffer(cl_mem from, cl_mem to, int64_t bytes, cl_event* event = nullptr);

  // Of a program of the runner's own. It stays built, whatever happens to programs().
  cl_kernel own_kernel(std::string_view source, const std::string& name);
  // For such a kernel, which takes any size.
  size_t small_group(cl_kernel kernel) const;

  std::vector<LaunchConfig> copies();
  // The program of the copies, unless it has been built.
  std::optional<ProgramSource> unbuilt_copy_program() const;
  static bool is_copy(const LaunchConfig& config);
  Launch copy(const LaunchConfig& config, cl_mem from, cl_mem to, int64_t bytes);

 private:
  cl_kernel copy_kernel(int64_t items);
  void evict_caches();
  LaunchTimes launch_and_wait(const Launch& launch, int launches);
  LaunchTimes watched(const Launch& launch, int launches);
  Trial by_device_clock(const LaunchTimes& times);
  void probe_clock();

  RunnerHooks hooks_;
  ProgramCache programs_;
  Owned<cl_command_queue> queue_;
  // Reads into mapped memory are several times as fast on a discrete GPU.
  Owned<cl_mem> staging_;
  void* mapped_ = nullptr;
  std::map<std::string, Owned<cl_kernel>> own_kernels_;
  std::vector<Owned<cl_mem>> evictors_;
  ClockCheck clock_check_;
  bool events_slow_batches_;
};

}  // namespace lwstune::internal
