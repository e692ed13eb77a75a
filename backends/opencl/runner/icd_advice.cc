#include "backends/opencl/runner/icd_advice.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/numbers.h"
#include "base/text.h"

namespace lwstune::internal::inline backends {
namespace {

struct Registration {
  std::string origin;  // an .icd file, or a variable
  std::string library{};
  std::string trouble{};  // why there is no library
};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Registration read_icd_file(const std::string& path) {
  Registration icd{path};
  icd.trouble = to_status([&] { icd.library = read_file(path, 64 * kKiB); }).message();
  // The loader takes off nothing else, so a carriage return or a space must show in the error.
  if (icd.library.ends_with('\n')) icd.library.pop_back();
  if (icd.trouble.empty() && icd.library.empty()) icd.trouble = "it names no library";
  return icd;
}

std::vector<Registration> read_icd_folder(const std::string& folder) {
  std::vector<Registration> icds;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".icd") icds.push_back(read_icd_file(entry.path()));
  }
  if (error && error != std::errc::no_such_file_or_directory)
    icds.push_back({.origin = folder, .trouble = error.message()});
  std::ranges::sort(icds, {}, &Registration::origin);
  return icds;
}

// As ocl-icd finds them.
std::vector<Registration> registrations() {
  std::string folder = variable("OPENCL_VENDOR_PATH");
  if (folder.empty()) folder = "/etc/OpenCL/vendors";
  const std::string chosen = variable("OCL_ICD_VENDORS");
  std::error_code ignored;
  if (chosen.empty()) return read_icd_folder(folder);
  if (std::filesystem::is_directory(chosen, ignored)) return read_icd_folder(chosen);
  if (!chosen.ends_with(".icd")) return {{"OCL_ICD_VENDORS", chosen}};
  const std::string in_folder = folder + "/" + chosen;
  const bool is_in_folder =
      chosen.find('/') == std::string::npos && std::filesystem::exists(in_folder, ignored);
  return {read_icd_file(is_in_folder ? in_folder : chosen)};
}

// The library stays loaded, since few drivers survive being closed.
std::string load_error(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_LAZY);
  if (handle == nullptr) return dlerror();
  if (dlsym(handle, "clGetExtensionFunctionAddress") == nullptr)
    return library + " is no OpenCL driver: it lacks clGetExtensionFunctionAddress";
  return "";
}

std::string advice_on(const Registration& icd, bool has_devices) {
  const std::string error = icd.trouble.empty() ? load_error(icd.library) : icd.trouble;
  if (!error.empty()) return fmt::format("The ICD of {} failed to load: {}", icd.origin, error);
  const bool is_rusticl = lowercase(icd.library).find("rusticl") != std::string::npos;
  const std::string enabled = variable("RUSTICL_ENABLE");
  if (is_rusticl && enabled.empty()) {
    return fmt::format(
        "Mesa's rusticl is registered by {}, but RUSTICL_ENABLE is unset, and without it rusticl "
        "hides most devices. Set it to your GPU's Mesa driver, such as panfrost for Mali or "
        "freedreno for Adreno, or to llvmpipe for the CPU.",
        icd.origin);
  }
  if (has_devices) return "";
  return fmt::format(
      "The ICD of {} ({}) loads, but offers no device. {}", icd.origin, icd.library,
      is_rusticl ? fmt::format("RUSTICL_ENABLE is '{}': check that this is your GPU's Mesa driver, "
                               "and that libclc is installed.",
                               enabled)
                 : "Check that its GPU is present, and that you may open its files in /dev.");
}

}  // namespace

std::vector<std::string> icd_advice(const std::vector<ClDevice>& found) {
  std::vector<std::string> advice;
  // With only PoCL found, a board's broken GPU driver is still news.
  if (std::ranges::any_of(found, [](const ClDevice& device) { return device.limits.gpu; }))
    return advice;
  for (const Registration& icd : registrations()) {
    if (std::string line = advice_on(icd, !found.empty()); !line.empty())
      advice.push_back(std::move(line));
  }
  return advice;
}

}  // namespace lwstune::internal::inline backends
