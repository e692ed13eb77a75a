#include "backends/host/runner/fenced_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>

#include "base/error.h"
#include "base/files.h"
#include "base/numbers.h"

namespace lwstune::internal::inline backends {
namespace {

// Wide enough for a row too many. It takes no memory.
constexpr int64_t kFenceBytes = 16 * kMiB;

std::atomic<const char*> marker_of_call = nullptr;

// It calls only what a signal's handler may.
void on_crash(int signal, siginfo_t* info, void* /*context*/) {
  int ending = signal;
  for (const FencedMemory* memory : FencedMemory::all()) {
    const std::string* line = memory->describe_access(static_cast<std::byte*>(info->si_addr));
    if (signal != SIGSEGV || line == nullptr) continue;
    write_all(STDERR_FILENO, *line);
    ending = kOutOfBoundsSignal;
  }
  if (const char* marker = marker_of_call;
      ending == signal && marker != nullptr && creat(marker, S_IRUSR | S_IWUSR) >= 0) {
    write_all(STDERR_FILENO, "\n");
    write_all(STDERR_FILENO, kTryAgainLine);
    ending = kTryAgainSignal;
  }
  std::signal(ending, SIG_DFL);
  std::raise(ending);
}

}  // namespace

FencedMemory::FencedMemory(int64_t bytes, Fence fence, const std::string& name)
    : HostMemory({}),
      before_(fmt::format("\nbefore the start of {}\n", name)),
      after_(fmt::format("\npast the end of {}\n", name)) {
  const int64_t usable = round_up(bytes, sysconf(_SC_PAGESIZE));
  const size_t whole = usable + 2 * kFenceBytes;
  void* mapped = mmap(nullptr, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) fail(StatusCode::kOutOfMemory, "the host cannot spare {} bytes", bytes);
  mapping_ = {static_cast<std::byte*>(mapped), whole};
  if (mprotect(&mapping_[kFenceBytes], usable, PROT_READ | PROT_WRITE) != 0) {
    munmap(mapped, whole);
    fail(StatusCode::kOutOfMemory, "the host cannot spare {} bytes", bytes);
  }
  const int64_t held = fence == Fence::kAfter ? bytes : round_up(bytes, kHostAlignment);
  bytes_ = mapping_.subspan(kFenceBytes + (fence == Fence::kBefore ? 0 : usable - held), bytes);
  living().push_back(this);
}

FencedMemory::~FencedMemory() {
  std::erase(living(), this);
  munmap(mapping_.data(), mapping_.size());
}

std::vector<const FencedMemory*>& FencedMemory::living() {
  static std::vector<const FencedMemory*> all;
  return all;
}

const std::string* FencedMemory::describe_access(const std::byte* address) const {
  if (address < mapping_.data() || address >= mapping_.data() + mapping_.size()) return nullptr;
  return address < bytes_.data() ? &before_ : &after_;
}

void catch_stray_accesses() {
  struct sigaction action {};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_NODEFER;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGABRT, SIGTRAP})
    sigaction(signal, &action, nullptr);
}

MisalignedCall::MisalignedCall(std::string marker) : marker_(std::move(marker)) {
  marker_of_call = marker_.c_str();
}

MisalignedCall::~MisalignedCall() { marker_of_call = nullptr; }

}  // namespace lwstune::internal::inline backends
