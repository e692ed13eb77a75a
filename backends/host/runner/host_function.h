// One build of a user's function, in this process.
#pragma once

#include "backends/backend.h"
#include "backends/runner.h"

namespace lwstune::internal::inline backends {

class HostFunction {
 public:
  HostFunction(std::string library, const RunnerHooks& hooks)
      : library_(std::move(library)), hooks_(hooks) {}
  ~HostFunction();
  HostFunction(const HostFunction&) = delete;
  HostFunction& operator=(const HostFunction&) = delete;

  // This runs the source's static initialisers, so it is left until a launch is due.
  void load();
  // Each argument is at an address, which moves on by its step after every call.
  void repeat(std::span<std::byte* const> addresses, std::span<const int64_t> steps,
              int64_t calls) const noexcept {
    repeat_(addresses.data(), steps.data(), calls);
  }
  // One call. `buffers` are those of the addresses that need not be aligned; if they are not, and
  // the function has been seen to need that, nothing is done.
  void call(std::span<std::byte* const> addresses,
            std::span<const DeviceMemory* const> buffers) const;

 private:
  std::string library_;
  const RunnerHooks& hooks_;
  void* handle_ = nullptr;
  void (*repeat_)(std::byte* const*, const int64_t*, int64_t) = nullptr;
};

}  // namespace lwstune::internal::inline backends
