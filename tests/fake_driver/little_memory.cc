// Preloaded, it gives the machine 400 MiB of memory.
#include <dlfcn.h>
#include <unistd.h>

extern "C" long sysconf(int name) noexcept {
  static const auto real = reinterpret_cast<long (*)(int)>(dlsym(RTLD_NEXT, "sysconf"));
  return name == _SC_PHYS_PAGES ? (400L << 20) / real(_SC_PAGESIZE) : real(name);
}
