// Preloaded, it gives each thread sixteen cores, and only remembers the ones that it is pinned to.
#include <sched.h>

#include <optional>

namespace {

thread_local std::optional<cpu_set_t> pinned;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int sched_setaffinity(pid_t /*pid*/, size_t /*size*/, const cpu_set_t* cores) noexcept {
  pinned = *cores;
  return 0;
}

extern "C" int sched_getaffinity(pid_t /*pid*/, size_t /*size*/, cpu_set_t* cores) noexcept {
  CPU_ZERO(cores);
  for (int core = 0; core < 16; ++core) CPU_SET(core, cores);
  *cores = pinned.value_or(*cores);
  return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
