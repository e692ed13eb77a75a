#include "backends/host/host_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/numbers.h"

namespace lwstune::internal::inline backends {

HostBuffer::HostBuffer(int64_t bytes, Pages pages) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail(StatusCode::kOutOfMemory, "the host cannot spare {} bytes", bytes);
  if (pages == Pages::kHuge) madvise(memory, bytes, MADV_HUGEPAGE);
  bytes_ = {static_cast<std::byte*>(memory), static_cast<size_t>(bytes)};
}

HostBuffer::~HostBuffer() { munmap(bytes_.data(), bytes_.size()); }

int64_t available_host_bytes() {
  const int64_t physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  std::ifstream info("/proc/meminfo");
  int64_t kib = 0;
  for (std::string word; info >> word;) {
    if (word == "MemAvailable:" && info >> kib) return std::min(physical, kib * kKiB);
  }
  return physical;
}

void require_host_memory(int64_t bytes) {
  if (const int64_t available = available_host_bytes(); bytes > available) {
    fail(StatusCode::kOutOfMemory, "it needs {} MiB of host memory, and {} MiB are free",
         bytes / kMiB, available / kMiB);
  }
}

int64_t host_cache_bytes() {
  // The C library knows no sizes on Arm.
  return std::clamp<int64_t>(sysconf(_SC_LEVEL3_CACHE_SIZE), 32 * kMiB, 512 * kMiB);
}

}  // namespace lwstune::internal::inline backends
