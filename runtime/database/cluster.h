// A board's big and little cores have one DeviceId. In the database each cluster has a record of
// its own, whose name ends as in "Arm part 0xd05+0xd0b (big cores 4-7)".
#pragma once

#include <optional>

#include "base/cores.h"
#include "lwstune/launch_config.h"

namespace lwstune::internal::inline runtime {

// The device as its record names it. `cluster` is a cluster_name(), and counts only for the CPU.
DeviceId on_cluster(DeviceId device, const std::string& cluster);

struct Cluster {
  DeviceId device;  // as cpu_device_id() gives it
  Cores cores;
};

// Empty unless on_cluster() named the record.
std::optional<Cluster> cluster_of(const DeviceId& recorded);

}  // namespace lwstune::internal::inline runtime
