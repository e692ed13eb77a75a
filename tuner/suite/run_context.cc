#include "tuner/suite/run_context.h"

#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/version.h"

namespace lwstune::internal::inline tuner {

RunContext describe_run(const RemoteWorkload& workload, const Host& host) {
  const DeviceId& device = workload.device();
  utsname system{};
  uname(&system);
  RunContext context{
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
    context.facts["temperature_c"] = fmt::format("{:.1f}", *degrees);
  }
  if (!workload.compiler().empty()) context.facts["compiler"] = workload.compiler();
  context.facts.merge(host.clocks());
  for (const std::string& note : host.notes()) context.notes.push_back(note);
  context.warnings = host.warnings(device.backend != "cpu");
  return context;
}

}  // namespace lwstune::internal::inline tuner
