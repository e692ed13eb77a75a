// A device's version string (CL_DEVICE_VERSION), which is the only sign of a Mali driver's upgrade.
// The public DeviceId has no field for it, so a process remembers it for each device that it has
// described. Thread-safe.
#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include "lwstune/launch_config.h"

namespace lwstune::internal::inline backends {

void note_device_version(const DeviceId& device, const std::string& version);

// Empty where it is not known.
std::string device_version(const DeviceId& device);

// For lookups, which take no lock. 0 stands for an empty version.
size_t hash_device_version(std::string_view version);
// It lasts as long as the process, and changes when the device is described.
const std::atomic<size_t>& device_version_hash(const DeviceId& device);

}  // namespace lwstune::internal::inline backends
