// A way to run kernels on one device. Buffers, checks and workers see only this.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backends/program_source.h"
#include "backends/trial.h"
#include "spec/kernel/image.h"
#include "spec/values/launch_geometry.h"

namespace lwstune::internal::inline backends {

// A buffer on the device. Only the back end that made it can use it.
class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;
};

// Its pixels are filled from a buffer and checked in one, with rows packed. Neither call need wait.
class DeviceImage : public DeviceMemory {
 public:
  virtual void load(const DeviceMemory& from, int64_t offset) const = 0;
  virtual void store(const DeviceMemory& to, int64_t offset) const = 0;
};

// Where a buffer lies between pages that cannot be touched: against the one before it, or against
// the one after, either exactly or as near as its usual alignment allows.
enum class Fence { kBefore, kAfter, kAfterAligned };

// What a buffer must hold when each launch starts.
struct RestoredBuffer {
  const DeviceMemory* memory;
  std::span<const std::byte> contents;
};

// On the host: in place of the buffer `of`, a copy for each call.
struct BufferCopies {
  const DeviceMemory* of;
  std::byte* first;
  int64_t step;
};

// What is timed as one: a command, or several in turn.
struct Launch {
  // Starts its work. A back end need not learn the time and the status of every one in a batch.
  using Command = std::function<void(bool is_observed)>;

  std::vector<Command> commands{};
  int64_t local_bytes = 0;  // the most that one of them uses
  // Whether a batch should wait until all of it is queued, so that the host's pace does not count.
  bool is_queued_ahead = false;
  // On the host: many launches, without the cost of a command between them.
  std::function<void(int64_t launches, std::span<const BufferCopies>)> repeat{};
};

// Whether it is one of Backend::copies(). No variant has a space in its name.
inline bool is_copy(const LaunchConfig& config) { return config.variant.ends_with(" copy"); }

// It needs less of the device than a Backend does, so that many processes can have one.
class Compiler {
 public:
  virtual ~Compiler() = default;
  // For Backend::load(). Fails with kBuildFailed and the compiler's log.
  virtual std::string compile(const ProgramSource& program) = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual const DeviceLimits& limits() const = 0;

  virtual std::optional<ProgramSource> unless_built(const ProgramSource& program) const = 0;
  // Spares a later launch its build.
  virtual void load(const ProgramSource& program, const std::string& binary) = 0;
  virtual void unload(const ProgramSource& program) = 0;
  virtual void unload_all() = 0;

  // Fails with kOutOfMemory, and the reason, unless buffers of these sizes fit.
  virtual void require_memory(const std::vector<int64_t>& buffers, int64_t host_bytes) const = 0;
  virtual std::unique_ptr<DeviceMemory> allocate(int64_t bytes) = 0;
  // Null where the device has no guard pages. `name` is for messages.
  virtual std::unique_ptr<DeviceMemory> allocate_fenced(int64_t /*bytes*/, Fence /*fence*/,
                                                        const std::string& /*name*/) {
    return nullptr;
  }
  // `offset` is a multiple of a page.
  virtual std::unique_ptr<DeviceMemory> part_of(const DeviceMemory& whole, int64_t offset,
                                                int64_t bytes) = 0;
  virtual std::unique_ptr<DeviceImage> create_image(const ImageShape& shape, bool is_written) = 0;

  // All work is done in the order that it is asked for. These two need not wait for it.
  virtual void start_fill(const DeviceMemory& to, std::byte value, int64_t offset,
                          int64_t bytes) = 0;
  virtual void start_copy(const DeviceMemory& from, const DeviceMemory& to, int64_t to_offset,
                          int64_t bytes) = 0;
  virtual void finish() = 0;
  // Nor do these. The first leaves nothing in the caches that must be written back, and the second
  // brings a buffer into them.
  virtual void start_emptying_caches() = 0;
  virtual void start_reading(const DeviceMemory& from, int64_t bytes) = 0;
  virtual void write(const DeviceMemory& to, int64_t offset, std::span<const std::byte> bytes) = 0;
  using EachPiece = std::function<void(std::span<const std::byte>)>;
  virtual void read(const DeviceMemory& from, int64_t offset, int64_t bytes,
                    const EachPiece& each_piece) = 0;

  // These two fail with kDeviceError if the device ends a launch.
  // One launch. Its nanoseconds, or 0 where the device's clock cannot be believed.
  virtual double run(const Launch& launch) = 0;
  virtual Trial time(const Launch& launch, int launches, Clock clock) = 0;
  // Empty unless the back end can restore buffers between launches better than its caller.
  virtual std::optional<Trial> time_restoring(const Launch& /*launch*/, int /*launches*/,
                                              std::span<const RestoredBuffer> /*restored*/) {
    return std::nullopt;
  }

  // Ways to copy a buffer, for comparison.
  virtual std::vector<LaunchConfig> copies() = 0;
  virtual Launch copy(const LaunchConfig& config, const DeviceMemory& from, const DeviceMemory& to,
                      int64_t bytes) = 0;

  // Local memory starts as the last kernel left it, which is often zeros. In this launch each
  // command finds `pattern` there instead.
  virtual Launch after_dirtying_local_memory(Launch launch, std::byte pattern) = 0;
};

}  // namespace lwstune::internal::inline backends
