#include "runtime/database/cluster.h"

#include "base/error.h"

namespace lwstune::internal::inline runtime {

DeviceId on_cluster(DeviceId device, const std::string& cluster) {
  if (device.backend == "cpu" && !cluster.empty()) device.name += " (" + cluster + ")";
  return device;
}

std::optional<Cluster> cluster_of(const DeviceId& recorded) {
  const std::string& name = recorded.name;
  if (recorded.backend != "cpu" || !name.ends_with(')')) return std::nullopt;
  for (const std::string_view mark : {" (big cores ", " (little cores "}) {
    const size_t start = name.rfind(mark);
    if (start == std::string::npos) continue;
    std::string list = name.substr(start + mark.size());
    list.pop_back();
    Cluster cluster{recorded, {}};
    cluster.device.name.resize(start);
    if (to_status([&] { cluster.cores = parse_cores(list); }).ok()) return cluster;
  }
  return std::nullopt;
}

}  // namespace lwstune::internal::inline runtime
