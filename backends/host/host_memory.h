#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace lwstune::internal::inline backends {

// Poisoned bytes on each side of an output.
constexpr int64_t kGuardBytes = 4096;

// Page-aligned, and returned to the system when destroyed.
class HostBuffer {
 public:
  // Huge pages fill faster, but would flatter a kernel that is timed on them.
  enum class Pages { kOrdinary, kHuge };

  explicit HostBuffer(int64_t bytes, Pages pages = Pages::kHuge);
  ~HostBuffer();
  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;

  std::byte* data() const { return bytes_.data(); }
  std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

int64_t available_host_bytes();
// Fails with kOutOfMemory unless the host has that much free.
void require_host_memory(int64_t bytes);

// Moving this much from one place to another leaves nothing else in the host's caches.
int64_t host_cache_bytes();

}  // namespace lwstune::internal::inline backends
