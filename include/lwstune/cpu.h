// Runs the built-in ops in native SIMD code, on the best instruction set that the processor has.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "lwstune/launch_config.h"
#include "lwstune/ops.h"

namespace lwstune {

namespace internal {
class Threads;
struct CpuOpState;
struct Access;
}  // namespace internal

// A range of an op's work. Windows that do not overlap write disjoint parts of the output.
struct Window {
  int64_t begin = 0;
  int64_t end = 0;
};

// Copies share the threads, and run one op at a time.
class ThreadPool {
 public:
  // The count includes the calling thread. 0 is one for each core that the process may use.
  explicit ThreadPool(int threads = 0);

 private:
  friend struct internal::Access;
  std::shared_ptr<internal::Threads> threads_;
};

DeviceId cpu_device_id();

class CpuOp {
 public:
  // Validates and fills in `output` if it is empty. Without a `config` it uses the default one;
  // runtime.h takes it from a database. A failure changes nothing.
  Status configure(const Op& op, const TensorInfo& input, TensorInfo& output,
                   const LaunchConfig* config = nullptr);

  // All of the work.
  Window window() const;

  // The pointers are to the buffers, not to the views' starts, and need no alignment. Views that
  // overlap are refused. Neither call allocates, and both are thread-safe.
  Status run(const void* input, void* output, Window part) const;
  Status run(const void* input, void* output, const ThreadPool& pool) const;

  // Both are empty before configure().
  std::string config_id() const;
  LaunchConfig launch_config() const;

 private:
  std::shared_ptr<const internal::CpuOpState> state_;
};

}  // namespace lwstune
