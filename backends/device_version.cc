#include "backends/device_version.h"

#include <map>
#include <mutex>

namespace lwstune::internal::inline backends {
namespace {

struct NotedVersion {
  std::string text;
  std::atomic<size_t> hash = 0;
};

struct NotedVersions {
  std::mutex mutex;
  std::map<DeviceId, NotedVersion> by_device;
};

// Never destroyed, since a static Database may point into it.
NotedVersions& noted_versions() {
  static auto* const versions = new NotedVersions;
  return *versions;
}

}  // namespace

void note_device_version(const DeviceId& device, const std::string& version) {
  const std::lock_guard lock(noted_versions().mutex);
  NotedVersion& noted = noted_versions().by_device[device];
  noted.text = version;
  noted.hash = hash_device_version(version);
}

std::string device_version(const DeviceId& device) {
  const std::lock_guard lock(noted_versions().mutex);
  return noted_versions().by_device[device].text;
}

size_t hash_device_version(std::string_view version) {
  return version.empty() ? 0 : std::hash<std::string_view>()(version) | 1;
}

const std::atomic<size_t>& device_version_hash(const DeviceId& device) {
  const std::lock_guard lock(noted_versions().mutex);
  return noted_versions().by_device[device].hash;
}

}  // namespace lwstune::internal::inline backends
