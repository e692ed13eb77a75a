#include "backends/host/runner/host_function.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cfenv>
#include <filesystem>

#include "backends/host/runner/fenced_memory.h"
#include "backends/host/runner/host_compiler.h"
#include "base/text.h"

namespace lwstune::internal::inline backends {
namespace {

// OpenMP's threads outlive a call, so their library must outlive the build that brought it.
void keep_libraries_outside(const std::string& folder) {
  std::vector<std::string> names;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* all) {
        static_cast<std::vector<std::string>*>(all)->emplace_back(library->dlpi_name);
        return 0;
      },
      &names);
  for (const std::string& name : names) {
    if (!name.starts_with(folder)) dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }
}

}  // namespace

HostFunction::~HostFunction() {
  if (handle_ != nullptr) dlclose(handle_);
}

void HostFunction::load() {
  if (handle_ != nullptr) return;
  const WatchedLaunches watched(hooks_, 1);
  // With -ffast-math, GCC 12's libraries turn off denormals for all who come after.
  std::fenv_t environment;
  std::fegetenv(&environment);
  handle_ = dlopen(library_.c_str(), RTLD_NOW);
  std::fesetenv(&environment);
  if (handle_ == nullptr) {
    fail(StatusCode::kDeviceError,
         "the build cannot be loaded ({}). Its libraries must be installed where it runs, and "
         "TMPDIR must be a folder that programs may run from",
         dlerror());
  }
  keep_libraries_outside(std::filesystem::path(library_).parent_path());
  repeat_ = reinterpret_cast<decltype(repeat_)>(dlsym(handle_, kRepeatSymbol));
}

void HostFunction::call(std::span<std::byte* const> addresses,
                        std::span<const DeviceMemory* const> buffers) const {
  std::vector<int64_t> offsets;
  for (const DeviceMemory* buffer : buffers)
    offsets.push_back(reinterpret_cast<intptr_t>(address_of(*buffer)) % kHostAlignment);
  std::optional<MisalignedCall> misaligned;
  if (std::ranges::count(offsets, 0) < std::ssize(offsets)) {
    const std::string marker = fmt::format("{}.{}", library_, hash_text(join(offsets, " ")));
    if (file_size(marker) >= 0) return;
    misaligned.emplace(marker);
  }
  repeat(addresses, std::vector<int64_t>(addresses.size()), 1);
}

}  // namespace lwstune::internal::inline backends
