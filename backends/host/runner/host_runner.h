// Builds, calls and times a user's C and C++ functions, in this process.
#pragma once

#include <map>

#include "backends/host/runner/host_function.h"

namespace lwstune::internal::inline backends {

class HostRunner final : public Backend {
 public:
  HostRunner(std::unique_ptr<Compiler> compiler, std::string build_folder, DeviceLimits limits,
             RunnerHooks hooks);

  // Builds it, unless some process of the run has. Fails with kBuildFailed.
  std::shared_ptr<HostFunction> function_of(const ProgramSource& program);

  const DeviceLimits& limits() const override { return limits_; }
  std::optional<ProgramSource> unless_built(const ProgramSource& program) const override;
  void load(const ProgramSource& program, const std::string& binary) override;
  void unload(const ProgramSource& program) override;
  void unload_all() override { functions_.clear(); }

  void require_memory(const std::vector<int64_t>& buffers, int64_t host_bytes) const override;
  std::unique_ptr<DeviceMemory> allocate(int64_t bytes) override;
  std::unique_ptr<DeviceMemory> allocate_fenced(int64_t bytes, Fence fence,
                                                const std::string& name) override;
  std::unique_ptr<DeviceMemory> part_of(const DeviceMemory& whole, int64_t offset,
                                        int64_t bytes) override;
  std::unique_ptr<DeviceImage> create_image(const ImageShape& shape, bool is_written) override;

  void start_fill(const DeviceMemory& to, std::byte value, int64_t offset, int64_t bytes) override;
  void start_copy(const DeviceMemory& from, const DeviceMemory& to, int64_t to_offset,
                  int64_t bytes) override;
  void finish() override {}
  void start_emptying_caches() override;
  void start_reading(const DeviceMemory& from, int64_t bytes) override;
  void write(const DeviceMemory& to, int64_t offset, std::span<const std::byte> bytes) override;
  void read(const DeviceMemory& from, int64_t offset, int64_t bytes,
            const EachPiece& each_piece) override;

  double run(const Launch& launch) override;
  Trial time(const Launch& launch, int launches, Clock clock) override;
  std::optional<Trial> time_restoring(const Launch& launch, int launches,
                                      std::span<const RestoredBuffer> restored) override;
  Launch after_dirtying_local_memory(Launch launch, std::byte /*pattern*/) override {
    return launch;
  }

  std::vector<LaunchConfig> copies() override;
  Launch copy(const LaunchConfig& config, const DeviceMemory& from, const DeviceMemory& to,
              int64_t bytes) override;

 private:
  Trial watched(const std::function<Trial()>& calls);

  std::unique_ptr<Compiler> compiler_;
  std::string folder_;
  DeviceLimits limits_;
  RunnerHooks hooks_;
  std::map<std::string, std::shared_ptr<HostFunction>> functions_;  // by their libraries
  bool are_caches_empty_ = false;
};

}  // namespace lwstune::internal::inline backends
