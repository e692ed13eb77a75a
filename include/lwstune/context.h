// The programs that have been built for one device, in the application's own OpenCL context.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "lwstune/cl_handles.h"
#include "lwstune/launch_config.h"
#include "lwstune/status.h"

namespace lwstune {

namespace internal {
inline namespace backends {
class ProgramCache;
struct ContextAccess;
}  // namespace backends
}  // namespace internal

// Copies share the programs, and any thread may use one.
class ClContext {
 public:
  static constexpr int64_t kDefaultBinaryBytes = int64_t{256} << 20;

  // Retains `context`.
  Status open(cl_context context, cl_device_id device);
  // The same, and keeps what it builds in the folder `binaries`, for the next start. Past
  // `most_bytes` the longest unused go. A folder that cannot be used, or that another user could
  // write to, costs only time.
  Status open(cl_context context, cl_device_id device, const std::string& binaries,
              int64_t most_bytes = kDefaultBinaryBytes);

  DeviceId device_id() const;
  size_t cached_programs() const;
  // How often it has compiled source, as opposed to loading a binary.
  size_t compiled_programs() const;

 private:
  friend struct internal::ContextAccess;
  std::shared_ptr<internal::ProgramCache> programs_;
};

}  // namespace lwstune
