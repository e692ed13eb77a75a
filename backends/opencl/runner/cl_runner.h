// Times and checks launches on one OpenCL device, on a profiling queue of its own.
#pragma once

#include <span>

#include "backends/opencl/enqueue.h"
#include "backends/opencl/program_cache.h"
#include "backends/opencl/runner/cl_memory.h"
#include "backends/opencl/runner/clock_check.h"
#include "backends/runner.h"

namespace lwstune::internal::inline backends {

struct KernelSource {
  ProgramSource program;
  std::string name;
};

class ClRunner final : public Backend {
 public:
  ClRunner(cl_context context, cl_device_id device, RunnerHooks hooks);
  ~ClRunner() override;
  ClRunner(const ClRunner&) = delete;
  ClRunner& operator=(const ClRunner&) = delete;

  ProgramCache& programs() { return programs_; }
  const ClDevice& device() const { return programs_.device(); }
  cl_command_queue queue() const { return queue_.get(); }

  const DeviceLimits& limits() const override { return device().limits; }

  Trial build(const KernelSource& kernel);
  std::optional<ProgramSource> unless_built(const ProgramSource& program) const override;
  void load(const ProgramSource& program, const std::string& binary) override {
    programs_.adopt_binary(program, binary);
  }
  void unload(const ProgramSource& program) override { programs_.erase(program); }
  void unload_all() override { programs_.clear(); }

  void require_memory(const std::vector<int64_t>& buffers, int64_t host_bytes) const override;
  std::unique_ptr<DeviceMemory> allocate(int64_t bytes) override;
  std::unique_ptr<DeviceMemory> part_of(const DeviceMemory& whole, int64_t offset,
                                        int64_t bytes) override;
  std::unique_ptr<DeviceImage> create_image(const ImageShape& shape, bool is_written) override;

  void start_fill(const DeviceMemory& to, std::byte value, int64_t offset, int64_t bytes) override;
  void start_copy(const DeviceMemory& from, const DeviceMemory& to, int64_t to_offset,
                  int64_t bytes) override;
  void finish() override;
  void start_emptying_caches() override;
  void start_reading(const DeviceMemory& from, int64_t bytes) override;
  void write(const DeviceMemory& to, int64_t offset, std::span<const std::byte> bytes) override;
  void read(const DeviceMemory& from, int64_t offset, int64_t bytes,
            const EachPiece& each_piece) override;
  // It waits.
  void fill(const DeviceMemory& to, std::byte value, int64_t offset, int64_t bytes);

  // `enqueue` puts one command in queue(), and makes its event unless it is given null.
  using Enqueue = std::function<void(cl_event* event)>;
  Launch::Command command(Enqueue enqueue);
  Launch launch(Enqueue enqueue) { return {{command(std::move(enqueue))}}; }
  double run(const Launch& launch) override;
  Trial time(const Launch& launch, int launches, Clock clock) override;
  Launch after_dirtying_local_memory(Launch launch, std::byte pattern) override;

  // Of a program of the runner's own. It stays built, whatever happens to programs().
  cl_kernel own_kernel(std::string_view source, const std::string& name);
  // For such a kernel, which takes any size.
  size_t small_group(cl_kernel kernel) const;

  std::vector<LaunchConfig> copies() override;
  // The program of the copies, unless it has been built.
  std::optional<ProgramSource> unbuilt_copy_program() const;
  Launch copy(const LaunchConfig& config, const DeviceMemory& from, const DeviceMemory& to,
              int64_t bytes) override;

 private:
  cl_kernel copy_kernel(int64_t items);
  int64_t make_evictors();
  void evict_caches();
  void delay_queue(size_t commands);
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
  std::vector<std::unique_ptr<DeviceMemory>> evictors_;
  std::vector<Owned<cl_event>> events_;  // of the launches that are under way
  ClockCheck clock_check_;
  bool is_nvidia_;
};

}  // namespace lwstune::internal::inline backends
