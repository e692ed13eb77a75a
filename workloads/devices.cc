#include "workloads/devices.h"

#include <dlfcn.h>

#include <algorithm>
#include <iterator>

#include "backends/opencl/library.h"
#include "backends/opencl/runner/icd_advice.h"
#include "base/error.h"
#include "base/text.h"
#include "lwstune/cpu.h"

namespace lwstune::internal::inline workloads {
namespace {

constexpr const char* kWhatToInstall =
    "Install an OpenCL loader and a driver: your GPU vendor's, or PoCL to run on the CPU (Debian: "
    "apt-get install ocl-icd-libopencl1 pocl-opencl-icd). --device cpu needs neither.";
constexpr const char* kNvidiaDriver = "libnvidia-opencl.so.1";

bool mentions(std::string_view text, std::string_view part) {
  return lowercase(text).find(lowercase(part)) != std::string::npos;
}

void advise_on_nvidia(DeviceList& list, bool has_loader) {
  const auto is_nvidia = [](const Device& device) { return mentions(device.id.vendor, "nvidia"); };
  if (std::ranges::any_of(list.devices, is_nvidia)) return;
  if (dlopen(kNvidiaDriver, RTLD_LAZY) == nullptr) return;
  list.advice.push_back(fmt::format(
      "NVIDIA's OpenCL driver ({0}) is present, but is not registered or sees no GPU. To register "
      "it, as root: mkdir -p /etc/OpenCL/vendors && echo {0} > /etc/OpenCL/vendors/nvidia.icd. "
      "Without root, put that file in a folder of your own and name the folder in OCL_ICD_VENDORS.",
      kNvidiaDriver));
  if (has_loader && mentions(cl_library_path(), "cuda")) {
    list.advice.push_back(fmt::format(
        "The loader in use, {}, is CUDA's and ignores OCL_ICD_VENDORS. Put the folder that holds "
        "ocl-icd's libOpenCL.so.1 first on LD_LIBRARY_PATH.",
        cl_library_path()));
  }
}

Device cpu_device() { return {"cpu", cpu_device_id()}; }

}  // namespace

DeviceLimits host_limits(int64_t cores) { return {.gpu = false, .compute_units = cores}; }

DeviceLimits Device::limits() const {
  return opencl ? opencl->limits : host_limits(id.compute_units);
}

DeviceList list_devices() {
  DeviceList list;
  std::vector<ClDevice> found;
  const Status loaded = to_status([&] { found = cl_devices(); });
  for (const ClDevice& device : found) {
    list.devices.push_back({fmt::format("cl:{}", list.devices.size()), device.id, device});
  }
  if (list.devices.empty()) {
    list.advice.push_back(fmt::format(
        "There is no OpenCL device{}. These libraries were looked for: {}; LWSTUNE_OPENCL_LIBRARY "
        "names another. {}",
        loaded.ok() ? "" : " (" + loaded.message() + ")", cl_library_names(), kWhatToInstall));
  }
  std::ranges::move(icd_advice(found), std::back_inserter(list.advice));
  advise_on_nvidia(list, loaded.ok());
  list.devices.push_back(cpu_device());
  return list;
}

DeviceList choose_device(const std::string& wanted) {
  const std::string name = lowercase(trimmed(wanted));
  if (name == "cpu") return {{cpu_device()}, {}};
  const DeviceList list = list_devices();
  if (name.empty()) {
    const auto gpu = std::ranges::find_if(list.devices, [](const Device& device) {
      return device.opencl && device.opencl->limits.gpu;
    });
    return {{gpu != list.devices.end() ? *gpu : list.devices.front()}, list.advice};
  }
  std::vector<std::string> lines;
  for (const Device& device : list.devices) {
    if (device.selector == name || (device.opencl && mentions(device.id.name, name))) {
      return {{device}, {}};
    }
    lines.push_back("  " + describe(device));
  }
  lines.insert(lines.end(), list.advice.begin(), list.advice.end());
  throw Error(
      list.devices.size() == 1 ? StatusCode::kDeviceError : StatusCode::kInvalidArgument,
      Diagnostic{fmt::format("none matches '{}'. The devices are:\n{}", wanted, join(lines, "\n")),
                 {flag_step("--device")}});
}

std::string describe(const Device& device) {
  return fmt::format("{} {} ({}{}, {} {})", device.selector, device.id.name,
                     device.opencl ? "driver " : "", device.id.driver, device.id.compute_units,
                     device.opencl ? "compute units" : "cores");
}

}  // namespace lwstune::internal::inline workloads
