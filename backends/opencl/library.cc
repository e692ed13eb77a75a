#include "backends/opencl/library.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal::inline backends {
namespace {

constexpr const char* kLoader = "libOpenCL.so.1";

// The loader, and then Arm's, Qualcomm's, Imagination's and Vivante's names and folders.
constexpr std::array kLibraries{kLoader,
                                "libOpenCL.so",
                                "libmali.so.1",
                                "libmali.so.0",
                                "libmali.so",
                                "libMali.so",
                                "libMaliOpenCL.so.1",
                                "libGLES_mali.so",
                                "libOpenCL_adreno.so.1",
                                "libOpenCL_adreno.so",
                                "libPVROCL.so.1",
                                "libPVROCL.so",
                                "libVivanteOpenCL.so",
                                "/usr/lib/aarch64-linux-gnu/mali/libmali.so",
                                "/usr/lib/aarch64-linux-gnu/mali-egl/libmali.so",
                                "/vendor/lib64/libOpenCL.so"};

template <class Function>
bool find_symbol(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  return function != nullptr;
}

// A driver that was made for a loader exports little. Its functions are in its platform's table.
std::optional<ClApi> api_of_driver(void* library) {
  ClApi api;
  void* (*extension)(const char*) = nullptr;
  if (!find_symbol(library, "clIcdGetPlatformIDsKHR", api.GetPlatformIDs) &&
      find_symbol(library, "clGetExtensionFunctionAddress", extension)) {
    api.GetPlatformIDs =
        reinterpret_cast<decltype(api.GetPlatformIDs)>(extension("clIcdGetPlatformIDsKHR"));
  }
  const auto list_platforms = api.GetPlatformIDs;
  cl_platform_id platform = nullptr;
  if (list_platforms == nullptr || list_platforms(1, &platform, nullptr) != CL_SUCCESS ||
      platform == nullptr) {
    return std::nullopt;
  }
  const cl_icd_dispatch* table = *reinterpret_cast<const cl_icd_dispatch* const*>(platform);
#define LWSTUNE_TAKE(name) api.name = table->cl##name;
  LWSTUNE_CL_FUNCTIONS(LWSTUNE_TAKE)
#undef LWSTUNE_TAKE
  api.GetPlatformIDs = list_platforms;
  return api;
}

ClApi api_of(void* library, const std::string& path) {
  ClApi api;
  const char* missing = nullptr;
#define LWSTUNE_LOAD(name) \
  if (!find_symbol(library, "cl" #name, api.name)) missing = "cl" #name;
  LWSTUNE_CL_FUNCTIONS(LWSTUNE_LOAD)
#undef LWSTUNE_LOAD
  if (missing == nullptr) return api;
  if (const std::optional<ClApi> driver = api_of_driver(library)) return *driver;
  fail(StatusCode::kDeviceError, "{} has no platform, or lacks {}; OpenCL 1.2 is needed", path,
       missing);
}

ClApi open_library(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (library == nullptr) fail(StatusCode::kDeviceError, "{}", dlerror());
  return api_of(library, path);
}

bool has_device(const ClApi& api, cl_device_type type) {
  std::array<cl_platform_id, 32> platforms{};
  if (api.GetPlatformIDs(platforms.size(), platforms.data(), nullptr) != CL_SUCCESS) return false;
  return std::ranges::any_of(platforms, [&](cl_platform_id platform) {
    cl_uint count = 0;
    return platform != nullptr &&
           api.GetDeviceIDs(platform, type, 0, nullptr, &count) == CL_SUCCESS && count > 0;
  });
}

ClApi search_libraries() {
  std::optional<ClApi> best;
  std::string troubles;
  for (const std::string path : kLibraries) {
    ClApi api;
    if (const Status status = to_status([&] { api = open_library(path); }); !status.ok()) {
      // That the library itself is not there is no news.
      if (!status.message().starts_with(path + ": cannot open"))
        troubles += "; " + status.message();
      continue;
    }
    // Whoever has told the loader where to look has chosen.
    const bool chosen = path == kLoader && std::getenv("OCL_ICD_VENDORS") != nullptr;
    if (has_device(api, chosen ? CL_DEVICE_TYPE_ALL : CL_DEVICE_TYPE_GPU)) return api;
    if (!best || (!has_device(*best, CL_DEVICE_TYPE_ALL) && has_device(api, CL_DEVICE_TYPE_ALL)))
      best = api;
  }
  if (!best) fail(StatusCode::kDeviceError, "no OpenCL library{}", troubles);
  return *best;
}

}  // namespace

ClApi load_cl_library() {
  // An application's handles are of no use to another library.
  if (void* loader = dlopen(kLoader, RTLD_NOW | RTLD_NOLOAD)) return api_of(loader, kLoader);
  if (dlsym(RTLD_DEFAULT, "clCreateContext") != nullptr)
    return api_of(RTLD_DEFAULT, "this program's library");
  const char* named = std::getenv("LWSTUNE_OPENCL_LIBRARY");
  if (named == nullptr || *named == '\0') return search_libraries();
  return in_context("LWSTUNE_OPENCL_LIBRARY", [&] { return open_library(named); });
}

std::string cl_library_names() {
  return join(std::vector<std::string>(kLibraries.begin(), kLibraries.end()), ", ");
}

}  // namespace lwstune::internal::inline backends
