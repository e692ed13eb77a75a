// Preloaded, it gives lwstune a clock that does not depend on the machine's speed. Time passes only
// by LWSTUNE_REQUEST_MS for each request to a worker, and while every worker that is waited for
// hangs in the fake driver. The workers keep the real clock, by which they check their devices'.
#include <dlfcn.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <string_view>

namespace {

constexpr int kWorkerSocket = 3;
constexpr int64_t kNsInAMs = 1'000'000;
constexpr int64_t kNsInASecond = 1000 * kNsInAMs;

bool is_worker = false;
int64_t request_ns = 0;
int64_t now_ns = 0;

[[gnu::constructor]] void start(int count, char** arguments) {
  is_worker = std::string_view(arguments[count - 1]) == "worker";
  const char* ms = std::getenv("LWSTUNE_REQUEST_MS");
  request_ns = kNsInAMs * (ms != nullptr ? std::strtoll(ms, nullptr, 10) : 1);
}

template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

bool is_idle_or_hung(const pollfd& one) {
  return one.fd < 0 || (sendto(one.fd, "", 0, MSG_NOSIGNAL, nullptr, 0) < 0 && errno == EPIPE);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  static const auto next = real<int(clockid_t, timespec*)>("clock_gettime");
  if (is_worker || clock != CLOCK_MONOTONIC) return next(clock, time);
  *time = {now_ns / kNsInASecond, now_ns % kNsInASecond};
  return 0;
}

extern "C" ssize_t send(int socket, const void* data, size_t size, int flags) {
  now_ns += request_ns;
  return sendto(socket, data, size, flags, nullptr, 0);
}

// The fake driver hangs in this. A worker shows that by taking no more requests.
extern "C" int pause() {
  if (is_worker) shutdown(kWorkerSocket, SHUT_RD);
  return real<int()>("pause")();
}

extern "C" int poll(pollfd* sockets, nfds_t count, int ms) {
  static const auto next = real<int(pollfd*, nfds_t, int)>("poll");
  if (is_worker || ms <= 0 || !std::all_of(sockets, sockets + count, is_idle_or_hung))
    return next(sockets, count, ms);
  // One that has died takes no requests either.
  const int ready = next(sockets, count, 0);
  if (ready == 0) now_ns += ms * kNsInAMs;
  return ready;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
