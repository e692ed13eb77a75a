#include "tuner/site.h"

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "tuner/version.h"

namespace lwstune::internal {

Setting describe_setting(const RemoteWorkload& workload, const Host& host) {
  const DeviceId& device = workload.device();
  utsname system{};
  uname(&system);
  Setting setting{
      device,
      workload.description(),
      workload.advice(),
      {{"device_backend", device.backend},
       {"device_name", device.name},
       {"device_vendor", device.vendor},
       {"device_driver", device.driver},
       {"device_compute_units", std::to_string(device.compute_units)},
       {"host_name", system.nodename},
       {"host_system", fmt::format("{} {} {}", system.sysname, system.release, system.machine)},
       {"lwstune_version", version_text()},
       {"build_mode", kBuildMode},
       {"cpu_affinity", format_cores(host.cores())},
       {"cpu_governor", host.governor().empty() ? "unknown" : host.governor()}}};
  if (const std::optional<double> degrees = host.temperature()) {
    setting.facts["temperature_c"] = fmt::format("{:.1f}", *degrees);
  }
  for (const std::string& note : host.notes()) setting.notes.push_back(note);
  return setting;
}

}  // namespace lwstune::internal
